package io.ringstream.internal.maintenance;

import static io.ringstream.internal.maintenance.ThreeNodeCluster.HEAD;
import static io.ringstream.internal.maintenance.ThreeNodeCluster.OFF_CHAIN;
import static io.ringstream.internal.maintenance.ThreeNodeCluster.PARTITION_ID;
import static io.ringstream.internal.maintenance.ThreeNodeCluster.TAIL;
import static io.ringstream.internal.maintenance.ThreeNodeCluster.VERSION;
import static io.ringstream.internal.maintenance.ThreeNodeCluster.createPartition;
import static io.ringstream.internal.maintenance.ThreeNodeCluster.createSegment;
import static io.ringstream.internal.maintenance.ThreeNodeCluster.createState;
import static io.ringstream.internal.maintenance.ThreeNodeCluster.toPosition;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.internal.metadata.DataLossMarker;
import io.ringstream.internal.metadata.Partition;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.Replica;
import io.ringstream.internal.metadata.ReplicationTask;
import io.ringstream.internal.metadata.SealedSegment;
import io.ringstream.internal.record.BatchHeader;
import io.ringstream.internal.rpc.ReplicaStatus;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class ReplicationPlannerTest {
    private static final long LARGE_BYTES = 8 << 20;

    @Test
    void fullyReplicatedPartitionNeedsNoRepair() {
        assertFalse(needsRepair(createPartition(createSegment(0, 10, 100, HEAD, TAIL))));
    }

    @Test
    void missingReplicaIsPlannedOnlyForTheChainNodeThatLacksIt() {
        Partition partition = createPartition(createSegment(0, 10, 100, HEAD, OFF_CHAIN));

        assertTrue(needsRepair(partition));
        assertEquals(
                new ReplicationTask(VERSION, Position.START, toPosition(10), List.of(TAIL)),
                planNextTask(partition, _ -> true));
    }

    @Test
    void sealingPartitionIsNotRepaired() {
        assertFalse(needsRepair(createPartition(createSegment(0, 10, 100, HEAD)).startSealing()));
    }

    @Test
    void nodeWithoutCapacityGetsNeitherReplicaNorMerge() {
        Partition partition = createPartition(createSegment(0, 10, 100, HEAD), createSegment(10, 20, 100, HEAD));

        assertNull(planNextTask(partition, nodeId -> nodeId != TAIL));
    }

    @Test
    void unverifiedReplicaIsNotUsedAsSource() {
        Partition partition = createPartition(createSegment(0, 10, 100, OFF_CHAIN))
                .markUnverified(replica -> replica.nodeId() == OFF_CHAIN);

        assertNull(planNextTask(partition, _ -> true));
    }

    @Test
    void smallSegmentsAreMergedUpToTheSizeLimit() {
        Partition partition = createPartition(
                createSegment(0, 10, 100, HEAD, TAIL),
                createSegment(10, 20, 100, HEAD, TAIL),
                createSegment(20, 30, LARGE_BYTES, HEAD, TAIL));

        assertEquals(
                new ReplicationTask(VERSION, Position.START, toPosition(20), List.of(HEAD, TAIL)),
                planNextTask(partition, _ -> true));
    }

    @Test
    void segmentsAreNotMergedAcrossLostRecords() {
        assertNull(planNextTask(
                createPartition(createSegment(0, 10, 100, HEAD, TAIL), createSegment(15, 20, 100, HEAD, TAIL)),
                _ -> true));
    }

    @Test
    void smallestLargePairIsMergedOnlyAboveThreeSegments() {
        SealedSegment first = createSegment(0, 10, 2 * LARGE_BYTES, HEAD, TAIL);
        SealedSegment second = createSegment(10, 20, LARGE_BYTES, HEAD, TAIL);
        SealedSegment third = createSegment(20, 30, LARGE_BYTES, HEAD, TAIL);
        SealedSegment fourth = createSegment(30, 40, 2 * LARGE_BYTES, HEAD, TAIL);

        assertNull(planNextTask(createPartition(first, second, third), _ -> true));
        assertEquals(
                new ReplicationTask(VERSION, toPosition(10), toPosition(30), List.of(HEAD, TAIL)),
                planNextTask(createPartition(first, second, third, fourth), _ -> true));
    }

    @Test
    void offChainReplicaIsPrunedOnlyAfterTheChainHasTheSegment() {
        var task = new ReplicationTask(VERSION, Position.START, toPosition(10), List.of(TAIL));
        Partition partition =
                createPartition(createSegment(0, 10, 100, OFF_CHAIN, HEAD)).withReplicationTask(task);
        assertEquals(partition, pruneReplicas(partition));

        Partition repaired = pruneReplicas(ReplicationPlanner.completeTask(partition, task));

        assertNull(repaired.replicationTask());
        assertEquals(
                List.of(new Replica(TAIL, VERSION, false), new Replica(HEAD, 1, false)),
                repaired.sealedSegments().getFirst().replicas());
    }

    @Test
    void completedMergeListsOnlyTheNewReplicas() {
        var task = new ReplicationTask(VERSION, Position.START, toPosition(20), List.of(HEAD, TAIL));
        Partition partition = createPartition(createSegment(0, 10, 100, OFF_CHAIN), createSegment(10, 20, 50, HEAD));

        List<Replica> expectedReplicas = List.of(new Replica(HEAD, VERSION, false), new Replica(TAIL, VERSION, false));
        assertEquals(
                List.of(new SealedSegment(0, toPosition(20), 150, expectedReplicas)),
                ReplicationPlanner.completeTask(partition, task).sealedSegments());
    }

    @Test
    void onlyCompleteReplicaIsVerified() {
        Partition verified = verifyReplicas(Map.of(HEAD, createStatus(10), TAIL, createStatus(7)));

        assertEquals(
                List.of(new Replica(HEAD, 1, false), new Replica(TAIL, 1, true)),
                verified.sealedSegments().getFirst().replicas());
        assertNull(verified.dataLoss());
    }

    @Test
    void noLossIsRecordedWhileAReplicaHasNoStatus() {
        Partition verified = verifyReplicas(Map.of(HEAD, createStatus(7)));

        assertEquals(toPosition(10), verified.sealedSegments().getFirst().end());
        assertNull(verified.dataLoss());
    }

    @Test
    void segmentIsTruncatedToLongestReplicaIfAllAreShort() {
        Partition verified = verifyReplicas(Map.of(HEAD, createStatus(4), TAIL, createStatus(7)));

        List<Replica> expectedReplicas = List.of(new Replica(HEAD, 1, true), new Replica(TAIL, 1, false));
        assertEquals(List.of(new SealedSegment(0, toPosition(7), 70, expectedReplicas)), verified.sealedSegments());
        assertEquals(new DataLossMarker(VERSION, toPosition(7), false), verified.dataLoss());
    }

    @Test
    void segmentIsRemovedIfAllReplicasAreEmpty() {
        Partition verified = verifyReplicas(Map.of(HEAD, ReplicaStatus.EMPTY, TAIL, ReplicaStatus.EMPTY));

        assertEquals(List.of(), verified.sealedSegments());
        assertEquals(new DataLossMarker(VERSION, Position.START, false), verified.dataLoss());
    }

    private static boolean needsRepair(Partition partition) {
        return ReplicationPlanner.needsRepair(createState(partition), PARTITION_ID, partition, _ -> true);
    }

    private static @Nullable ReplicationTask planNextTask(Partition partition, IntPredicate hasCapacity) {
        return ReplicationPlanner.planNextTask(createState(partition), PARTITION_ID, partition, hasCapacity);
    }

    private static Partition pruneReplicas(Partition partition) {
        return ReplicationPlanner.pruneReplicas(createState(partition), PARTITION_ID, partition);
    }

    /** Verifies a segment of 10 records whose two replicas are unverified. */
    private static Partition verifyReplicas(Map<Integer, ReplicaStatus> statusesByNodeId) {
        Partition partition =
                createPartition(createSegment(0, 10, 100, HEAD, TAIL)).markUnverified(replica -> replica.id() == 1);
        Map<Replica, ReplicaStatus> statuses = new HashMap<>();
        statusesByNodeId.forEach((nodeId, status) -> statuses.put(new Replica(nodeId, 1, true), status));
        return ReplicationPlanner.verifyReplicas(partition, statuses, VERSION);
    }

    private static ReplicaStatus createStatus(long endOffset) {
        return new ReplicaStatus(
                true, toPosition(endOffset), 10 * endOffset, BatchHeader.UNKNOWN_BATCH_ID, 0, Map.of());
    }
}
