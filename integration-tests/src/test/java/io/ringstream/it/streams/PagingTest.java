package io.ringstream.it.streams;

import static io.ringstream.it.Await.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.PageCursor;
import io.ringstream.Range;
import io.ringstream.RecordId;
import io.ringstream.RecordStream;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.StreamOptions;
import io.ringstream.StreamOptions.Format;
import io.ringstream.StreamRecord;
import io.ringstream.it.RedisInspector;
import io.ringstream.it.TestCluster;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class PagingTest extends SharedClusterTest {
    @ParameterizedTest
    @EnumSource
    void pagesOfALiveStreamContainEveryRecordOnce(Format format) {
        RecordStream stream = createStream(8, format);
        var random = new Random(7);
        var publishing = CompletableFuture.runAsync(
                () -> SequencedRecords.publishInRounds(clientB.stream(stream.name()), 0, 2000, 40),
                Thread.ofVirtual()::start);
        List<StreamRecord> records = new ArrayList<>();

        String cursorText = PageCursor.START.toString();
        boolean finished = false;
        while (!finished) {
            boolean published = publishing.isDone();
            PageCursor cursor = PageCursor.parse(cursorText);
            List<StreamRecord> page = stream.range(Range.all().after(cursor))
                    .limit(1 + random.nextInt(100))
                    .toList();
            records.addAll(page);
            cursorText = cursor.advancePast(page).toString();
            finished = (published && page.isEmpty()) || records.size() > 2000;
        }

        publishing.join();
        SequencedRecords.assertSequences(0, 2000, records);
    }

    @Test
    void recordCommittedAfterLaterRecordIsOnNextPage() {
        try (TestCluster slowCluster = new TestCluster().start(2)) {
            RecordStream stream = slowCluster.connect("reader").stream(
                    "orders", StreamOptions.defaults().withPartitions(4));
            RecordStream slowWriter = slowCluster.connect("writer").stream("orders");
            PageCursor start = PageCursor.START.advancePastIds(List.of(slowWriter.add("early", Map.of())));
            String head = stream.locate("early").nodes().getFirst();
            String tail = stream.locate("early").nodes().getLast();
            String otherKey = IntStream.range(0, 100)
                    .mapToObj(SequencedRecords::getKey)
                    .filter(key -> stream.locate(key).partition()
                            != stream.locate("early").partition())
                    .findFirst()
                    .orElseThrow();
            slowCluster.network.cut("writer", tail);
            CompletableFuture<RecordId> early = slowWriter.addAsync("early", Map.of("padding", new byte[1000]));
            await("the append at the head").until(() -> RedisInspector.countBytes(slowCluster.getServer(head)) > 1000);
            long appendedMillis = System.currentTimeMillis();
            await("a later millisecond").until(() -> System.currentTimeMillis() > appendedMillis);
            RecordId late = stream.add(otherKey, Map.of());

            List<StreamRecord> firstPage =
                    stream.range(Range.all().after(start)).toList();
            slowCluster.network.heal();
            RecordId earlyId = early.join();

            assertTrue(SequencedRecords.RANGE_ORDER.compare(earlyId, late) < 0);
            assertEquals(List.of(late), getIds(firstPage));
            assertEquals(
                    List.of(earlyId),
                    getIds(stream.range(Range.all().after(start.advancePast(firstPage)))
                            .toList()));
        }
    }

    @Test
    void cursorCombinesWithHistoryAndOtherBounds() {
        RecordStream stream = createStream(1);
        List<RecordId> ids = add(stream, "A1", "B1", "A2", "B2", "A3");
        Range range = Range.all().after(PageCursor.START.advancePastIds(ids.subList(0, 2)));

        assertEquals(
                ids.subList(2, 4), getIds(stream.range(range.to(ids.get(3))).toList()));
        assertEquals(
                ids.subList(2, 5).reversed(),
                getIds(stream.range(range.reversed()).toList()));
        assertEquals(
                List.of(ids.get(2), ids.get(4)),
                getIds(stream.history("A", range).toList()));
    }

    @Test
    void cursorWithUnknownPartitionIsRejected() {
        RecordStream stream = createStream(2);

        assertFails(
                Reason.NOT_FOUND,
                () -> stream.range(Range.all().after(PageCursor.parse("2-1000-1"))),
                "another stream",
                "partition 2");
    }

    private static List<RecordId> getIds(List<StreamRecord> records) {
        return records.stream().map(StreamRecord::id).toList();
    }
}
