package io.ringstream.internal.produce;

import static java.util.concurrent.CompletableFuture.failedFuture;

import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.Replica;
import io.ringstream.internal.metadata.Segment;
import io.ringstream.internal.rpc.AppendClient;
import io.ringstream.internal.rpc.AppendRequest;
import io.ringstream.internal.rpc.AppendResponse;
import io.ringstream.internal.rpc.AppendStatus;
import io.ringstream.internal.rpc.AppendTarget;
import io.ringstream.internal.rpc.BatchAssignment;
import io.ringstream.internal.rpc.EncodedBatch;
import io.ringstream.internal.transport.NodeException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Replicates one batch along its partition's chain: to the head, which assigns its offsets, and then to each follower. If the
 * segment is sealed meanwhile, the operation finds the batch there or sends it to the next segment. Confined to the event loop.
 */
final class AppendOperation {
    private static final Logger log = LoggerFactory.getLogger(AppendOperation.class);
    private static final long RETRY_DELAY_MILLIS = 25;

    /** A head usually rejects a staged batch because it has just stored another producer's batch with a later timestamp. */
    private static final int STAGING_ATTEMPTS_AT_HEAD = 3;

    private static final int STAGING_ATTEMPTS_AT_FOLLOWER = 1;
    private static final long NO_SEGMENT = -1;

    /** Every state but {@link #READY} and {@link #DONE} has one call or timer pending. */
    enum State {
        /** The sender starts the next step as soon as the chain accepts writes. */
        READY,
        /** The head's clock is being read, which bounds the batch's timestamp. */
        READING_CLOCK,
        /** The head is assigning offsets to the batch. */
        AT_HEAD,
        /** A follower is being sent the batch, or a probe for its predecessors. */
        AT_FOLLOWER,
        /** A follower has records at the batch's offsets, and their batch id is being read. */
        VERIFYING_FOLLOWER,
        /** A follower's missing records are being copied from the head. */
        FILLING_GAP,
        /** The segment was sealed while the batch was in doubt, and is being searched for it. */
        RESOLVING,
        /** The operation waits for a retry delay, after a failed call or a gap. */
        BACKING_OFF,
        /** The batch is acknowledged or abandoned. The result of a pending call is ignored. */
        DONE;

        boolean canTransitionTo(State next) {
            return switch (next) {
                case AT_HEAD, AT_FOLLOWER, RESOLVING -> this == READY;
                case READING_CLOCK -> this == READY || this == AT_HEAD;
                case VERIFYING_FOLLOWER, FILLING_GAP -> this == AT_FOLLOWER;
                case READY, BACKING_OFF -> this != READY && this != DONE;
                case DONE -> this != DONE;
            };
        }
    }

    /** The operation's events, for its sender. */
    interface Listener {
        /** The operation is in {@link State#READY} again. */
        void onReady();

        /** A call has failed, and the operation will repeat it. */
        void onCallFailed(RingstreamException failure);

        /** The batch will be sent again, after a failed call or a seal. */
        void onRetry();

        /** A replica is fenced or has diverged, so the segment has to be sealed. */
        void onSegmentFenced(long segmentId);

        /** The tail has the batch, whose last record is at {@code position}. */
        void onAcknowledged(Position position);

        /** Whether the batch was stored can no longer be determined. */
        void onUnresolvable(BlockingCause cause);
    }

    /** What all operations of a producer share. */
    record Dependencies(
            EventLoop loop,
            AppendClient appendClient,
            FollowerSynchronizer followerSynchronizer,
            InDoubtResolver inDoubtResolver) {}

    private final EventLoop loop;
    private final AppendClient appendClient;
    private final FollowerSynchronizer followerSynchronizer;
    private final InDoubtResolver inDoubtResolver;
    private final Listener listener;
    private final PartitionId partition;
    private final EncodedBatch batch;

    private State state = State.READY;
    private int failureCount;

    /** The segment that the batch was last sent to. The fields below describe that attempt. */
    private long segmentId = NO_SEGMENT;

    /** A call to the head may have stored the batch. */
    private boolean mayBeStored;

    /** If the batch is in the segment, it is after this position. */
    private Position searchStart = Position.END;

    /** Null until the head has stored the batch. */
    private @Nullable BatchAssignment assignment;

    /** False if an earlier call may have stored the batch too: at another position, if the head has lost data since. */
    private boolean isAssignmentUnique;

    /** The index in the chain of the next replica to store the batch. */
    private int replicaIndex;

    private int stagingAttemptsLeft;

    /** The next call to the follower is a probe, because the batch is large and its predecessor may not be there yet. */
    private boolean needsProbe;

    private @Nullable FollowerGapBackoff gapBackoff;

    AppendOperation(Dependencies dependencies, PartitionId partition, EncodedBatch batch, Listener listener) {
        this.loop = dependencies.loop();
        this.appendClient = dependencies.appendClient();
        this.followerSynchronizer = dependencies.followerSynchronizer();
        this.inDoubtResolver = dependencies.inDoubtResolver();
        this.partition = partition;
        this.batch = batch;
        this.listener = listener;
    }

    State getState() {
        return state;
    }

    boolean mayBeStored() {
        return mayBeStored;
    }

    /** True if a call has failed. It may still be queued on a socket, so the batch's buffer must not be reused. */
    boolean hasFailedCall() {
        return failureCount > 0;
    }

    boolean isStoredAtHeadOf(Segment segment) {
        return assignment != null && segmentId == segment.id();
    }

    /** True if the batch may be in a segment that has been sealed, so {@link #resolveInDoubtBatch} must precede a resend. */
    boolean needsResolution(Segment activeSegment) {
        return mayBeStored && segmentId != activeSegment.id();
    }

    /** Ends the operation at its deadline. A call in flight may still store the batch, but never after a later batch. */
    void abandon() {
        transitionTo(State.DONE);
    }

    /** Sends the batch to the next replica of the active {@code segment}. {@code target} must belong to that segment. */
    void sendToNextReplica(ClusterState clusterState, Segment segment, AppendTarget target) {
        if (segmentId != segment.id()) {
            restartInSegment(segment);
        }
        NodeState node = clusterState.getNode(segment.chain().get(replicaIndex).nodeId());
        var request = new AppendRequest(
                node, target, batch, replicaIndex == segment.chain().size() - 1, stagingAttemptsLeft > 0);
        if (assignment == null) {
            sendToHead(request, segment);
        } else {
            sendToFollower(request, assignment, clusterState, segment);
        }
    }

    /** Searches the sealed segment for the batch. */
    void resolveInDoubtBatch(Segment activeSegment) {
        Position knownPosition = assignment != null && isAssignmentUnique ? assignment.position() : null;
        awaitResult(
                State.RESOLVING,
                Futures.invokeSafely(() -> inDoubtResolver.findBatch(
                        partition, batch.sequence(), searchStart, knownPosition, failureCount)),
                result -> {
                    switch (result) {
                        case InDoubtResolver.Found found -> acknowledgeBatch(found.position());
                        case InDoubtResolver.Absent _ -> {
                            restartInSegment(activeSegment);
                            becomeReady();
                        }
                        case InDoubtResolver.Trimmed _ -> {
                            transitionTo(State.DONE);
                            listener.onUnresolvable(BlockingCause.of(
                                    Reason.UNREACHABLE,
                                    "its node failed, and retention has since trimmed its position"));
                        }
                    }
                });
    }

    /** Requires that the batch is stored in no earlier segment. */
    private void restartInSegment(Segment segment) {
        if (segmentId != NO_SEGMENT) {
            log.debug(
                    "Resending batch {} of {} ({} records) to segment {} on nodes {}, from offset {}: it is not in sealed segment {}",
                    batch.sequence(),
                    partition,
                    batch.recordCount(),
                    segment.id(),
                    segment.listNodeIds(),
                    segment.base().offset(),
                    segmentId);
            listener.onRetry();
        }
        segmentId = segment.id();
        mayBeStored = false;
        searchStart = Position.END;
        assignment = null;
        replicaIndex = 0;
        stagingAttemptsLeft = STAGING_ATTEMPTS_AT_HEAD;
    }

    private void sendToHead(AppendRequest request, Segment segment) {
        Long clockMillis = appendClient.estimateClockMillis(request.node());
        if (clockMillis == null) {
            readClock(request.node());
            return;
        }
        var earliest = new Position(Math.max(clockMillis, segment.base().millis()), 0);
        boolean wasInDoubt = mayBeStored;
        searchStart = searchStart.min(earliest.max(segment.base()));
        mayBeStored = true;
        awaitResult(
                State.AT_HEAD,
                Futures.recover(appendClient.appendAtHead(request, earliest.millis()), failure -> {
                    mayBeStored = wasInDoubt || NodeException.mayHaveExecuted(failure);
                    return failedFuture(failure);
                }),
                response -> onHeadResponse(request, response, wasInDoubt));
    }

    private void onHeadResponse(AppendRequest request, AppendResponse response, boolean wasInDoubt) {
        mayBeStored = wasInDoubt || response.status() == AppendStatus.STORED;
        switch (response.status()) {
            case STORED -> {
                assignment =
                        new BatchAssignment(response.position(), response.previousMillis(), response.previousBatchId());
                isAssignmentUnique = !wasInDoubt;
                onStored(request, response.position());
            }
            case FENCED, DIVERGED -> onFenced();
            case RESEND_REQUIRED -> onResendRequired();
            // REQUEST_EXPIRED means that the estimate of the head's clock is too early.
            // A head returns none of the other three for a batch that is still in flight.
            case REQUEST_EXPIRED, STALE_SEQUENCE, GAP, OFFSET_TAKEN -> readClock(request.node());
        }
    }

    private void readClock(NodeState head) {
        awaitResult(State.READING_CLOCK, appendClient.refreshClock(head), _ -> becomeReady());
    }

    private void sendToFollower(
            AppendRequest request, BatchAssignment headAssignment, ClusterState clusterState, Segment segment) {
        Position position = headAssignment.position();
        boolean isProbe = needsProbe;
        awaitResult(
                State.AT_FOLLOWER,
                isProbe
                        ? appendClient.probeFollower(request.node(), request.target(), getPredecessor(position))
                        : appendClient.appendAtFollower(request, headAssignment),
                response -> {
                    switch (response.status()) {
                        case STORED -> {
                            if (isProbe) {
                                needsProbe = false;
                                becomeReady();
                            } else {
                                onStored(request, position);
                            }
                        }
                        case OFFSET_TAKEN ->
                            verifyFollowerBatch(
                                    request,
                                    position,
                                    clusterState,
                                    segment.chain().get(replicaIndex));
                        case GAP -> onGap(request.node(), response, position, clusterState);
                        case RESEND_REQUIRED -> onResendRequired();
                        case FENCED, DIVERGED, STALE_SEQUENCE, REQUEST_EXPIRED -> onFenced();
                    }
                });
    }

    private void verifyFollowerBatch(
            AppendRequest request, Position position, ClusterState clusterState, Replica replica) {
        awaitResult(
                State.VERIFYING_FOLLOWER,
                followerSynchronizer.matchesLog(clusterState, partition, replica, position, batch.batchId()),
                isSameBatch -> {
                    if (isSameBatch) {
                        onStored(request, position);
                    } else {
                        onFenced();
                    }
                });
    }

    private void onGap(NodeState follower, AppendResponse gap, Position position, ClusterState clusterState) {
        if (gapBackoff == null) {
            gapBackoff = new FollowerGapBackoff();
        }
        gapBackoff.recordGap(gap.position().offset());
        needsProbe = appendClient.isLarge(batch);
        if (!gapBackoff.isStalled()) {
            backOff(gapBackoff.getDelayMillis());
            return;
        }
        awaitResult(
                State.FILLING_GAP,
                followerSynchronizer.fillGap(clusterState, partition, follower, gap, getPredecessor(position)),
                isSegmentWritable -> {
                    if (isSegmentWritable) {
                        becomeReady();
                    } else {
                        onFenced();
                    }
                });
    }

    private void onStored(AppendRequest request, Position position) {
        if (request.isTail()) {
            request.target().setLastAcknowledged(position);
            acknowledgeBatch(position);
            return;
        }
        replicaIndex++;
        stagingAttemptsLeft = STAGING_ATTEMPTS_AT_FOLLOWER;
        gapBackoff = null;
        boolean followsOtherProducer = getPredecessor(position).offset()
                > request.target().getLastAcknowledged().offset();
        needsProbe = followsOtherProducer && appendClient.isLarge(batch);
        becomeReady();
    }

    private void onResendRequired() {
        stagingAttemptsLeft--;
        becomeReady();
    }

    private void onFenced() {
        listener.onSegmentFenced(segmentId);
        becomeReady();
    }

    private void onCallFailed(RingstreamException failure) {
        log.debug(
                "Retrying batch {} of {} ({} records) in segment {}, assigned position {}, after a failure in state {}: {}",
                batch.sequence(),
                partition,
                batch.recordCount(),
                segmentId,
                assignment == null ? "none" : assignment.position(),
                state,
                failure.getMessage());
        failureCount++;
        stagingAttemptsLeft = 0;
        listener.onCallFailed(failure);
        listener.onRetry();
        backOff(failureCount == 1 ? 0 : RETRY_DELAY_MILLIS);
    }

    private void acknowledgeBatch(Position position) {
        transitionTo(State.DONE);
        listener.onAcknowledged(position);
    }

    private void backOff(long delayMillis) {
        awaitResult(State.BACKING_OFF, loop.sleep(delayMillis), _ -> becomeReady());
    }

    private void becomeReady() {
        transitionTo(State.READY);
        listener.onReady();
    }

    /** Enters {@code pendingState} until {@code result} completes. {@code onSuccess} has to leave that state. */
    private <T> void awaitResult(State pendingState, CompletableFuture<T> result, Consumer<T> onSuccess) {
        transitionTo(pendingState);
        Futures.addCallbacks(
                result,
                value -> {
                    if (state != State.DONE) {
                        onSuccess.accept(value);
                    }
                },
                failure -> {
                    if (state != State.DONE) {
                        onCallFailed(failure);
                    }
                });
    }

    private void transitionTo(State next) {
        if (!state.canTransitionTo(next)) {
            throw new IllegalStateException("an append to " + partition + " cannot go from " + state + " to " + next);
        }
        state = next;
    }

    /** Returns the offset that precedes the batch whose last record is at {@code position}, with the batch's timestamp. */
    private Position getPredecessor(Position position) {
        return new Position(position.millis(), position.offset() - batch.recordCount());
    }
}
