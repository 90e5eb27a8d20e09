package io.ringstream.internal.rpc;

import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.Segment;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The calls that replicate a batch along its chain. A future fails with the failure of its call. Confined to the event loop. */
public interface AppendClient {
    /**
     * {@return the handle for all appends to {@code segment}}
     *
     * @param partition the partition
     * @param segment its active segment
     */
    AppendTarget createTarget(PartitionId partition, Segment segment);

    /**
     * Runs an action when the node's next call is about to be sent. An append that the action starts is part of that call.
     *
     * @param node the head of a chain
     * @param action runs once, in a later task
     */
    void awaitCapacity(NodeState node, Runnable action);

    /**
     * {@return true if sending {@code batch} costs much more than a probe does}
     *
     * @param batch a batch
     */
    boolean isLarge(EncodedBatch batch);

    /**
     * {@return a lower bound of the wall clock time of {@code node}, or null before {@link #refreshClock}}
     *
     * @param node a head
     */
    @Nullable
    Long estimateClockMillis(NodeState node);

    /**
     * Reads a node's clock. Concurrent callers share one call.
     *
     * @param node a head
     * @return completes when the estimate has been updated
     */
    CompletableFuture<Void> refreshClock(NodeState node);

    /**
     * Asks the head to assign offsets to a batch and store it. A repeated request gets the position of the first.
     *
     * @param request the batch and the head
     * @param earliestMillis the least timestamp that the batch may get
     * @return the head's response
     */
    CompletableFuture<AppendResponse> appendAtHead(AppendRequest request, long earliestMillis);

    /**
     * Stores a batch at the position that the head has assigned.
     *
     * @param request the batch and the follower
     * @param assignment the head's assignment
     * @return the follower's response
     */
    CompletableFuture<AppendResponse> appendAtFollower(AppendRequest request, BatchAssignment assignment);

    /**
     * Asks whether a follower has all records up to a position, without writing.
     *
     * @param follower the follower's node
     * @param target the segment
     * @param expectedEnd the position that precedes a batch
     * @return {@link AppendStatus#STORED} if it has, and {@link AppendStatus#GAP} if not
     */
    CompletableFuture<AppendResponse> probeFollower(NodeState follower, AppendTarget target, Position expectedEnd);
}
