package io.ringstream.internal.fetch;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.ringstream.internal.metadata.CommittedPosition;
import io.ringstream.internal.metadata.Partition;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.Replica;
import io.ringstream.internal.metadata.SealedSegment;
import io.ringstream.internal.metadata.Segment;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class StoredRangesTest {
    private static final List<Replica> REPLICAS = List.of(new Replica(1, 1, false));

    @Test
    void countsMatchTheStoredOffsetsForAnyLossesAndTrim() {
        for (int seed = 0; seed < 2000; seed++) {
            var random = new Random(seed);
            List<SealedSegment> sealedSegments = new ArrayList<>();
            List<Long> offsets = new ArrayList<>();
            long base = 0;
            for (int remainingCount = random.nextInt(5); remainingCount > 0; remainingCount--) {
                long end = base + 1 + random.nextInt(10);
                long survivingEnd = random.nextBoolean() ? end : random.nextLong(base, end);
                if (survivingEnd > base) {
                    sealedSegments.add(new SealedSegment(base, toPosition(survivingEnd), 0, REPLICAS));
                    LongStream.rangeClosed(base + 1, survivingEnd).forEach(offsets::add);
                }
                base = end;
            }
            long endOffset = base + random.nextInt(10);
            LongStream.rangeClosed(base + 1, endOffset).forEach(offsets::add);
            long logStartOffset = random.nextBoolean() ? 0 : random.nextLong(endOffset + 1);
            offsets.removeIf(offset -> offset <= logStartOffset);
            long highestDispatchedOffset = random.nextLong(endOffset + 1);
            List<Long> unfinishedOffsets = LongStream.rangeClosed(1, highestDispatchedOffset)
                    .filter(_ -> random.nextInt(4) == 0)
                    .boxed()
                    .toList();

            var storedRanges = new StoredRanges(
                    createPartition(sealedSegments, toPosition(base)).advanceLogStart(toPosition(logStartOffset)),
                    toPosition(endOffset));

            assertEquals(offsets.size(), storedRanges.countRecords(), "seed " + seed);
            assertEquals(
                    offsets.stream()
                            .filter(offset -> offset > highestDispatchedOffset || unfinishedOffsets.contains(offset))
                            .count(),
                    storedRanges.computeLag(new CommittedPosition(
                            0, Position.START, toPosition(highestDispatchedOffset), unfinishedOffsets, List.of())),
                    "seed " + seed);
            int retainedCount = random.nextInt(offsets.size() + 1);
            long trimOffset = storedRanges.findTrimOffset(retainedCount);
            assertEquals(
                    retainedCount,
                    offsets.stream().filter(offset -> offset > trimOffset).count(),
                    "seed " + seed);
        }
    }

    @Test
    void recordsThatReuseLostOffsetsCountAsLag() {
        var committed = new CommittedPosition(0, toPosition(9), toPosition(100), List.of(10L), List.of());
        Partition active = createPartition(List.of(), new Position(5000, 0));
        var sealedEnd = new Position(6000, 50);
        Partition sealed = createPartition(List.of(new SealedSegment(0, sealedEnd, 0, REPLICAS)), sealedEnd);

        assertEquals(50, new StoredRanges(active, new Position(6000, 50)).computeLag(committed));
        assertEquals(150, new StoredRanges(active, new Position(6000, 150)).computeLag(committed));
        assertEquals(50, new StoredRanges(sealed, sealedEnd).computeLag(committed));
    }

    @Test
    void sealedSegmentWithoutReplicasIsNotCounted() {
        Partition partition =
                createPartition(List.of(new SealedSegment(0, toPosition(10), 0, List.of())), toPosition(10));

        assertEquals(3, new StoredRanges(partition, toPosition(13)).countRecords());
    }

    private static Partition createPartition(List<SealedSegment> sealedSegments, Position base) {
        return new Partition(sealedSegments, Segment.create(1, base, List.of(1)), null, null, Position.START);
    }

    /** Three records share each millisecond. */
    private static Position toPosition(long offset) {
        return new Position(Math.ceilDiv(offset, 3), offset);
    }
}
