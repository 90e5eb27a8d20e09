package io.ringstream.it.streams;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.Range;
import io.ringstream.RecordId;
import io.ringstream.RecordStream;
import io.ringstream.Ringstream;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.Start;
import io.ringstream.StreamOptions;
import io.ringstream.StreamOptions.Format;
import io.ringstream.StreamRecord;
import io.ringstream.Tail;
import io.ringstream.testkit.RedisServer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ReadingTest extends SharedClusterTest {
    @ParameterizedTest
    @EnumSource
    void rangeMatchesSublistInBothDirections(Format format) {
        RecordStream stream = createStream(8, format);
        List<RecordId> allIds = new ArrayList<>(SequencedRecords.publishInRounds(stream, 0, 900, 60));
        allIds.sort(SequencedRecords.RANGE_ORDER);

        assertEquals(900, stream.length());
        assertEquals(allIds, collectIds(stream.range()));
        SequencedRecords.assertSequences(0, 900, stream.range().toList());
        var random = new Random(1);
        for (int iteration = 0; iteration < 12; iteration++) {
            int first = random.nextInt(allIds.size() - 1);
            int last = first + 1 + random.nextInt(allIds.size() - first - 1);
            RecordId low = allIds.get(first);
            RecordId high = allIds.get(last);
            assertRangeInBothDirections(
                    allIds.subList(first, last + 1),
                    stream,
                    Range.all().from(low).to(high));
            assertRangeInBothDirections(
                    allIds.subList(first + 1, last),
                    stream,
                    Range.all().after(low).before(high));
            assertRangeInBothDirections(
                    allIds.stream()
                            .filter(id -> id.millis() >= low.millis() && id.millis() <= high.millis())
                            .toList(),
                    stream,
                    Range.all().from(Instant.ofEpochMilli(low.millis())).to(Instant.ofEpochMilli(high.millis())));
        }
        assertRangeInBothDirections(
                allIds, stream, Range.all().from(Instant.MIN).to(Instant.MAX));
        assertRangeInBothDirections(List.of(), stream, Range.all().from(Instant.MAX));
        assertRangeInBothDirections(List.of(), stream, Range.all().to(Instant.MIN));
        assertRangeInBothDirections(
                List.of(), stream, Range.all().from(allIds.get(800)).to(allIds.get(5)));
    }

    @Test
    void rangeExcludesRecordsPublishedAfterItsCreation() {
        RecordStream stream = createStream(4);
        SequencedRecords.publish(stream, 0, 50);

        Stream<StreamRecord> range = stream.range();
        SequencedRecords.publish(stream, 50, 100);

        SequencedRecords.assertSequences(0, 50, range.toList());
    }

    @Test
    void rangeExceedingItsBufferIsCompleteAndOrdered() {
        RecordStream stream = clientA.stream(generateStreamName(), new StreamOptions(128, 1, Format.PACKED));
        Map<String, ?> large = Map.of("value", new byte[500_000]);
        List<RecordId> allIds = IntStream.range(0, 140)
                .mapToObj(i -> stream.add(large))
                .sorted(SequencedRecords.RANGE_ORDER)
                .toList();

        assertRangeInBothDirections(allIds, stream, Range.all());
        stream.delete();
    }

    @ParameterizedTest
    @EnumSource
    void getFindsRecordOnlyByExactId(Format format) {
        RecordStream stream = createStream(4, format);
        List<RecordId> ids = SequencedRecords.publishInRounds(stream, 0, 120, 40);

        for (int n = 0; n < ids.size(); n += 7) {
            assertEquals(
                    n,
                    SequencedRecords.getSequence(
                            clientB.stream(stream.name()).get(ids.get(n)).orElseThrow()));
        }
        RecordId id = ids.get(0);
        assertEquals(Optional.empty(), stream.get(new RecordId(id.partition(), id.millis() - 1, id.offset())));
        assertEquals(Optional.empty(), stream.get(new RecordId(id.partition(), id.millis(), 1000)));
        assertEquals(Optional.empty(), stream.get(new RecordId(4, id.millis(), id.offset())));
        assertFails(Reason.NOT_FOUND, () -> clientA.stream("missing").get(id), "no stream 'missing'");
    }

    @ParameterizedTest
    @EnumSource
    void historyContainsOnlyRecordsOfItsKey(Format format) {
        RecordStream stream = createStream(1, format);
        add(stream, "A1", "B1", "A2");
        stream.add("", Map.of("name", "empty key"));
        stream.add(Map.of("name", "no key"));
        stream.add(new byte[] {-1}, Map.of("name", "binary"));
        stream.add(new byte[] {-2}, Map.of("name", "other binary"));

        assertEquals(List.of("A1", "A2"), collectNames(stream.history("A")));
        assertEquals(
                List.of("A2", "A1"),
                collectNames(stream.history("A", Range.all().reversed())));
        assertEquals(List.of("empty key"), collectNames(stream.history("")));
        assertEquals(List.of("binary"), collectNames(stream.history(new byte[] {-1}, Range.all())));
        assertEquals(List.of(), collectNames(stream.history("\uFFFD")));
    }

    @Test
    void keylessRecordsAreDistributedEvenly() {
        RecordStream stream = createStream(8);

        IntStream.range(0, 80).forEach(i -> stream.add(Map.of()));

        Map<Integer, Long> counts = stream.range()
                .collect(Collectors.groupingBy(record -> record.id().partition(), Collectors.counting()));
        assertEquals(Collections.nCopies(8, 10L), List.copyOf(counts.values()));
        assertTrue(stream.range().noneMatch(StreamRecord::hasKey));
    }

    @ParameterizedTest
    @EnumSource
    void unicodeAndEmptyNamesAndValuesRoundTrip(Format format) {
        String unusualName = " 订单:{x}*\n\0🙂 e\u0301\"\\" + format;
        RecordStream stream = clientA.stream(unusualName, new StreamOptions(2, 2, format));
        Map<String, String> fields = new LinkedHashMap<>();
        fields.put(unusualName, unusualName);
        fields.put("", "");
        fields.put("_key", "mine");
        fields.put("_batch", "");
        RecordId id = stream.add(unusualName, fields);
        List<StreamRecord> handled = new CopyOnWriteArrayList<>();

        try (var _ = clientB.stream(unusualName).group(unusualName).subscribe(handled::add)) {
            awaitSize(1, handled);
        }

        for (StreamRecord record : List.of(
                handled.get(0),
                stream.get(id).orElseThrow(),
                stream.history(unusualName).findFirst().orElseThrow())) {
            assertEquals(unusualName, record.key());
            assertEquals(
                    List.copyOf(fields.entrySet()), List.copyOf(record.fields().entrySet()));
            assertArrayEquals(unusualName.getBytes(UTF_8), record.getBytes(unusualName));
        }
        assertEquals(
                List.of(unusualName), clientB.stream(unusualName).describe().groups());
        assertEquals(0, stream.group(unusualName).describe().lag());
    }

    @Test
    void invalidNamesAndKeysAreRejected() {
        RecordStream longest =
                clientA.stream("é".repeat(127) + "x", StreamOptions.defaults().withPartitions(1));
        longest.add("k".repeat(4096), Map.of());

        assertEquals(1, longest.length());
        assertThrows(IllegalArgumentException.class, () -> clientA.stream("é".repeat(128)));
        assertThrows(IllegalArgumentException.class, () -> clientA.stream(""));
        assertThrows(IllegalArgumentException.class, () -> longest.group("\uD83D"));
        assertFails(Reason.INVALID_RECORD, () -> longest.add("k".repeat(4097), Map.of()), "4096");
    }

    @Test
    void plainStreamIsReadableWithXrange() {
        RecordStream stream = createStream(1, Format.PLAIN);
        RecordId id = stream.add("customer-42", Map.of("item", "tea"));

        RedisServer head =
                cluster.getServer(stream.locate("customer-42").nodes().get(0));
        String key =
                head.callForList("KEYS", "*:s:" + stream.name() + ":*[0-9]").get(0);
        List<String> entry = head.callForList("XRANGE", key, "-", "+");

        assertEquals(id.millis() + "-1", entry.get(0));
        assertEquals("customer-42", entry.get(entry.indexOf("_key") + 1));
        assertEquals("tea", entry.get(entry.indexOf("item") + 1));
    }

    @Test
    void externallyDeletedEntryFailsRange() {
        RecordStream stream = clientA.stream(generateStreamName(), new StreamOptions(1, 1, Format.PLAIN));
        RecordId third = add(stream, "A1", "A2", "A3", "A4").get(2);
        Stream<StreamRecord> range = stream.range();

        RedisServer node = cluster.getServer(stream.locate("A").nodes().get(0));
        String key =
                node.callForList("KEYS", "*:s:" + stream.name() + ":*[0-9]").get(0);
        node.call("XDEL", key, third.millis() + "-" + third.offset());

        assertThrows(RingstreamException.class, range::toList);
        stream.delete();
    }

    @Test
    void deletedStreamIsUnlistedAndItsNameIsReusable() {
        RecordStream stream = createStream(4);
        add(stream, "A1");
        stream.group("billing").create();
        assertTrue(clientB.streams().stream().anyMatch(info -> info.name().equals(stream.name())));

        clientB.stream(stream.name()).delete();

        assertFalse(clientA.streams().stream().anyMatch(info -> info.name().equals(stream.name())));
        add(stream, "A2");
        assertEquals(List.of("A2"), collectNames(stream.range()));
        assertEquals(List.of(), stream.describe().groups());
    }

    @ParameterizedTest
    @EnumSource
    void tailReadsFromStartPositionWithoutCreatingGroup(Format format) throws InterruptedException {
        RecordStream stream = createStream(8, format);
        SequencedRecords.publish(stream, 0, 100);

        try (Tail fromNow = clientB.stream(stream.name()).tail();
                Tail fromBeginning = clientB.stream(stream.name()).tail(Start.BEGINNING)) {
            assertEquals(List.of(), fromNow.poll(10, Duration.ofMillis(50)));
            SequencedRecords.publishInRounds(stream, 100, 400, 50);

            SequencedRecords.assertSequences(100, 400, SequencedRecords.poll(fromNow, 300));
            SequencedRecords.assertSequences(0, 400, SequencedRecords.poll(fromBeginning, 400));
        }
        assertEquals(List.of(), stream.describe().groups());
    }

    @Test
    void tailStartsInsideBatch() {
        RecordStream stream = createStream(1);
        List<RecordId> ids = SequencedRecords.publish(stream, 0, 200);

        try (Tail tail = stream.tail(Start.at(ids.get(150)))) {
            SequencedRecords.assertSequences(150, 200, SequencedRecords.poll(tail, 50));
        }
    }

    @Test
    void unpolledTailCatchesUpOnBacklogLargerThanItsBuffer() {
        RecordStream stream = clientA.stream(generateStreamName(), new StreamOptions(4, 1, Format.PACKED));

        try (Tail tail = stream.tail()) {
            SequencedRecords.publish(stream, 0, 500, 100_000);

            SequencedRecords.assertSequences(0, 500, SequencedRecords.poll(tail, 500));
        }
        stream.delete();
    }

    @Test
    void observerTailWaitsForStreamAndFailsOnDeletionOrClose() {
        String name = generateStreamName();
        Ringstream observer = cluster.connect("observer", Ringstream.Builder::observer);
        Tail tail = observer.stream(name).tail();
        Tail other = observer.stream(generateStreamName()).tail();

        SequencedRecords.publish(clientA.stream(name), 0, 30);
        SequencedRecords.assertSequences(0, 30, SequencedRecords.poll(tail, 30));
        clientA.stream(name).delete();
        assertFails(Reason.NOT_FOUND, () -> tail.poll(1, Duration.ofMinutes(1)), "was deleted");
        observer.close();
        assertFails(Reason.CLOSED, () -> other.poll(1, Duration.ofMinutes(1)));
    }

    private static void assertRangeInBothDirections(List<RecordId> expected, RecordStream stream, Range range) {
        assertEquals(expected, collectIds(stream.range(range)));
        List<RecordId> reversedIds = new ArrayList<>(collectIds(stream.range(range.reversed())));
        Collections.reverse(reversedIds);
        assertEquals(expected, reversedIds);
    }

    private static List<RecordId> collectIds(Stream<StreamRecord> records) {
        return records.map(StreamRecord::id).toList();
    }

    private static List<String> collectNames(Stream<StreamRecord> records) {
        return records.map(record -> record.get("name")).toList();
    }
}
