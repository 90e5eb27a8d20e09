package io.ringstream.internal.failover;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.concurrent.QuorumResponses;
import io.ringstream.internal.concurrent.RateLimitedLogger;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.consensus.OutageDescriber;
import io.ringstream.internal.metadata.ChainPlacement;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Replica;
import io.ringstream.internal.metadata.Segment;
import io.ringstream.internal.metadata.ViewTransitions;
import io.ringstream.internal.rpc.ChainComparator;
import io.ringstream.internal.rpc.ChainFaults;
import io.ringstream.internal.rpc.LeaseId;
import io.ringstream.internal.rpc.LeaseRpc;
import io.ringstream.internal.rpc.NodeClient;
import io.ringstream.internal.rpc.NodeHealthTracker;
import io.ringstream.internal.rpc.ReplicaStatus;
import io.ringstream.internal.rpc.ReplicaStatusRpc;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Seals the active segments that a state marks as sealing, in four steps:
 *
 * <ol>
 *   <li>Fence each reachable replica, and read its status and the leases on its node.
 *   <li>Compare the replicas, and decide each segment's end.
 *   <li>Replicate the leases to the new chain.
 *   <li>Record the ends and create the next segments, in one state update.
 * </ol>
 *
 * <p>A segment for which a step does not complete is left for the next run. Confined to the event loop.
 */
public final class SegmentSealer {
    private static final Logger log = LoggerFactory.getLogger(SegmentSealer.class);

    /** How long to wait for unusable nodes once all usable ones have replied. */
    private static final long UNUSABLE_NODE_GRACE_MILLIS = 25;

    private static final int PARTITIONS_PER_MILLISECOND = 32;

    private final EventLoop loop;
    private final NodeClient nodeClient;
    private final NodeHealthTracker healthTracker;
    private final ClusterStateStore stateStore;
    private final OutageDescriber outageDescriber;
    private final ClusterClockEstimator clockEstimator;
    private final RateLimitedLogger rateLimitedLog;

    SegmentSealer(
            EventLoop loop,
            NodeClient nodeClient,
            NodeHealthTracker healthTracker,
            ClusterStateStore stateStore,
            OutageDescriber outageDescriber,
            ClusterClockEstimator clockEstimator) {
        this.loop = loop;
        this.nodeClient = nodeClient;
        this.healthTracker = healthTracker;
        this.stateStore = stateStore;
        this.outageDescriber = outageDescriber;
        this.clockEstimator = clockEstimator;
        this.rateLimitedLog = new RateLimitedLogger(SegmentSealer.class, loop);
    }

    /** Returns the approximate duration of a seal of all partitions of {@code state}. */
    public static long estimateSealMillis(ClusterState state) {
        return state.countPartitions() / PARTITIONS_PER_MILLISECOND;
    }

    /** Runs the four steps once for the sealing segments of {@code state}. */
    CompletableFuture<Void> sealSegments(ClusterState state) {
        var placement = new ChainPlacement(state);
        Function<PartitionId, List<Integer>> newChains =
                id -> placement.computeChain(id.stream(), state.getStream(id).options(), id.index());
        return fenceReplicas(state)
                .thenCompose(statuses -> compareAndDecide(state, statuses))
                .thenCompose(decisions -> replicateLeases(state, decisions, newChains))
                .thenCompose(decisions -> commitDecisions(state, decisions, newChains));
    }

    /** Logs each segment that is active in {@code previous} and sealed in {@code current}, at debug level. */
    static void logSealedSegments(ClusterState previous, ClusterState current) {
        if (!log.isDebugEnabled()) {
            return;
        }
        previous.getPartitionsById().forEach((id, partition) -> {
            Segment segment = partition.activeSegment();
            Segment nextSegment =
                    current.hasPartition(id) ? current.getPartition(id).activeSegment() : segment;
            if (nextSegment.id() != segment.id()) {
                log.debug(
                        "Sealed segment {} of {} on {} with offsets ({}, {}]; segment {} follows on {}",
                        segment.id(),
                        id,
                        previous.getChain(id).stream().map(NodeState::address).toList(),
                        segment.base().offset(),
                        nextSegment.base().offset(),
                        nextSegment.id(),
                        current.getChain(id).stream().map(NodeState::address).toList());
            }
        });
    }

    /** Returns, for each sealing segment, the statuses of the replicas whose nodes replied. */
    private CompletableFuture<Map<PartitionId, Map<Replica, ReplicaStatus>>> fenceReplicas(ClusterState state) {
        ReplicaStatusRpc statusRpc = ReplicaStatusRpc.createFencing(nodeClient, computeFence(state));
        Map<PartitionId, Map<Replica, ReplicaStatus>> statuses = new LinkedHashMap<>();
        Map<NodeState, List<CompletableFuture<Void>>> callsByNode = new LinkedHashMap<>();
        state.getPartitionsById().forEach((id, partition) -> {
            if (!partition.activeSegment().sealing()) {
                return;
            }
            Map<Replica, ReplicaStatus> chainStatuses = new LinkedHashMap<>();
            statuses.put(id, chainStatuses);
            for (Replica replica : partition.activeSegment().chain()) {
                NodeState node = state.getNode(replica.nodeId());
                callsByNode
                        .computeIfAbsent(node, _ -> new ArrayList<>())
                        .add(statusRpc
                                .readStatus(node, id, replica, true)
                                .thenAccept(status -> chainStatuses.put(replica, status)));
            }
        });
        return awaitUsableNodes(callsByNode).thenApply(_ -> {
            // The maps are copied, because a late reply from an unusable node would modify them.
            statuses.replaceAll((_, chainStatuses) -> new LinkedHashMap<>(chainStatuses));
            return statuses;
        });
    }

    private CompletableFuture<Map<PartitionId, SealDecision>> compareAndDecide(
            ClusterState state, Map<PartitionId, Map<Replica, ReplicaStatus>> statuses) {
        var comparator = new ChainComparator(nodeClient, state);
        return Futures.collectSuccesses(
                        statuses.keySet(), id -> comparator.compareChain(id, requireNonNull(statuses.get(id))))
                .thenCompose(faults -> {
                    Map<PartitionId, Set<Integer>> rolledBackNodes = findRolledBackNodes(faults);
                    return rolledBackNodes.isEmpty()
                            ? completedFuture(decideEnds(state, statuses, faults))
                            : markNodesUnverified(state, rolledBackNodes).thenApply(_ -> Map.of());
                });
    }

    private Map<PartitionId, SealDecision> decideEnds(
            ClusterState state,
            Map<PartitionId, Map<Replica, ReplicaStatus>> statuses,
            Map<PartitionId, ChainFaults> faultsByPartition) {
        Map<PartitionId, SealDecision> decisions = new LinkedHashMap<>();
        faultsByPartition.forEach((id, faults) -> {
            Segment segment = state.getPartition(id).activeSegment();
            Map<Replica, ReplicaStatus> chainStatuses = requireNonNull(statuses.get(id));
            chainStatuses.replaceAll(
                    (replica, status) -> faults.diverged().contains(replica) ? status.asCorrupt() : status);
            SealDecision decision = SealDecision.decide(state, segment, chainStatuses);
            if (decision != null) {
                decisions.put(id, decision);
            } else {
                rateLimitedLog.warn(
                        "blocked",
                        "{} is waiting for a replica of the records after {}: {}",
                        id,
                        segment.base().toRecordId(id.index()),
                        outageDescriber.describeUnavailability(state, segment.chain()));
            }
        });
        return decisions;
    }

    /** Returns, by partition, the ids of the nodes whose replica is listed as verified but has lost data. */
    private static Map<PartitionId, Set<Integer>> findRolledBackNodes(Map<PartitionId, ChainFaults> faultsByPartition) {
        Map<PartitionId, Set<Integer>> nodeIds = new LinkedHashMap<>();
        faultsByPartition.forEach((id, faults) -> faults.listReplicas().stream()
                .filter(replica -> !replica.unverified())
                .forEach(replica ->
                        nodeIds.computeIfAbsent(id, _ -> new TreeSet<>()).add(replica.nodeId())));
        return nodeIds;
    }

    /**
     * A node that has lost data in one partition may have lost it in all, so none of its replicas may decide a segment's
     * end. A fault counts only if its segment is still as in {@code fencedState}, because a replica that was deleted after
     * another agent's seal is reported as empty.
     */
    private CompletableFuture<ClusterState> markNodesUnverified(
            ClusterState fencedState, Map<PartitionId, Set<Integer>> rolledBackNodes) {
        return stateStore.refreshAndUpdate(state -> {
            Set<Integer> nodeIds = new TreeSet<>();
            rolledBackNodes.forEach((id, partitionNodeIds) -> {
                Segment fencedSegment = fencedState.getPartition(id).activeSegment();
                if (state.hasPartition(id)
                        && state.getPartition(id).activeSegment().equals(fencedSegment)) {
                    nodeIds.addAll(partitionNodeIds);
                }
            });
            for (int nodeId : nodeIds) {
                String address = fencedState.getNode(nodeId).address();
                rateLimitedLog.warn(
                        address,
                        "{} has lost data without restarting; its replicas are verified and repaired",
                        address);
            }
            return ViewTransitions.markReplicasUnverified(state, nodeIds);
        });
    }

    /** Returns those of {@code decisions} whose leases every node of the new chain has stored. */
    private CompletableFuture<Map<PartitionId, SealDecision>> replicateLeases(
            ClusterState state,
            Map<PartitionId, SealDecision> decisions,
            Function<PartitionId, List<Integer>> newChains) {
        var leaseRpc = new LeaseRpc(nodeClient);
        Map<NodeState, List<CompletableFuture<Void>>> callsByNode = new LinkedHashMap<>();
        Map<PartitionId, CompletableFuture<List<Boolean>>> resultsByPartition = new HashMap<>();
        decisions.forEach((id, decision) -> {
            List<CompletableFuture<Boolean>> results = new ArrayList<>();
            for (int nodeId : newChains.apply(id)) {
                NodeState node = state.getNode(nodeId);
                decision.leases().forEach((groupId, lease) -> {
                    CompletableFuture<Boolean> stored =
                            leaseRpc.replicateLease(node, computeFence(state), new LeaseId(id, groupId), lease);
                    results.add(stored);
                    callsByNode.computeIfAbsent(node, _ -> new ArrayList<>()).add(Futures.toVoid(stored));
                });
            }
            resultsByPartition.put(id, Futures.collectAll(results));
        });
        return awaitUsableNodes(callsByNode)
                // The last reply may complete this future before those in resultsByPartition, so yield to them.
                .thenCompose(_ -> loop.sleep(0))
                .thenApply(_ -> {
                    Map<PartitionId, SealDecision> replicated = new HashMap<>(decisions);
                    replicated.keySet().removeIf(id -> !isStoredOnAllNodes(requireNonNull(resultsByPartition.get(id))));
                    return replicated;
                });
    }

    private static boolean isStoredOnAllNodes(CompletableFuture<List<Boolean>> results) {
        return results.state() == Future.State.SUCCESS && !results.resultNow().contains(false);
    }

    private CompletableFuture<Void> commitDecisions(
            ClusterState fencedState,
            Map<PartitionId, SealDecision> decisions,
            Function<PartitionId, List<Integer>> newChains) {
        CompletableFuture<Long> clockUpperBound = decisions.values().stream().anyMatch(SealDecision::mayHaveLostData)
                ? clockEstimator.estimateUpperBoundMillis(fencedState)
                : completedFuture(0L);
        // In a later epoch, the chains may differ from those that have received the leases.
        return Futures.toVoid(clockUpperBound.thenCompose(
                upperBoundMillis -> stateStore.update(state -> state.epoch() == fencedState.epoch()
                        ? applyDecisions(state, decisions, newChains, upperBoundMillis)
                        : state)));
    }

    private static ClusterState applyDecisions(
            ClusterState state,
            Map<PartitionId, SealDecision> decisions,
            Function<PartitionId, List<Integer>> newChains,
            long clockUpperBoundMillis) {
        return state.mapPartitions((id, partition) -> {
            SealDecision decision = decisions.get(id);
            return decision != null && decision.segment().equals(partition.activeSegment())
                    ? decision.applyTo(partition, state.version(), newChains.apply(id), clockUpperBoundMillis)
                    : partition;
        });
    }

    /** A segment's id is the version that created it, so this fence rejects all segments of {@code state} and no later one. */
    private static long computeFence(ClusterState state) {
        return state.version() + 1;
    }

    /** Completes when the calls to all usable nodes have ended, successfully or not. */
    private CompletableFuture<?> awaitUsableNodes(Map<NodeState, List<CompletableFuture<Void>>> callsByNode) {
        return QuorumResponses.collectWithGracePeriod(
                callsByNode.keySet(),
                node -> Futures.collectAll(requireNonNull(callsByNode.get(node))),
                responses -> callsByNode.keySet().stream()
                        .allMatch(node -> responses.hasOutcome(node) || !healthTracker.isUsable(node)),
                loop,
                UNUSABLE_NODE_GRACE_MILLIS);
    }
}
