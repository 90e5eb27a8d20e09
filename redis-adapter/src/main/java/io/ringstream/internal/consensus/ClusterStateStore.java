package io.ringstream.internal.consensus;

import io.ringstream.RingstreamException;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.ViewTransitions;
import io.ringstream.internal.rpc.BootstrapClient;
import io.ringstream.internal.rpc.NodeClient;
import io.ringstream.internal.rpc.NodeInfo;
import io.ringstream.internal.rpc.PaxosRpc;
import io.ringstream.membership.Announcement;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * One client's access to the cluster state: a cached copy that may be stale, and atomic updates through Paxos. Confined to
 * the event loop, except for {@link #getState}.
 */
public final class ClusterStateStore {
    private final StateCache cache;
    private final StateRefresher refresher;
    private final StateProposer proposer;

    /**
     * @param bootstrapClient reads the servers' states, and supplies the event loop
     * @param nodeClient sends the Paxos messages, and receives each view before the listeners run
     * @param initialState any chosen state of the cluster
     */
    public ClusterStateStore(BootstrapClient bootstrapClient, NodeClient nodeClient, ClusterState initialState) {
        EventLoop loop = bootstrapClient.loop();
        PaxosRpc paxosRpc = PaxosRpc.create(nodeClient);
        this.cache = new StateCache(initialState);
        this.refresher = new StateRefresher(loop, bootstrapClient, paxosRpc, cache);
        this.proposer = new StateProposer(loop, bootstrapClient, new PaxosAcceptors(paxosRpc), cache, refresher);
        nodeClient.updateView(initialState.nodes());
        cache.addListener((_, current) -> {
            proposer.clearQuorumFailure();
            nodeClient.updateView(current.nodes());
        });
    }

    /** Returns the newest chosen state that this client knows. May be called from any thread. */
    public ClusterState getState() {
        return cache.getState();
    }

    /** Adds {@code listener}, which receives the previous and the new state whenever the cached state changes. */
    public void addListener(BiConsumer<ClusterState, ClusterState> listener) {
        cache.addListener(listener);
    }

    /**
     * Adds {@code listener}, which receives the base state and the chosen state of each of this client's successful rounds.
     * It runs after the listeners of {@link #addListener}.
     */
    public void addLocalUpdateListener(BiConsumer<ClusterState, ClusterState> listener) {
        proposer.addListener(listener);
    }

    /** Returns the {@code NO_MAJORITY} failure of an update, or null if a round has completed or the state has changed since. */
    public @Nullable RingstreamException getQuorumFailure() {
        return proposer.getQuorumFailure();
    }

    /**
     * Updates the state atomically. If {@code transition} does not change the cached state, no node is called.
     *
     * @param transition receives the current state with the next {@code version}, and returns the proposal; it may run
     *     several times, and must return an equal state if that already includes the change
     * @return the state that includes the change; fails with {@code NO_MAJORITY} if too few nodes can vote, with
     *     {@code UNREACHABLE} after too many rounds, or with the exception of {@code transition}
     */
    public CompletableFuture<ClusterState> update(UnaryOperator<ClusterState> transition) {
        return proposer.submit(new StateProposer.Update(transition, Set.of()));
    }

    /** Like {@link #update}, but refreshes first, so that a stale state cannot make {@code transition} fail or do nothing. */
    public CompletableFuture<ClusterState> refreshAndUpdate(UnaryOperator<ClusterState> transition) {
        return refresh().thenCompose(_ -> update(transition));
    }

    /**
     * Removes nodes that are permanently lost, even if the others are not a quorum.
     *
     * @param addresses the nodes to remove
     * @return the state without them; fails with {@code NO_MAJORITY} if neither a quorum nor all other nodes reply
     */
    public CompletableFuture<ClusterState> forceRemoveNodes(Set<String> addresses) {
        return proposer.submit(
                new StateProposer.Update(state -> ViewTransitions.forceRemoveNodes(state, addresses), addresses));
    }

    /** Loads and returns the newest state. If a quorum replies, it includes every update that completed before this call. */
    public CompletableFuture<ClusterState> refresh() {
        return refresher.refresh();
    }

    /** Starts a refresh in the background. Concurrent requests are coalesced. */
    public void scheduleRefresh() {
        refresher.scheduleRefresh();
    }

    /**
     * Lets a refresh adopt a recovered state that has a lower version than the cached one. This is for a client that is
     * not an agent: an agent would instead run another recovery, with a version above its own.
     */
    public void enableObserverMode() {
        refresher.enableObserverMode();
    }

    /** Sets {@code seedAddresses}, the servers that a refresh queries if the known nodes give no conclusive result. */
    public void setSeedAddresses(List<String> seedAddresses) {
        refresher.setSeedAddresses(seedAddresses);
    }

    /**
     * Refreshes until the cached state is as new as the announced one.
     *
     * @param announcement the newest state version in gossip, with the comma-separated addresses of its nodes
     */
    public void onAnnouncement(Announcement announcement) {
        refresher.onAnnouncement(announcement);
    }

    /**
     * Loads the state of a node that has a newer one, in the background.
     *
     * @param node a node of the view
     * @param info the node's latest description
     * @param updateStaleNode whether to send the cached state to a node that has an older one
     */
    public void synchronizeWithNode(NodeState node, NodeInfo info, boolean updateStaleNode) {
        refresher.synchronizeWithNode(node, info, updateStaleNode);
    }
}
