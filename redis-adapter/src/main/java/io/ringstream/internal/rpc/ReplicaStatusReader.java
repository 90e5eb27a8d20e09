package io.ringstream.internal.rpc;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Replica;
import io.ringstream.internal.metadata.SealedSegment;
import io.ringstream.internal.record.BatchHeader;
import java.util.concurrent.CompletableFuture;

/**
 * Reads the status of replicas, and checks those of sealed segments against the segment's recorded end. Concurrent
 * requests through one instance are batched per node. Confined to the event loop.
 */
public final class ReplicaStatusReader {
    private final ClusterState state;
    private final NodeHealthTracker healthTracker;
    private final ReplicaStatusRpc statusRpc;
    private final BatchIdRpc batchIdRpc;

    /**
     * @param nodeClient sends the calls
     * @param state names the segments and the incarnation that each node must have
     */
    public ReplicaStatusReader(NodeClient nodeClient, ClusterState state) {
        this.state = state;
        this.healthTracker = nodeClient.getHealthTracker();
        this.statusRpc = ReplicaStatusRpc.createNonFencing(nodeClient);
        this.batchIdRpc = new BatchIdRpc(nodeClient);
    }

    /**
     * Reads the status of a replica. A replica of a sealed segment is reported as corrupt if it reaches the segment's end
     * but does not have the segment's last batch there.
     *
     * @param partitionId the partition of {@code replica}
     * @param replica the replica to describe
     * @param withLeases whether to read the partition's leases too
     * @return the status, or the failure of a node
     */
    public CompletableFuture<ReplicaStatus> readStatus(PartitionId partitionId, Replica replica, boolean withLeases) {
        CompletableFuture<ReplicaStatus> result =
                statusRpc.readStatus(state.getNode(replica.nodeId()), partitionId, replica, withLeases);
        for (SealedSegment segment : state.getPartition(partitionId).sealedSegments()) {
            if (segment.replicas().contains(replica)) {
                return result.thenCompose(status -> verifyLastBatch(partitionId, segment, replica, status));
            }
        }
        return result;
    }

    private CompletableFuture<ReplicaStatus> verifyLastBatch(
            PartitionId partitionId, SealedSegment segment, Replica replica, ReplicaStatus status) {
        if (!status.reaches(segment.end())
                || (!replica.unverified() && status.end().equals(segment.end()))) {
            return completedFuture(status);
        }
        return readExpectedBatchId(partitionId, segment, replica)
                .thenCompose(batchId -> batchIdRpc.containsBatch(state, partitionId, replica, segment.end(), batchId))
                .thenApply(matches -> matches ? status : status.asCorrupt());
    }

    /** An unverified {@code replica} must end in the same batch as a verified one, if one is reachable. */
    private CompletableFuture<Long> readExpectedBatchId(
            PartitionId partitionId, SealedSegment segment, Replica replica) {
        return segment.replicas().stream()
                .filter(other -> replica.unverified()
                        && !other.unverified()
                        && healthTracker.isUsable(state.getNode(other.nodeId())))
                .findFirst()
                .map(verified -> batchIdRpc
                        .readBatchId(state, partitionId, verified, segment.end())
                        .thenApply(batchId -> batchId.orElse(BatchHeader.UNKNOWN_BATCH_ID)))
                .orElseGet(() -> completedFuture(BatchHeader.UNKNOWN_BATCH_ID));
    }
}
