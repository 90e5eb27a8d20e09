package io.ringstream.internal.consensus;

import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.rpc.NodeHealthTracker;

/** One subscription point for the two events that can unblock an operation: a new cluster state, and a change of a node's health. */
public final class ClusterChangeNotifier {
    private final EventLoop loop;
    private final ClusterStateStore stateStore;
    private final NodeHealthTracker healthTracker;

    /**
     * @param loop runs the listeners
     * @param stateStore the source of state changes
     * @param healthTracker the source of health changes
     */
    public ClusterChangeNotifier(EventLoop loop, ClusterStateStore stateStore, NodeHealthTracker healthTracker) {
        this.loop = loop;
        this.stateStore = stateStore;
        this.healthTracker = healthTracker;
    }

    /**
     * Adds a listener.
     *
     * @param listener runs in a later task after each change of either kind
     */
    public void addListener(Runnable listener) {
        stateStore.addListener((_, _) -> loop.execute(listener));
        healthTracker.addListener(listener);
    }
}
