package io.ringstream.internal.maintenance;

import static io.ringstream.internal.maintenance.ThreeNodeCluster.ACTIVE_SEGMENT_ID;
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

import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.ReplicationTask;
import io.ringstream.internal.metadata.StreamState;
import io.ringstream.internal.metadata.StreamTransitions;
import io.ringstream.internal.rpc.CleanupRpc.PartitionContents;
import java.util.List;
import org.junit.jupiter.api.Test;

class NodeCleanupTest {
    private static final long SEALED_REPLICA_ID = 1;
    private static final long TASK_REPLICA_ID = 5;

    private final ClusterState stateWithoutGroup = createState(createPartition(createSegment(0, 10, 100, HEAD))
            .withReplicationTask(new ReplicationTask(TASK_REPLICA_ID, Position.START, toPosition(10), List.of(TAIL))));
    private final ClusterState state = StreamTransitions.createGroup(
            stateWithoutGroup, stateWithoutGroup.getStream(PARTITION_ID), "billing", List.of(), Position.END);
    private final long groupId =
            state.getStream(PARTITION_ID).requireGroup("billing").id();

    @Test
    void replicaIsDeletedUnlessTheStateListsItOnThatNode() {
        List<Long> replicaIds = List.of(SEALED_REPLICA_ID, TASK_REPLICA_ID, ACTIVE_SEGMENT_ID);

        assertEquals(List.of(TASK_REPLICA_ID), selectGarbageReplicas(HEAD, replicaIds));
        assertEquals(List.of(SEALED_REPLICA_ID), selectGarbageReplicas(TAIL, replicaIds));
        assertEquals(replicaIds, selectGarbageReplicas(OFF_CHAIN, replicaIds));
    }

    @Test
    void replicaOfLaterStateIsKept() {
        assertEquals(List.of(VERSION), selectGarbageReplicas(OFF_CHAIN, List.of(VERSION, VERSION + 1)));
    }

    @Test
    void leaseIsKeptOnlyOnTheChain() {
        assertEquals(List.of(), selectGarbageLeases(state, TAIL, groupId));
        assertEquals(List.of(groupId), selectGarbageLeases(state, OFF_CHAIN, groupId));
    }

    @Test
    void leaseOfDeletedGroupIsDeleted() {
        StreamState stream = state.getStream(PARTITION_ID);
        ClusterState afterDeletion = state.withStream(stream.withoutGroup(stream.requireGroup("billing")));

        assertEquals(List.of(groupId), selectGarbageLeases(afterDeletion, HEAD, groupId));
    }

    @Test
    void leaseOfGroupFromLaterStateIsKept() {
        assertEquals(List.of(), selectGarbageLeases(stateWithoutGroup, HEAD, groupId));
    }

    private List<Long> selectGarbageReplicas(int nodeId, List<Long> replicaIds) {
        return NodeCleanup.selectGarbage(state, nodeId, PARTITION_ID, new PartitionContents(replicaIds, List.of()))
                .replicaIds();
    }

    private static List<Long> selectGarbageLeases(ClusterState state, int nodeId, long groupId) {
        return NodeCleanup.selectGarbage(
                        state, nodeId, PARTITION_ID, new PartitionContents(List.of(), List.of(groupId)))
                .groupIds();
    }
}
