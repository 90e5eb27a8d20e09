package io.ringstream.internal.maintenance;

import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.Partition;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Replica;
import io.ringstream.internal.metadata.StreamState;
import io.ringstream.internal.metadata.StreamTombstone;
import io.ringstream.internal.produce.ProducerManager;
import io.ringstream.internal.rpc.CleanupRpc;
import io.ringstream.internal.rpc.CleanupRpc.PartitionContents;
import io.ringstream.internal.rpc.NodeClient;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Deletes from one node what one committed state no longer lists. It keeps whatever a later state may have created. */
final class NodeCleanup {
    /** A producer's deduplication state must outlive the longest publish timeout. */
    private static final long PRODUCER_STATE_TTL_MILLIS = 2 * ProducerManager.MAX_TIMEOUT.toMillis();

    private final CleanupRpc rpc;
    private final ClusterState state;
    private final NodeState node;

    NodeCleanup(NodeClient nodeClient, ClusterState state, NodeState node) {
        this.rpc = new CleanupRpc(nodeClient, state.version(), PRODUCER_STATE_TTL_MILLIS);
        this.state = state;
        this.node = node;
    }

    /**
     * Selects the replicas and leases in {@code stored} that {@code state} does not need on the node {@code nodeId}. A replica's
     * id is a state version and a group's id is taken from {@code nextId}, so higher ids belong to a later state.
     */
    static PartitionContents selectGarbage(
            ClusterState state, int nodeId, PartitionId partitionId, PartitionContents stored) {
        Partition partition = state.getPartition(partitionId);
        Set<Long> liveReplicaIds = partition.listReplicas().stream()
                .filter(replica -> replica.nodeId() == nodeId)
                .map(Replica::id)
                .collect(Collectors.toSet());
        Set<Long> liveGroupIds = partition.activeSegment().listNodeIds().contains(nodeId)
                ? state.getStream(partitionId).groups().values().stream()
                        .map(group -> (long) group.id())
                        .collect(Collectors.toSet())
                : Set.of();
        return new PartitionContents(
                stored.replicaIds().stream()
                        .filter(replicaId -> replicaId <= state.version() && !liveReplicaIds.contains(replicaId))
                        .toList(),
                stored.groupIds().stream()
                        .filter(groupId -> groupId < state.nextId() && !liveGroupIds.contains(groupId))
                        .toList());
    }

    CompletableFuture<Void> cleanAllStreams() {
        return Futures.toVoid(Futures.collectAll(Stream.concat(
                        state.streams().values().stream().map(this::cleanStream),
                        state.tombstones().stream().map(this::purgeStream))
                .toList()));
    }

    /** Skips a partition that is being sealed: its replicas are still needed, and its leases may be moving to this node. */
    CompletableFuture<Void> cleanStream(StreamState stream) {
        return Futures.toVoid(Futures.collectAll(stream.listPartitionIds().stream()
                .filter(partitionId ->
                        !state.getPartition(partitionId).activeSegment().sealing())
                .map(partitionId ->
                        rpc.listContents(node, partitionId).thenCompose(stored -> deleteGarbage(partitionId, stored)))
                .toList()));
    }

    /** Deletes the data of a deleted stream. Its fences remain, and reject a producer that has not seen the deletion. */
    CompletableFuture<Void> purgeStream(StreamTombstone tombstone) {
        return deleteAllContents(tombstone, state.version());
    }

    /** Deletes every key of a deleted stream. */
    CompletableFuture<Void> purgeStreamAndFences(StreamTombstone tombstone) {
        return deleteAllContents(tombstone, CleanupRpc.DELETE_FENCE);
    }

    private CompletableFuture<Void> deleteGarbage(PartitionId partitionId, PartitionContents stored) {
        PartitionContents garbage = selectGarbage(state, node.id(), partitionId, stored);
        return garbage.isEmpty()
                ? Futures.completedVoid()
                : rpc.deleteContents(
                        node,
                        partitionId,
                        garbage,
                        state.getPartition(partitionId).activeSegment().id());
    }

    private CompletableFuture<Void> deleteAllContents(StreamTombstone tombstone, long fence) {
        return Futures.toVoid(Futures.collectAll(tombstone.listPartitionIds().stream()
                .map(partitionId -> rpc.listContents(node, partitionId)
                        .thenCompose(stored -> rpc.deleteContents(node, partitionId, stored, fence)))
                .toList()));
    }
}
