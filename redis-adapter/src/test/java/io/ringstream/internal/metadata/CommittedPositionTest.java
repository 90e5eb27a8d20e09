package io.ringstream.internal.metadata;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.google.protobuf.ByteString;
import io.ringstream.RingstreamException;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class CommittedPositionTest {
    @Test
    void encodingRoundTrips() {
        for (int seed = 0; seed < 500; seed++) {
            var random = new Random(seed);
            CommittedPosition committed = generateCommittedPosition(random, random.nextLong(Long.MAX_VALUE / 2));

            assertEquals(committed, CommittedPosition.decode(ByteString.copyFrom(committed.encode())), "seed " + seed);
        }
    }

    @Test
    void lagCountsRetainedRecordsThatAreNotCompleted() {
        for (int seed = 0; seed < 2000; seed++) {
            var random = new Random(seed);
            CommittedPosition committed = generateCommittedPosition(random, random.nextInt(50));
            long endOffset = random.nextInt(120);
            long logStartOffset = random.nextLong(endOffset + 1);

            long expected = LongStream.rangeClosed(logStartOffset + 1, endOffset)
                    .filter(offset -> offset > committed.highestDispatched().offset()
                            || committed.unfinishedOffsets().contains(offset))
                    .count();

            assertEquals(
                    expected,
                    committed.computeLag(createPosition(logStartOffset), createPosition(endOffset)),
                    "seed " + seed);
        }
    }

    @Test
    void positionOfEarlierGenerationResolvesToStartPosition() {
        var group = new GroupState(1, "g", 3, List.of(CommittedPosition.at(createPosition(7))), Position.END);
        CommittedPosition stored = CommittedPosition.at(createPosition(40));

        assertEquals(
                CommittedPosition.at(createPosition(7)).withGeneration(3),
                group.resolveCommittedPosition(0, stored.withGeneration(2)));
        assertEquals(stored.withGeneration(3), group.resolveCommittedPosition(0, stored.withGeneration(3)));
    }

    @Test
    void decodingCorruptBytesFails() {
        assertThrows(
                RingstreamException.class, () -> CommittedPosition.decode(ByteString.copyFrom(new byte[] {10, 99})));
    }

    private static CommittedPosition generateCommittedPosition(Random random, long completedOffset) {
        long highestDispatchedOffset = completedOffset + random.nextInt(40);
        List<Long> unfinishedOffsets = LongStream.rangeClosed(completedOffset + 1, highestDispatchedOffset)
                .filter(offset -> random.nextInt(3) == 0)
                .boxed()
                .toList();
        List<CommittedPosition.FailedRecord> failedRecords = unfinishedOffsets.stream()
                .filter(offset -> random.nextBoolean())
                .map(offset -> new CommittedPosition.FailedRecord(
                        createPosition(offset), 1 + random.nextInt(9), "é🙂".repeat(random.nextInt(3))))
                .toList();
        return new CommittedPosition(
                random.nextInt(5),
                createPosition(completedOffset),
                createPosition(highestDispatchedOffset),
                unfinishedOffsets,
                failedRecords);
    }

    /** Assigns three consecutive offsets to each millisecond. */
    private static Position createPosition(long offset) {
        return new Position(offset / 3, offset);
    }
}
