package io.ringstream.internal.maintenance;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.concurrent.Polling;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.gossip.AgentMembership;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.StreamState;
import io.ringstream.internal.metadata.StreamTombstone;
import io.ringstream.internal.metadata.StreamTransitions;
import io.ringstream.internal.rpc.NodeClient;
import io.ringstream.internal.rpc.NodeHealthTracker;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Frees the memory of deleted streams, and of replicas and leases that the cluster state no longer lists. */
public final class GarbageCollector {
    /** How long a deleted stream keeps its fences, which reject the producers that have not seen the deletion. */
    private static final long TOMBSTONE_TTL_MILLIS = 30_000;

    private static final long FREE_MEMORY_TIMEOUT_MILLIS = 1000;
    private static final long FREE_MEMORY_POLL_MILLIS = 50;

    private final EventLoop loop;
    private final ClusterStateStore stateStore;
    private final NodeClient nodeClient;
    private final NodeHealthTracker healthTracker;
    private final AgentMembership membership;
    private final Map<StreamTombstone, Long> firstSeenMillisByTombstone = new HashMap<>();

    GarbageCollector(
            EventLoop loop,
            ClusterStateStore stateStore,
            NodeClient nodeClient,
            NodeHealthTracker healthTracker,
            AgentMembership membership) {
        this.loop = loop;
        this.stateStore = stateStore;
        this.nodeClient = nodeClient;
        this.healthTracker = healthTracker;
        this.membership = membership;
    }

    /**
     * Deletes the data of a deleted stream from all usable nodes now, for a caller that needs the memory.
     *
     * @param streamName the name that the stream had
     * @return completes also if a node fails, because a later scan repeats the deletion
     */
    public CompletableFuture<Void> purgeDeletedStream(String streamName) {
        ClusterState state = stateStore.getState();
        List<StreamTombstone> tombstones = state.tombstones().stream()
                .filter(tombstone -> tombstone.name().equals(streamName))
                .toList();
        return Futures.toVoid(Futures.collectSuccesses(
                healthTracker.filterUsable(state.nodes()),
                node -> purgeStreams(state, node, tombstones).thenCompose(_ -> awaitFreeMemory(node))));
    }

    /** Deletes the data of deleted streams from {@code node}, one stream at a time. */
    CompletableFuture<Void> purgeStreams(ClusterState state, NodeState node, List<StreamTombstone> tombstones) {
        return Futures.runSequentially(loop, tombstones, new NodeCleanup(nodeClient, state, node)::purgeStream);
    }

    /** Deletes the replicas and leases of {@code stream} that {@code state} does not list on {@code node}. */
    CompletableFuture<Void> cleanStream(ClusterState state, NodeState node, StreamState stream) {
        return new NodeCleanup(nodeClient, state, node).cleanStream(stream);
    }

    /** Deletes the fences of streams that were deleted long ago, and then their tombstones. This needs every node. */
    CompletableFuture<Void> removeExpiredTombstones(ClusterState state) {
        long nowMillis = loop.nowMillis();
        firstSeenMillisByTombstone.keySet().retainAll(state.tombstones());
        List<StreamTombstone> expired = new ArrayList<>();
        for (StreamTombstone tombstone : state.tombstones()) {
            long firstSeenMillis = firstSeenMillisByTombstone.computeIfAbsent(tombstone, _ -> nowMillis);
            if (nowMillis - firstSeenMillis >= TOMBSTONE_TTL_MILLIS && membership.isAssignedTask(tombstone.id())) {
                expired.add(tombstone);
            }
        }
        if (expired.isEmpty() || !state.nodes().stream().allMatch(healthTracker::isUsable)) {
            return Futures.completedVoid();
        }
        return Futures.runSequentially(loop, expired, tombstone -> purgeFromAllNodes(state, tombstone))
                .thenCompose(_ -> Futures.toVoid(
                        stateStore.update(current -> StreamTransitions.removeTombstones(current, expired))));
    }

    private CompletableFuture<?> purgeFromAllNodes(ClusterState state, StreamTombstone tombstone) {
        return Futures.collectAll(state.nodes().stream()
                .map(node -> new NodeCleanup(nodeClient, state, node).purgeStreamAndFences(tombstone))
                .toList());
    }

    /** Redis frees memory asynchronously, and a publish may fail at once while the node is still recorded as out of memory. */
    private CompletableFuture<Boolean> awaitFreeMemory(NodeState node) {
        return Polling.waitUntil(
                loop,
                FREE_MEMORY_POLL_MILLIS,
                FREE_MEMORY_TIMEOUT_MILLIS,
                () -> completedFuture(healthTracker.getMemoryFailure(node) == null));
    }
}
