package io.ringstream.internal.rpc;

import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.PeriodicTask;
import io.ringstream.internal.metadata.NodeState;
import java.util.LinkedHashSet;
import java.util.SequencedSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * Reports the node of a call that is still in flight after two ticks, so that the failure detector probes it long before the
 * call times out. It counts ticks, so a pause of this process is not attributed to a node. Confined to the event loop.
 */
final class SlowCallDetector {
    static final long TICK_MILLIS = 50;
    private static final int SLOW_AFTER_TICKS = 2;

    /** Compared by identity: several calls to one node may start in one tick. */
    private static final class InFlightCall {
        final NodeState node;
        final long startTick;

        InFlightCall(NodeState node, long startTick) {
            this.node = node;
            this.startTick = startTick;
        }
    }

    private final Consumer<NodeState> listener;
    private final PeriodicTask timer;

    /** Oldest first. A call leaves when it completes or is reported. */
    private final SequencedSet<InFlightCall> calls = new LinkedHashSet<>();

    private long tickCount;

    SlowCallDetector(EventLoop loop, Consumer<NodeState> listener) {
        this.listener = listener;
        this.timer = new PeriodicTask(loop, TICK_MILLIS, this::reportSlowCalls, () -> !calls.isEmpty());
    }

    <T> CompletableFuture<T> track(NodeState node, CompletableFuture<T> reply) {
        var call = new InFlightCall(node, tickCount);
        calls.add(call);
        timer.start();
        return reply.whenComplete((_, _) -> calls.remove(call));
    }

    private void reportSlowCalls() {
        tickCount++;
        Set<NodeState> slowNodes = new LinkedHashSet<>();
        while (!calls.isEmpty() && tickCount - calls.getFirst().startTick >= SLOW_AFTER_TICKS) {
            slowNodes.add(calls.removeFirst().node);
        }
        slowNodes.forEach(listener);
    }
}
