package io.ringstream.internal.restore;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.protobuf.ByteString;
import io.ringstream.StreamOptions;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.CommittedPosition;
import io.ringstream.internal.metadata.CommittedPosition.FailedRecord;
import io.ringstream.internal.metadata.DataLossMarker;
import io.ringstream.internal.metadata.GroupState;
import io.ringstream.internal.metadata.Partition;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.Replica;
import io.ringstream.internal.metadata.SealedSegment;
import io.ringstream.internal.metadata.Segment;
import io.ringstream.internal.metadata.StreamTransitions;
import io.ringstream.internal.metadata.ViewTransitions;
import io.ringstream.internal.restore.BackupReader.StoredReplica;
import io.ringstream.internal.rpc.Lease;
import io.ringstream.internal.rpc.NodeInfo;
import io.ringstream.internal.rpc.ReplicaStatus;
import io.ringstream.internal.rpc.RestoreRpc.Target;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

/** Restores one partition from the backups of the nodes a, b and c. A record's millis are ten times its offset. */
class RestorePlannerTest {
    private static final long CLOCK_MILLIS = 100_000;
    private static final ClusterState BASE_STATE = createBaseState();
    private static final PartitionId PARTITION_ID =
            BASE_STATE.requireStream("orders").getPartitionId(0);
    private static final GroupState GROUP = BASE_STATE.requireStream("orders").requireGroup("billing");

    /** Segment 5 is active on a and b. */
    private static final ClusterState BEFORE_SEAL = createState(5, List.of(), createActiveSegment(5, 0));

    /** Segment 5 was sealed at offset 100. */
    private static final ClusterState AFTER_SEAL =
            createState(7, List.of(createSealedSegment(5, 0, 100)), createActiveSegment(7, 100));

    /** Segment 7 was sealed at offset 150, and was merged with segment 5 into replica 10. */
    private static final ClusterState AFTER_MERGE =
            createState(11, List.of(createSealedSegment(10, 0, 150)), createActiveSegment(9, 150));

    private final List<Target> targets = new ArrayList<>();
    private final List<StoredReplica> storedReplicas = new ArrayList<>();

    @Test
    void longestReplicaEndsTheActiveSegment() {
        addBackup("a", BEFORE_SEAL, Map.of(5L, 80L));
        addBackup("b", BEFORE_SEAL, Map.of(5L, 90L));

        RestorePlan plan = createPlan();

        Partition partition = plan.state().getPartition(PARTITION_ID);
        assertEquals(List.of("(0, 90] in 5"), describeSegments(plan));
        assertEquals(new DataLossMarker(plan.state().version(), createPosition(90), true), partition.dataLoss());
        assertTrue(partition.activeSegment().base().millis() > CLOCK_MILLIS);
        assertFalse(partition.activeSegment().sealing());
        assertEquals(List.of("c"), plan.createReport(true).missingNodes());
    }

    @Test
    void mergedReplicaIsPreferredToItsPredecessors() {
        addBackup("a", AFTER_SEAL, Map.of(5L, 100L, 7L, 150L));
        addBackup("b", AFTER_MERGE, Map.of(10L, 150L, 9L, 160L));

        assertEquals(List.of("(0, 150] in 10", "(150, 160] in 9"), describeSegments(createPlan()));
    }

    @Test
    void olderReplicasReplaceAMergedReplicaThatNoBackupHas() {
        addBackup("a", BEFORE_SEAL, Map.of(5L, 105L));
        addBackup("b", AFTER_SEAL, Map.of(7L, 150L));
        addBackup("c", AFTER_MERGE, Map.of());

        RestorePlan plan = createPlan();

        // The offsets 101 to 105 of replica 5 were never acknowledged.
        assertEquals(List.of("(0, 100] in 5", "(100, 150] in 7"), describeSegments(plan));
        assertEquals(List.of(), plan.createReport(true).losses());
    }

    @Test
    void recordsThatNoBackupHasAreReportedAndTheirOffsetsAreNotReused() {
        addBackup("a", BEFORE_SEAL, Map.of(5L, 60L));
        addBackup("c", AFTER_MERGE, Map.of(10L, 20L));

        RestorePlan plan = createPlan();

        assertEquals(List.of("(0, 60] in 5"), describeSegments(plan));
        assertEquals(
                List.of("stream 'orders' partition 0 may lack records after 0-600-60"),
                plan.createReport(true).losses());
        assertEquals(
                150,
                plan.state().getPartition(PARTITION_ID).activeSegment().base().offset());
    }

    @Test
    void partitionWithoutABackupOfItsChainIsReported() {
        addBackup("c", BEFORE_SEAL, Map.of());

        assertEquals(1, createPlan().createReport(true).losses().size());
    }

    @Test
    void logStartAfterTheBackedUpRecordsLeavesNoneOfThem() {
        addBackup("a", BEFORE_SEAL, Map.of(5L, 60L));
        addBackup(
                "c",
                BEFORE_SEAL
                        .withVersion(6)
                        .mapPartitions((_, partition) -> partition.advanceLogStart(createPosition(70))),
                Map.of());

        RestorePlan plan = createPlan();

        assertEquals(0, plan.createReport(true).recordCount());
        assertEquals(
                70,
                plan.state().getPartition(PARTITION_ID).activeSegment().base().offset());
    }

    @Test
    void newestGroupPositionIsClampedToTheRestoredEnd() {
        addBackup("a", BEFORE_SEAL, Map.of(5L, 60L));
        addBackup("c", AFTER_MERGE, Map.of());
        var retained = new FailedRecord(createPosition(50), 1, "failed");
        var discarded = new FailedRecord(createPosition(120), 1, "failed");
        addLease("a", 5, CommittedPosition.at(createPosition(30)));
        addLease(
                "c",
                7,
                new CommittedPosition(
                        1, createPosition(49), createPosition(140), List.of(50L, 120L), List.of(retained, discarded)));

        RestorePlan plan = createPlan();

        GroupState group = plan.state().requireStream("orders").requireGroup("billing");
        assertEquals(
                new CommittedPosition(1, createPosition(49), createPosition(60), List.of(50L), List.of(retained)),
                group.resolveCommittedPosition(0, CommittedPosition.NONE));
        assertTrue(group.id() > BASE_STATE.nextId() && group.id() < plan.state().nextId());
        assertTrue(
                plan.warnings().getFirst().startsWith("group 'billing' of stream 'orders' was past the restored end"));
    }

    @Test
    void versionExceedsTheSourceEvenIfClocksAreBehind() {
        ClusterState recovered = BEFORE_SEAL.withVersion(5000 * CLOCK_MILLIS);
        addBackup("a", recovered, Map.of(5L, 60L));

        assertTrue(createPlan().state().version() > recovered.version());
    }

    private RestorePlan createPlan() {
        return new RestorePlanner(BackupSet.create("ringstream", targets), Map.of(PARTITION_ID, storedReplicas))
                .createPlan(new SplittableRandom(1));
    }

    private void addBackup(String node, ClusterState state, Map<Long, Long> endOffsetsByReplicaId) {
        String address = "new-" + node + ":6379";
        var info = new NodeInfo(
                address,
                CLOCK_MILLIS,
                "new" + node,
                "source",
                "1:" + node,
                "noeviction",
                0,
                0,
                state.version(),
                state,
                true,
                false,
                false);
        targets.add(new Target(info, "2+kept++:new" + node, ""));
        for (long replicaId : List.of(5L, 7L, 9L, 10L)) {
            Long endOffset = endOffsetsByReplicaId.get(replicaId);
            ReplicaStatus status = endOffset == null
                    ? ReplicaStatus.EMPTY
                    : new ReplicaStatus(true, createPosition(endOffset), endOffset, 0, 0, Map.of());
            storedReplicas.add(new StoredReplica(address, replicaId, status));
        }
    }

    private void addLease(String node, long segmentId, CommittedPosition position) {
        var lease = new Lease(segmentId, 1, 1, true, 0, 0, "owner", position, ByteString.EMPTY);
        var status = new ReplicaStatus(true, Position.START, 0, 0, 0, Map.of(GROUP.id(), lease));
        storedReplicas.add(new StoredReplica("new-" + node + ":6379", 1, status));
    }

    private static List<String> describeSegments(RestorePlan plan) {
        return plan.state().getPartition(PARTITION_ID).sealedSegments().stream()
                .map(segment ->
                        "(" + segment.baseOffset() + ", " + segment.end().offset() + "] in "
                                + segment.replicas().stream()
                                        .filter(replica -> !replica.unverified())
                                        .findFirst()
                                        .orElseThrow()
                                        .id())
                .toList();
    }

    private static ClusterState createBaseState() {
        ClusterState state = ViewTransitions.recoverCluster(
                ViewTransitions.createInitialState("source", ByteString.EMPTY, List.of("a", "b", "c")),
                Set.of(),
                Map.of("a", "1:a", "b", "1:b", "c", "1:c"));
        state = StreamTransitions.createStream(
                state, "orders", StreamOptions.defaults().withPartitions(1));
        return StreamTransitions.createGroup(state, state.requireStream("orders"), "billing", List.of(), Position.END);
    }

    private static ClusterState createState(long version, List<SealedSegment> sealedSegments, Segment activeSegment) {
        return BASE_STATE
                .withVersion(version)
                .mapPartitions((_, _) -> new Partition(sealedSegments, activeSegment, null, null, Position.START));
    }

    private static Segment createActiveSegment(long id, long baseOffset) {
        return Segment.create(id, createPosition(baseOffset), List.of(1, 2));
    }

    private static SealedSegment createSealedSegment(long replicaId, long baseOffset, long endOffset) {
        return new SealedSegment(
                baseOffset,
                createPosition(endOffset),
                endOffset - baseOffset,
                List.of(new Replica(1, replicaId, false), new Replica(2, replicaId, false)));
    }

    private static Position createPosition(long offset) {
        return new Position(10 * offset, offset);
    }
}
