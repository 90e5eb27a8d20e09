package io.ringstream.internal.maintenance;

import com.google.protobuf.ByteString;
import io.ringstream.StreamOptions;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.Partition;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.Replica;
import io.ringstream.internal.metadata.SealedSegment;
import io.ringstream.internal.metadata.Segment;
import io.ringstream.internal.metadata.StreamTransitions;
import io.ringstream.internal.metadata.ViewTransitions;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** A state with three nodes and one partition of replication factor 2, whose chain is {@link #HEAD} and {@link #TAIL}. */
final class ThreeNodeCluster {
    static final long VERSION = 10;
    static final long ACTIVE_SEGMENT_ID = 9;

    private static final ClusterState INITIAL_STATE = StreamTransitions.createStream(
                    ViewTransitions.recoverCluster(
                            ViewTransitions.createInitialState("id", ByteString.EMPTY, List.of("a:1", "b:1", "c:1")),
                            Set.of(),
                            Map.of("a:1", "1:a", "b:1", "1:b", "c:1", "1:c")),
                    "orders",
                    StreamOptions.defaults().withPartitions(1))
            .withVersion(VERSION);

    static final PartitionId PARTITION_ID =
            INITIAL_STATE.requireStream("orders").getPartitionId(0);
    static final int HEAD = INITIAL_STATE.nodes().get(0).id();
    static final int TAIL = INITIAL_STATE.nodes().get(1).id();
    static final int OFF_CHAIN = INITIAL_STATE.nodes().get(2).id();

    private ThreeNodeCluster() {}

    static ClusterState createState(Partition partition) {
        return INITIAL_STATE.mapPartitions((_, _) -> partition);
    }

    static Partition createPartition(SealedSegment... segments) {
        Position base = segments[segments.length - 1].end();
        return new Partition(
                List.of(segments),
                Segment.create(ACTIVE_SEGMENT_ID, base, List.of(HEAD, TAIL)),
                null,
                null,
                Position.START);
    }

    /** A segment with the offsets {@code (baseOffset, endOffset]}, and a verified replica with id 1 on each of {@code nodeIds}. */
    static SealedSegment createSegment(long baseOffset, long endOffset, long bytes, int... nodeIds) {
        return new SealedSegment(
                baseOffset,
                toPosition(endOffset),
                bytes,
                IntStream.of(nodeIds)
                        .mapToObj(nodeId -> new Replica(nodeId, 1, false))
                        .toList());
    }

    static Position toPosition(long offset) {
        return new Position(1, offset);
    }
}
