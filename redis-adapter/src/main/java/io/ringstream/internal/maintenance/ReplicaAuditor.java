package io.ringstream.internal.maintenance;

import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.Partition;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.Replica;
import io.ringstream.internal.metadata.StreamState;
import io.ringstream.internal.rpc.ChainComparator;
import io.ringstream.internal.rpc.NodeClient;
import io.ringstream.internal.rpc.NodeHealthTracker;
import io.ringstream.internal.rpc.ReplicaStatusReader;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;

/**
 * Detects replicas that have lost or changed entries although their node kept its incarnation, for example through a manual
 * {@code XDEL}. It marks a damaged replica as unverified, and seals an active segment whose replicas differ.
 */
final class ReplicaAuditor {
    private record PartitionReplica(PartitionId partitionId, Replica replica) {}

    private final ClusterStateStore stateStore;
    private final NodeClient nodeClient;
    private final NodeHealthTracker healthTracker;

    ReplicaAuditor(ClusterStateStore stateStore, NodeClient nodeClient, NodeHealthTracker healthTracker) {
        this.stateStore = stateStore;
        this.nodeClient = nodeClient;
        this.healthTracker = healthTracker;
    }

    /** Audits the replicas of {@code stream} on {@code node}, and the chains that have {@code node} as their head. */
    CompletableFuture<Void> auditStream(ClusterState state, NodeState node, StreamState stream) {
        return compareChains(state, node, stream).thenCompose(consistencyByPartition -> {
            Map<PartitionReplica, Position> expectedEnds =
                    listExpectedEnds(state, node, stream, consistencyByPartition);
            return findDamagedReplicas(state, expectedEnds)
                    .thenCompose(damaged -> sealInconsistentSegments(state, consistencyByPartition)
                            .thenCompose(_ -> markUnverified(damaged)));
        });
    }

    /** For each chain that {@code head} leads and whose nodes all reply, whether its replicas are intact and consistent. */
    private CompletableFuture<Map<PartitionId, Boolean>> compareChains(
            ClusterState state, NodeState head, StreamState stream) {
        var comparator = new ChainComparator(nodeClient, state);
        List<PartitionId> partitionIds = stream.listPartitionIds().stream()
                .filter(partitionId ->
                        !state.getPartition(partitionId).activeSegment().sealing()
                                && state.getHead(partitionId).equals(head)
                                && state.getChain(partitionId).stream().allMatch(healthTracker::isUsable))
                .toList();
        return Futures.collectSuccesses(partitionIds, partitionId -> {
            List<Replica> chain =
                    state.getPartition(partitionId).activeSegment().chain();
            return comparator.countConsistentReplicas(partitionId, chain).thenApply(count -> count == chain.size());
        });
    }

    /** The position that each verified replica on {@code node} must reach. It omits the replicas of a consistent chain. */
    private static Map<PartitionReplica, Position> listExpectedEnds(
            ClusterState state, NodeState node, StreamState stream, Map<PartitionId, Boolean> consistencyByPartition) {
        Map<PartitionReplica, Position> expectedEnds = new LinkedHashMap<>();
        for (PartitionId partitionId : stream.listPartitionIds()) {
            BiConsumer<List<Replica>, Position> addReplicas = (replicas, end) -> replicas.stream()
                    .filter(replica -> replica.nodeId() == node.id() && !replica.unverified())
                    .forEach(replica -> expectedEnds.put(new PartitionReplica(partitionId, replica), end));
            Partition partition = state.getPartition(partitionId);
            if (!consistencyByPartition.getOrDefault(partitionId, false)) {
                addReplicas.accept(partition.activeSegment().chain(), Position.START);
            }
            partition.sealedSegments().forEach(segment -> addReplicas.accept(segment.replicas(), segment.end()));
        }
        return expectedEnds;
    }

    private CompletableFuture<Set<PartitionReplica>> findDamagedReplicas(
            ClusterState state, Map<PartitionReplica, Position> expectedEnds) {
        var statusReader = new ReplicaStatusReader(nodeClient, state);
        Set<PartitionReplica> damaged = new HashSet<>();
        List<CompletableFuture<Void>> checks = new ArrayList<>();
        expectedEnds.forEach((audited, expectedEnd) -> checks.add(statusReader
                .readStatus(audited.partitionId(), audited.replica(), /* withLeases= */ false)
                .thenAccept(status -> {
                    if (!status.reaches(expectedEnd)) {
                        damaged.add(audited);
                    }
                })));
        return Futures.collectAll(checks).thenApply(_ -> damaged);
    }

    /** The seal compares the replicas again after fencing them, and decides which of them to keep. */
    private CompletableFuture<Void> sealInconsistentSegments(
            ClusterState audited, Map<PartitionId, Boolean> consistencyByPartition) {
        if (!consistencyByPartition.containsValue(false)) {
            return Futures.completedVoid();
        }
        return updatePartitions((partitionId, partition) -> {
            boolean isInconsistent = !consistencyByPartition.getOrDefault(partitionId, true)
                    && partition
                            .activeSegment()
                            .equals(audited.getPartition(partitionId).activeSegment());
            return isInconsistent ? partition.startSealing() : partition;
        });
    }

    private CompletableFuture<Void> markUnverified(Set<PartitionReplica> damaged) {
        return damaged.isEmpty()
                ? Futures.completedVoid()
                : updatePartitions((partitionId, partition) -> partition.markUnverified(
                        replica -> damaged.contains(new PartitionReplica(partitionId, replica))));
    }

    private CompletableFuture<Void> updatePartitions(BiFunction<PartitionId, Partition, Partition> mapper) {
        return Futures.toVoid(stateStore.refreshAndUpdate(current -> current.mapPartitions(mapper)));
    }
}
