package io.ringstream.internal.admin;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.protobuf.ByteString;
import io.ringstream.StreamOptions;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.Partition;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.Replica;
import io.ringstream.internal.metadata.ReplicationTask;
import io.ringstream.internal.metadata.SealedSegment;
import io.ringstream.internal.metadata.Segment;
import io.ringstream.internal.metadata.StreamTransitions;
import io.ringstream.internal.metadata.ViewTransitions;
import io.ringstream.internal.rpc.NodeInfo;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each node has 100 bytes, and each partition has a sealed segment of 4 bytes that the target lacks. */
class RepairCapacityTest {
    private static final Position SEGMENT_END = new Position(1, 100);

    private final ClusterState initialState = StreamTransitions.createStream(
            ViewTransitions.recoverCluster(
                    ViewTransitions.createInitialState("id", ByteString.EMPTY, List.of("a:1", "b:1", "c:1")),
                    Set.of(),
                    Map.of("a:1", "1:a", "b:1", "1:b", "c:1", "1:c")),
            "orders",
            StreamOptions.defaults().withPartitions(2));
    private final int sourceNodeId = initialState.findNodeByAddress("a:1").id();
    private final int targetNodeId = initialState.findNodeByAddress("b:1").id();
    private final int formerNodeId = initialState.findNodeByAddress("c:1").id();

    @ParameterizedTest
    @CsvSource({
        "81, 10, false, true",
        "82, 10, false, false",
        "82, 90, false, false",
        "82, 80, true, false",
        "91, 90, true, true",
        "92, 90, true, false",
        "96, 99, true, true"
    })
    void taskUsesReserveOnlyToFreeMemoryOnNodeAboveLimit(
            long targetBytes, long formerNodeBytes, boolean isMove, boolean expected) {
        Partition partition = createPartition(isMove, Position.START);
        ClusterState state = initialState.mapPartitions((_, _) -> partition);
        List<NodeInfo> nodeInfos = List.of(createNodeInfo("b:1", targetBytes), createNodeInfo("c:1", formerNodeBytes));

        assertEquals(expected, new RepairCapacity(state, nodeInfos).canStartTask(partition, targetNodeId));
        assertEquals(
                expected ? 0 : 1, RepairCapacity.findProblems(state, nodeInfos).size());
    }

    @Test
    void plannedTaskReservesMemoryAndIsNotReported() {
        Partition waiting = createPartition(false, Position.START);
        Partition replicating =
                waiting.withReplicationTask(new ReplicationTask(9, Position.START, SEGMENT_END, List.of(targetNodeId)));
        ClusterState state = initialState.mapPartitions((id, _) -> id.index() == 0 ? replicating : waiting);
        List<NodeInfo> nodeInfos = List.of(createNodeInfo("b:1", 80));
        var capacity = new RepairCapacity(state, nodeInfos);

        assertFalse(capacity.canStartTask(waiting, targetNodeId));
        assertTrue(capacity.canContinueTask(replicating, targetNodeId, 8));
        assertFalse(capacity.canContinueTask(replicating, targetNodeId, 9));
        assertEquals(List.of(), RepairCapacity.findProblems(state, nodeInfos));
    }

    @Test
    void trimmedRecordsNeedNoMemory() {
        Partition trimmed = createPartition(false, new Position(1, 75));
        ClusterState state = initialState.mapPartitions((_, _) -> trimmed);

        assertTrue(new RepairCapacity(state, List.of(createNodeInfo("b:1", 84))).canStartTask(trimmed, targetNodeId));
    }

    private Partition createPartition(boolean isMove, Position logStart) {
        List<Replica> replicas = isMove
                ? List.of(new Replica(sourceNodeId, 1, false), new Replica(formerNodeId, 1, false))
                : List.of(new Replica(sourceNodeId, 1, false));
        return new Partition(
                List.of(new SealedSegment(0, SEGMENT_END, 4, replicas)),
                Segment.create(2, SEGMENT_END, List.of(sourceNodeId, targetNodeId)),
                null,
                null,
                logStart);
    }

    private static NodeInfo createNodeInfo(String address, long usedBytes) {
        return new NodeInfo(address, 0, "", "id", "", "noeviction", usedBytes, 100, 0, null, true, true, false);
    }
}
