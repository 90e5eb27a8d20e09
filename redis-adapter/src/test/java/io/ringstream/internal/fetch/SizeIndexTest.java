package io.ringstream.internal.fetch;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.internal.fetch.SizeIndex.Interval;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.transport.EntryPage;
import io.ringstream.internal.transport.StreamEntry;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SizeIndexTest {
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void intervalIsNotEmptyAndBoundsItsEntriesWhateverPointsAreMissing(boolean reverse) {
        for (int seed = 0; seed < 300; seed++) {
            var random = new Random(seed);
            int entryCount = 1 + random.nextInt(60);
            long[] cumulativeBytes = new long[entryCount + 1];
            Map<Position, Long> points = new HashMap<>(Map.of(Position.START, 0L));
            for (int offset = 1; offset <= entryCount; offset++) {
                cumulativeBytes[offset] =
                        cumulativeBytes[offset - 1] + 1 + random.nextInt(random.nextBoolean() ? 10 : 1000);
                if (offset == entryCount || random.nextInt(3) > 0) {
                    points.put(toPosition(offset), cumulativeBytes[offset]);
                }
            }
            var index = new SizeIndex(reverse);
            index.replacePoints(Position.START, points);

            for (int offset = reverse ? entryCount : 0; offset != (reverse ? 0 : entryCount); ) {
                // A reverse reader knows only the time of the entry that it read last.
                Position start = reverse && offset < entryCount ? new Position(offset + 1, offset) : toPosition(offset);
                Interval interval =
                        index.findInterval(start, reverse ? Position.START : Position.END, random.nextInt(3000));
                int end = (int) interval.end().offset();

                assertTrue(reverse ? end < offset : end > offset, "seed " + seed);
                assertTrue(
                        interval.maxBytes() >= Math.abs(cumulativeBytes[end] - cumulativeBytes[offset]),
                        "seed " + seed);
                offset += (reverse ? -1 : 1) * (1 + random.nextInt(Math.abs(end - offset)));
            }
        }
    }

    @Test
    void intervalIsTheLongestThatFitsOrElseTheShortest() {
        SizeIndex index = createIndex();

        assertEquals(new Interval(toPosition(20), 200, 20), index.findInterval(Position.START, Position.END, 299));
        assertEquals(new Interval(toPosition(10), 100, 10), index.findInterval(Position.START, Position.END, 1));
        assertEquals(new Interval(toPosition(10), 100, 10), index.findInterval(Position.START, toPosition(7), 299));
        assertNull(index.findInterval(toPosition(30), Position.END, 299));
        assertNull(index.findInterval(toPosition(5), Position.END, 299), "points behind the reader are discarded");
    }

    @Test
    void pageAfterAPointAddsAnExactPoint() {
        SizeIndex index = createIndex();

        index.addPage(
                toPosition(10),
                new EntryPage(List.of(new StreamEntry(toPosition(13), List.of(new byte[1], new byte[59]))), false));

        assertEquals(40, index.findInterval(toPosition(13), Position.END, 100).maxBytes());
    }

    @Test
    void pointsThatDoNotGrowBoundNothing() {
        SizeIndex index = createIndex();
        index.replacePoints(toPosition(10), Map.of(toPosition(20), 50L));

        assertEquals(
                Long.MAX_VALUE,
                index.findInterval(toPosition(10), Position.END, 1000).maxBytes());
    }

    private static SizeIndex createIndex() {
        var index = new SizeIndex(false);
        index.replacePoints(
                Position.START,
                Map.of(Position.START, 0L, toPosition(10), 100L, toPosition(20), 200L, toPosition(30), 300L));
        return index;
    }

    private static Position toPosition(int offset) {
        return new Position(offset, offset);
    }
}
