package io.ringstream.internal.maintenance;

import io.ringstream.internal.concurrent.CoalescingTask;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.consensus.ClusterChangeNotifier;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.gossip.AgentMembership;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.Partition;
import io.ringstream.internal.metadata.StreamState;
import io.ringstream.internal.metadata.StreamTombstone;
import io.ringstream.internal.rpc.NodeHealthTracker;
import io.ringstream.internal.rpc.NodeRpc;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntPredicate;

/**
 * Schedules garbage collection and replica audits on the nodes that are assigned to this agent. It scans a stream after its
 * replicas or groups have changed, and all streams every {@link #FULL_SCAN_INTERVAL_MILLIS}. It also runs write_canary.lua.
 */
final class NodeScanner {
    private static final long DEBOUNCE_MILLIS = 500;
    private static final long FULL_SCAN_INTERVAL_MILLIS = 30_000;
    private static final long ITERATION_INTERVAL_MILLIS = FULL_SCAN_INTERVAL_MILLIS / 4;

    /**
     * A node's last successful scan.
     *
     * @param layoutHashes the result of {@link #computeLayoutHashes} for the scanned state
     * @param fullScanMillis when the node's last full scan started
     */
    private record LastScan(Map<Integer, Integer> layoutHashes, long fullScanMillis) {}

    private final EventLoop loop;
    private final ClusterStateStore stateStore;
    private final ClusterChangeNotifier changeNotifier;
    private final NodeHealthTracker healthTracker;
    private final AgentMembership membership;
    private final NodeRpc nodeRpc;
    private final GarbageCollector garbageCollector;
    private final ReplicaAuditor auditor;
    private final CoalescingTask task;
    private final Map<NodeState, LastScan> lastScans = new HashMap<>();

    NodeScanner(
            EventLoop loop,
            ClusterStateStore stateStore,
            ClusterChangeNotifier changeNotifier,
            NodeHealthTracker healthTracker,
            AgentMembership membership,
            NodeRpc nodeRpc,
            GarbageCollector garbageCollector,
            ReplicaAuditor auditor) {
        this.loop = loop;
        this.stateStore = stateStore;
        this.changeNotifier = changeNotifier;
        this.healthTracker = healthTracker;
        this.membership = membership;
        this.nodeRpc = nodeRpc;
        this.garbageCollector = garbageCollector;
        this.auditor = auditor;
        this.task = new CoalescingTask(loop, this::runIteration);
    }

    void start() {
        changeNotifier.addListener(() -> task.scheduleWithin(DEBOUNCE_MILLIS));
        membership.addListener(() -> task.scheduleWithin(DEBOUNCE_MILLIS));
        task.scheduleWithin(DEBOUNCE_MILLIS);
    }

    private CompletableFuture<Void> runIteration() {
        task.scheduleWithin(ITERATION_INTERVAL_MILLIS);
        ClusterState state = stateStore.getState();
        Map<Integer, Integer> layoutHashes = computeLayoutHashes(state);
        lastScans.keySet().retainAll(state.nodes());
        List<NodeState> assignedNodes = healthTracker.filterUsable(state.nodes()).stream()
                .filter(node -> membership.isAssignedTask(node.id()))
                .toList();
        assignedNodes.forEach(
                node -> Futures.ignoreResult(nodeRpc.writeCanary(node.address(), state.id(), node.incarnation())));
        return Futures.collectSuccesses(assignedNodes, node -> scanNode(state, node, layoutHashes))
                .thenCompose(_ -> garbageCollector.removeExpiredTombstones(state));
    }

    private CompletableFuture<Void> scanNode(ClusterState state, NodeState node, Map<Integer, Integer> layoutHashes) {
        LastScan baseline = selectBaseline(node);
        IntPredicate hasChanged = streamId -> !Objects.equals(
                layoutHashes.get(streamId), baseline.layoutHashes().get(streamId));
        List<StreamTombstone> tombstones = state.tombstones().stream()
                .filter(tombstone -> hasChanged.test(tombstone.id()))
                .toList();
        List<StreamState> streams = state.streams().values().stream()
                .filter(stream -> hasChanged.test(stream.id()))
                .toList();
        if (tombstones.isEmpty() && streams.isEmpty()) {
            return Futures.completedVoid();
        }
        // Streams are scanned sequentially, since thousands of partitions at once would delay appends and fetches.
        return garbageCollector
                .purgeStreams(state, node, tombstones)
                .thenCompose(_ -> Futures.runSequentially(loop, streams, stream -> scanStream(state, node, stream)))
                .thenRun(() -> lastScans.put(node, new LastScan(layoutHashes, baseline.fullScanMillis())));
    }

    /** The scan to compare the state with. It has no hashes if a full scan is due, so that every stream counts as changed. */
    private LastScan selectBaseline(NodeState node) {
        LastScan lastScan = lastScans.get(node);
        long nowMillis = loop.nowMillis();
        return lastScan != null && nowMillis - lastScan.fullScanMillis() < FULL_SCAN_INTERVAL_MILLIS
                ? lastScan
                : new LastScan(Map.of(), nowMillis);
    }

    private CompletableFuture<Void> scanStream(ClusterState state, NodeState node, StreamState stream) {
        return garbageCollector
                .cleanStream(state, node, stream)
                .thenCompose(_ -> auditor.auditStream(state, node, stream));
    }

    /** By stream id, a hash of the stream's replicas and groups, or of its tombstone. It does not cover the log start. */
    private static Map<Integer, Integer> computeLayoutHashes(ClusterState state) {
        Map<Integer, Integer> layoutHashes = new HashMap<>();
        state.tombstones().forEach(tombstone -> layoutHashes.put(tombstone.id(), tombstone.hashCode()));
        for (StreamState stream : state.streams().values()) {
            int hash = stream.groups().keySet().hashCode();
            for (Partition partition : stream.partitions()) {
                hash = 31 * hash + partition.listReplicas().hashCode();
            }
            layoutHashes.put(stream.id(), hash);
        }
        return layoutHashes;
    }
}
