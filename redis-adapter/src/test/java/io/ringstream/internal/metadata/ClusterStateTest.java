package io.ringstream.internal.metadata;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.ringstream.Retention;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ClusterStateTest {
    private final ClusterState state = TestStates.createState(3);

    @Test
    void headAndTailAreTheEndsOfTheChain() {
        for (PartitionId id : state.getPartitionsById().keySet()) {
            assertEquals(state.getChain(id), List.of(state.getHead(id), state.getTail(id)));
        }
    }

    @Test
    void encodingPreservesEveryField() {
        var partition = new Partition(
                List.of(new SealedSegment(1, new Position(2, 3), 4, List.of(new Replica(1, 5, true)))),
                new Segment(6, new Position(7, 8), List.of(new Replica(2, 6, false)), true),
                new ReplicationTask(9, new Position(10, 11), new Position(12, 13), List.of(2, 3)),
                new DataLossMarker(14, new Position(15, 16), true),
                new Position(17, 18));
        StreamState stream = state.requireStream(TestStates.STREAM_NAME)
                .mapPartitions((_, _) -> partition)
                .withRetention(new Retention(Duration.ofMillis(19), 20, 21, true, false))
                .withGroup(new GroupState(
                        22, "billing", 23, List.of(CommittedPosition.at(new Position(24, 25))), new Position(26, 27)));
        ClusterState expected = state.withStreams(
                        Map.of(stream.name(), stream), List.of(new StreamTombstone(28, "deleted", 29)))
                .withNextEpoch(
                        List.of(
                                new NodeState(1, "node1:6379", "1:run1", true, false, 30, "east"),
                                new NodeState(2, "node2:6379", "1:run2", false, true, 31, "west")),
                        List.of("removed:6379"));

        assertEquals(expected, StateCodec.decode(StateCodec.encode(expected)));
    }
}
