package io.ringstream.internal.failover;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import io.ringstream.internal.failover.SealDecision.Completeness;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.CommittedPosition;
import io.ringstream.internal.metadata.DataLossMarker;
import io.ringstream.internal.metadata.Partition;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.Replica;
import io.ringstream.internal.metadata.SealedSegment;
import io.ringstream.internal.metadata.Segment;
import io.ringstream.internal.metadata.TestStates;
import io.ringstream.internal.metadata.ViewTransitions;
import io.ringstream.internal.rpc.Lease;
import io.ringstream.internal.rpc.ReplicaStatus;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class SealDecisionTest {
    private static final long SEGMENT_ID = 5;
    private static final long NEXT_VERSION = 11;
    private static final long CLOCK_UPPER_BOUND_MILLIS = 9000;
    private static final int GROUP_ID = 7;
    private static final List<Integer> NEW_CHAIN = List.of(2, 3);
    private static final Position BASE = createPosition(10);
    private static final Replica HEAD = new Replica(1, SEGMENT_ID, false);
    private static final Replica TAIL = new Replica(2, SEGMENT_ID, false);
    private static final Replica UNVERIFIED_HEAD = HEAD.withUnverified(true);
    private static final Replica UNVERIFIED_TAIL = TAIL.withUnverified(true);

    private ClusterState state = TestStates.createState(3);

    @Test
    void shortestVerifiedReplicaDecidesEnd() {
        SealDecision decision = decideSeal(HEAD, TAIL, Map.of(HEAD, createStatus(30), TAIL, createStatus(20)));

        Partition partition = applyDecision(decision, Position.START);

        assertEquals(
                List.of(new SealedSegment(10, createPosition(20), 2000, List.of(HEAD, TAIL))),
                partition.sealedSegments());
        assertEquals(Segment.create(NEXT_VERSION, createPosition(20), NEW_CHAIN), partition.activeSegment());
        assertNull(partition.dataLoss());
    }

    @Test
    void unreachableReplicaBecomesUnverified() {
        SealDecision decision = decideSeal(HEAD, TAIL, Map.of(HEAD, createStatus(30)));

        assertEquals(createPosition(30), decision.end());
        assertEquals(List.of(HEAD, UNVERIFIED_TAIL), decision.replicas());
    }

    @Test
    void unverifiedReplicaBecomesVerifiedOnlyIfItReachesEnd() {
        SealDecision shorter =
                decideSeal(UNVERIFIED_HEAD, TAIL, Map.of(UNVERIFIED_HEAD, createStatus(15), TAIL, createStatus(20)));
        SealDecision complete =
                decideSeal(UNVERIFIED_HEAD, TAIL, Map.of(UNVERIFIED_HEAD, createStatus(20), TAIL, createStatus(20)));

        assertEquals(createPosition(20), shorter.end());
        assertEquals(List.of(UNVERIFIED_HEAD, TAIL), shorter.replicas());
        assertEquals(List.of(HEAD, TAIL), complete.replicas());
    }

    @Test
    void corruptReplicaIsRemoved() {
        SealDecision decision =
                decideSeal(HEAD, TAIL, Map.of(HEAD, createStatus(30).asCorrupt(), TAIL, createStatus(20)));

        assertEquals(createPosition(20), decision.end());
        assertEquals(List.of(TAIL), decision.replicas());
    }

    @Test
    void withoutVerifiedReplicaAllMustBeReachable() {
        assertNull(decideSeal(UNVERIFIED_HEAD, TAIL, Map.of(UNVERIFIED_HEAD, createStatus(30))));
    }

    @Test
    void emptySegmentAddsNoSealedSegment() {
        SealDecision decision = decideSeal(HEAD, TAIL, Map.of(HEAD, createStatus(30), TAIL, ReplicaStatus.EMPTY));

        Partition partition = applyDecision(decision, Position.START);

        assertEquals(List.of(), partition.sealedSegments());
        assertEquals(BASE, partition.activeSegment().base());
        assertNull(partition.dataLoss());
    }

    @Test
    void wipedChainRecordsDataLossAndAdvancesTime() {
        SealDecision decision = decideWithUnverifiedChain(ReplicaStatus.EMPTY, ReplicaStatus.EMPTY);

        Partition partition = applyDecision(decision, Position.START);

        assertEquals(new DataLossMarker(NEXT_VERSION, BASE, false), partition.dataLoss());
        assertEquals(
                new Position(CLOCK_UPPER_BOUND_MILLIS, BASE.offset()),
                partition.activeSegment().base());
    }

    @Test
    void segmentAfterDataLossStartsAfterLogStart() {
        var logStart = new Position(CLOCK_UPPER_BOUND_MILLIS + 500, 40);

        Partition partition =
                applyDecision(decideWithUnverifiedChain(ReplicaStatus.EMPTY, ReplicaStatus.EMPTY), logStart);

        assertEquals(
                new Position(logStart.millis() + 1, 40),
                partition.activeSegment().base());
    }

    @Test
    void longestPersistedReplicaDecidesEndWithPossibleDataLoss() {
        restartHeadWithPersistence();

        SealDecision decision = decideWithUnverifiedChain(createStatus(30), createStatus(20));

        assertEquals(
                new DataLossMarker(NEXT_VERSION, createPosition(30), true),
                applyDecision(decision, Position.START).dataLoss());
    }

    @Test
    void acknowledgedOrDispatchedRecordAfterEndProvesDataLoss() {
        restartHeadWithPersistence();
        var acknowledged = new ReplicaStatus(true, Position.START, 0, 0, 31, Map.of());
        ReplicaStatus dispatched = createStatusWithLease(createLease(1, 31));

        assertEquals(
                Completeness.LOSS_DETECTED,
                decideWithUnverifiedChain(createStatus(30), acknowledged).completeness());
        assertEquals(
                Completeness.LOSS_DETECTED,
                decideWithUnverifiedChain(createStatus(30), dispatched).completeness());
    }

    @Test
    void newestLeaseOfAnyReplicaIsKept() {
        Lease older = createLease(1, 12);
        Lease newer = createLease(2, 15);

        for (List<Lease> leases : List.of(List.of(older, newer), List.of(newer, older))) {
            SealDecision decision = decideSeal(
                    HEAD,
                    TAIL,
                    Map.of(HEAD, createStatusWithLease(leases.get(0)), TAIL, createStatusWithLease(leases.get(1))));

            assertEquals(Map.of(GROUP_ID, newer), decision.leases());
        }
    }

    private void restartHeadWithPersistence() {
        state = ViewTransitions.admitNode(state, state.getNode(HEAD.nodeId()), "2+kept+0:restarted");
    }

    private SealDecision decideWithUnverifiedChain(ReplicaStatus head, ReplicaStatus tail) {
        return decideSeal(UNVERIFIED_HEAD, UNVERIFIED_TAIL, Map.of(UNVERIFIED_HEAD, head, UNVERIFIED_TAIL, tail));
    }

    private SealDecision decideSeal(Replica head, Replica tail, Map<Replica, ReplicaStatus> statuses) {
        return SealDecision.decide(state, new Segment(SEGMENT_ID, BASE, List.of(head, tail), true), statuses);
    }

    private static Partition applyDecision(SealDecision decision, Position logStart) {
        var partition = new Partition(List.of(), decision.segment(), null, null, logStart);
        return decision.applyTo(partition, NEXT_VERSION, NEW_CHAIN, CLOCK_UPPER_BOUND_MILLIS);
    }

    private static ReplicaStatus createStatus(long endOffset) {
        return new ReplicaStatus(true, createPosition(endOffset), 100 * endOffset, 1, 0, Map.of());
    }

    private static ReplicaStatus createStatusWithLease(Lease lease) {
        return new ReplicaStatus(true, createPosition(20), 2000, 1, 0, Map.of(GROUP_ID, lease));
    }

    private static Lease createLease(long revision, long committedOffset) {
        byte[] committed = CommittedPosition.at(createPosition(committedOffset)).encode();
        String text = SEGMENT_ID + " " + revision + " 1 1 0 0 0 owner 1 " + new String(committed, ISO_8859_1);
        return Lease.parse(text.getBytes(ISO_8859_1));
    }

    private static Position createPosition(long offset) {
        return new Position(1000 + offset, offset);
    }
}
