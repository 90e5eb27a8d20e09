package io.ringstream.internal.produce;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.protobuf.ByteString;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.Replica;
import io.ringstream.internal.metadata.Segment;
import io.ringstream.internal.metadata.ViewTransitions;
import io.ringstream.internal.produce.AppendOperation.State;
import io.ringstream.internal.rpc.AppendClient;
import io.ringstream.internal.rpc.AppendRequest;
import io.ringstream.internal.rpc.AppendResponse;
import io.ringstream.internal.rpc.AppendStatus;
import io.ringstream.internal.rpc.AppendTarget;
import io.ringstream.internal.rpc.BatchAssignment;
import io.ringstream.internal.rpc.EncodedBatch;
import io.ringstream.internal.rpc.RedisKeys;
import io.ringstream.internal.transport.NodeException;
import io.ringstream.internal.transport.NodeException.Kind;
import io.ringstream.simulation.runtime.EventScheduler;
import io.ringstream.simulation.runtime.SimulatedLoop;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class AppendOperationTest implements AppendClient, AppendOperation.Listener {
    private static final PartitionId PARTITION = new PartitionId("orders", 1, 0);
    private static final ClusterState CLUSTER =
            ViewTransitions.createInitialState("id", ByteString.EMPTY, List.of("a:1", "b:1", "c:1"));
    private static final Segment SEGMENT = Segment.create(1, Position.START, List.of(1, 2));
    private static final Segment NEXT_SEGMENT = Segment.create(2, Position.START, List.of(3, 2));
    private static final Position ASSIGNED = new Position(1000, 12);

    private final EventScheduler scheduler = new EventScheduler(1, null);
    private final List<String> events = new ArrayList<>();
    private CompletableFuture<AppendResponse> response;
    private InDoubtResolver.Result searchResult;
    private boolean followerHasSameBatch;
    private boolean isLarge;

    private final AppendOperation operation = new AppendOperation(
            new AppendOperation.Dependencies(
                    new SimulatedLoop(scheduler), this, new FakeSynchronizer(), new FakeResolver()),
            PARTITION,
            new EncodedBatch(1, 77, 2, List.of(), 0),
            this);

    @Test
    void batchIsAcknowledgedOnlyByTheTail() {
        send(SEGMENT, AppendStatus.STORED);
        assertEquals(State.READY, operation.getState());
        send(SEGMENT, AppendStatus.STORED);
        assertEquals(List.of("head a:1", "follower b:1", "acknowledged " + ASSIGNED), events);
        assertEquals(State.DONE, operation.getState());
    }

    @Test
    void batchRejectedByAFencedHeadIsResentWithoutASearch() {
        send(SEGMENT, AppendStatus.FENCED);
        assertFalse(operation.needsResolution(NEXT_SEGMENT));
        send(NEXT_SEGMENT, AppendStatus.STORED);
        assertEquals(List.of("head a:1", "fenced 1", "retry", "head c:1"), events);
    }

    @Test
    void callThatWasNotExecutedLeavesTheBatchOutOfDoubt() {
        failAtHead(NodeException.notExecuted("a:1", Kind.CONNECTION_REFUSED, "refused the connection"));
        assertFalse(operation.mayBeStored());
        assertTrue(operation.hasFailedCall());
    }

    @Test
    void batchFoundInTheSealedSegmentIsNotResent() {
        resolveAs(new InDoubtResolver.Found(ASSIGNED));
        assertEquals(List.of("acknowledged " + ASSIGNED), events);
    }

    @Test
    void batchAbsentFromTheSealedSegmentStartsAgainAtTheNewHead() {
        resolveAs(new InDoubtResolver.Absent());
        assertFalse(operation.mayBeStored());
        send(NEXT_SEGMENT, AppendStatus.STORED);
        assertEquals(List.of("retry", "head c:1"), events);
    }

    @Test
    void batchWhosePositionWasTrimmedIsUnresolvable() {
        resolveAs(new InDoubtResolver.Trimmed());
        assertEquals(List.of("unresolvable"), events);
    }

    @Test
    void followerWithAnotherBatchAtTheOffsetSealsTheSegment() {
        send(SEGMENT, AppendStatus.STORED);
        send(SEGMENT, AppendStatus.OFFSET_TAKEN);
        assertEquals("fenced 1", events.getLast());
        followerHasSameBatch = true;
        send(SEGMENT, AppendStatus.OFFSET_TAKEN);
        assertEquals("acknowledged " + ASSIGNED, events.getLast());
    }

    @Test
    void largeBatchProbesAndFillsTheGapOfAStalledFollower() {
        isLarge = true;
        send(SEGMENT, AppendStatus.STORED);
        for (int attempt = 0; attempt < 100 && !events.contains("fill"); attempt++) {
            send(SEGMENT, AppendStatus.GAP);
            scheduler.runUntil(() -> operation.getState() == State.READY, 100);
        }
        assertTrue(scheduler.nowMillis() >= FollowerGapBackoff.STALL_TIMEOUT_MILLIS);
        send(SEGMENT, AppendStatus.STORED);
        send(SEGMENT, AppendStatus.STORED);
        assertEquals(
                List.of("head a:1", "probe b:1", "fill", "follower b:1", "acknowledged " + ASSIGNED),
                events.stream().distinct().toList());
    }

    @Test
    void abandonedOperationIgnoresALateResponse() {
        start(SEGMENT);
        operation.abandon();
        response.complete(new AppendResponse(AppendStatus.STORED, ASSIGNED, 0, 0));
        assertTrue(operation.mayBeStored());
        assertEquals(List.of("head a:1"), events);
    }

    private void start(Segment segment) {
        operation.sendToNextReplica(CLUSTER, segment, createTarget(PARTITION, segment));
    }

    private void send(Segment segment, AppendStatus status) {
        start(segment);
        response.complete(new AppendResponse(status, ASSIGNED, 0, 0));
    }

    private void failAtHead(RingstreamException failure) {
        start(SEGMENT);
        response.completeExceptionally(failure);
        assertEquals(State.BACKING_OFF, operation.getState());
        assertTrue(scheduler.runUntil(() -> operation.getState() == State.READY, 100));
    }

    private void resolveAs(InDoubtResolver.Result result) {
        failAtHead(new RingstreamException(Reason.UNREACHABLE, "no reply"));
        assertTrue(operation.needsResolution(NEXT_SEGMENT));
        events.clear();
        searchResult = result;
        operation.resolveInDoubtBatch(NEXT_SEGMENT);
    }

    private CompletableFuture<AppendResponse> recordCall(String kind, NodeState node) {
        events.add(kind + " " + node.address());
        response = new CompletableFuture<>();
        return response;
    }

    @Override
    public AppendTarget createTarget(PartitionId partition, Segment segment) {
        return new AppendTarget(new RedisKeys("test"), partition, segment);
    }

    @Override
    public void awaitCapacity(NodeState node, Runnable action) {
        action.run();
    }

    @Override
    public boolean isLarge(EncodedBatch batch) {
        return isLarge;
    }

    @Override
    public Long estimateClockMillis(NodeState node) {
        return ASSIGNED.millis();
    }

    @Override
    public CompletableFuture<Void> refreshClock(NodeState node) {
        return Futures.completedVoid();
    }

    @Override
    public CompletableFuture<AppendResponse> appendAtHead(AppendRequest request, long earliestMillis) {
        return recordCall("head", request.node());
    }

    @Override
    public CompletableFuture<AppendResponse> appendAtFollower(AppendRequest request, BatchAssignment assignment) {
        return recordCall("follower", request.node());
    }

    @Override
    public CompletableFuture<AppendResponse> probeFollower(
            NodeState follower, AppendTarget target, Position expectedEnd) {
        return recordCall("probe", follower);
    }

    @Override
    public void onReady() {}

    @Override
    public void onCallFailed(RingstreamException failure) {
        events.add("failed");
    }

    @Override
    public void onRetry() {
        events.add("retry");
    }

    @Override
    public void onSegmentFenced(long segmentId) {
        events.add("fenced " + segmentId);
    }

    @Override
    public void onAcknowledged(Position position) {
        events.add("acknowledged " + position);
    }

    @Override
    public void onUnresolvable(BlockingCause cause) {
        events.add("unresolvable");
    }

    private final class FakeResolver extends InDoubtResolver {
        FakeResolver() {
            super(null, null, 0);
        }

        @Override
        CompletableFuture<Result> findBatch(
                PartitionId partition, long sequence, Position searchStart, Position knownPosition, int attempt) {
            return completedFuture(searchResult);
        }
    }

    private final class FakeSynchronizer extends FollowerSynchronizer {
        FakeSynchronizer() {
            super(null, null, null, null, null);
        }

        @Override
        CompletableFuture<Boolean> matchesLog(
                ClusterState state, PartitionId partition, Replica replica, Position position, long batchId) {
            return completedFuture(followerHasSameBatch);
        }

        @Override
        CompletableFuture<Boolean> fillGap(
                ClusterState state, PartitionId partition, NodeState follower, AppendResponse gap, Position limit) {
            events.add("fill");
            return completedFuture(true);
        }
    }
}
