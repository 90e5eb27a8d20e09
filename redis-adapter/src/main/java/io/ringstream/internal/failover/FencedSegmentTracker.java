package io.ringstream.internal.failover;

import io.ringstream.internal.concurrent.CoalescingTask;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Segment;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Tracks the segments that a node has reported as fenced, until this client's state shows them as sealing or sealed.
 * Confined to the event loop.
 */
public final class FencedSegmentTracker {
    private static final long RETRY_DELAY_MILLIS = 250;

    private final ClusterStateStore stateStore;
    private final Map<PartitionId, Long> fencedSegmentIds = new HashMap<>();
    private final CoalescingTask reconcileTask;

    /**
     * @param loop runs the updates
     * @param stateStore is refreshed, and if necessary updated, after each report of a fence
     */
    public FencedSegmentTracker(EventLoop loop, ClusterStateStore stateStore) {
        this.stateStore = stateStore;
        this.reconcileTask = new CoalescingTask(loop, this::reconcileState);
    }

    /** Records that a node has rejected a write to the segment {@code segmentId} of {@code partitionId} as fenced. */
    public void recordFence(PartitionId partitionId, long segmentId) {
        fencedSegmentIds.merge(partitionId, segmentId, Math::max);
        reconcileTask.scheduleWithin(0);
    }

    /** Returns whether {@code segment} of {@code partitionId} is known to accept no more writes. */
    public boolean isFenced(PartitionId partitionId, Segment segment) {
        return segment.sealing()
                || (!fencedSegmentIds.isEmpty() && fencedSegmentIds.getOrDefault(partitionId, -1L) == segment.id());
    }

    /**
     * A fence is raised only under a chosen state in which the segment is sealing. A refresh normally finds that state. If
     * no reachable node has learned it, the Paxos round that proposes the seal recovers it from the acceptors.
     */
    private CompletableFuture<Void> reconcileState() {
        CompletableFuture<ClusterState> update = stateStore.refreshAndUpdate(this::startSealingFencedSegments);
        Futures.runOnCompletion(update, () -> {
            fencedSegmentIds.entrySet().removeIf(fence -> isReflectedInState(fence.getKey(), fence.getValue()));
            if (!fencedSegmentIds.isEmpty()) {
                reconcileTask.scheduleWithin(RETRY_DELAY_MILLIS);
            }
        });
        return Futures.toVoid(update);
    }

    private ClusterState startSealingFencedSegments(ClusterState state) {
        return state.mapPartitions((partitionId, partition) -> {
            Segment segment = partition.activeSegment();
            return isFenced(partitionId, segment) && !segment.sealing() ? partition.startSealing() : partition;
        });
    }

    private boolean isReflectedInState(PartitionId partitionId, long fencedSegmentId) {
        ClusterState state = stateStore.getState();
        if (!state.hasPartition(partitionId)) {
            return true;
        }
        Segment segment = state.getPartition(partitionId).activeSegment();
        return segment.sealing() || segment.id() > fencedSegmentId;
    }
}
