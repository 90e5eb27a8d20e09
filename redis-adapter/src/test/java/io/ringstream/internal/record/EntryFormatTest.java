package io.ringstream.internal.record;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.PublishException;
import io.ringstream.RecordId;
import io.ringstream.StreamOptions;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.transport.ByteSlice;
import io.ringstream.internal.transport.StreamEntry;
import io.ringstream.proto.Storage;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class EntryFormatTest {
    private static final int SEED_COUNT = 300;
    private static final List<String> NAMES =
            List.of("", "a", "b", "_key", "_nokey", "_batch", "_trace", "naïve", "🌊");
    /** Sizes on both sides of each boundary at which a varint length grows. */
    private static final int[] SIZES = {0, 0, 1, 5, 127, 128, 16_383, 16_384};

    @ParameterizedTest
    @EnumSource
    void recordsRoundTrip(StreamOptions.Format formatOption) {
        EntryFormat format = EntryFormat.of(StreamOptions.defaults().withFormat(formatOption));
        for (int seed = 0; seed < SEED_COUNT; seed++) {
            List<ProducerRecord> records = createRandomRecords(new Random(seed));
            List<List<ByteSlice>> entries = format.encodeEntries(writeBatch(records, -seed, seed));
            List<StoredRecord> actual = new ArrayList<>();
            for (int i = 0; i < entries.size(); i++) {
                int remainingCount = entries.size() - 1 - i;
                var entry = new StreamEntry(
                        new Position(7, 100L + records.size() - remainingCount),
                        entries.get(i).stream().map(ByteSlice::toBytes).toList());
                assertEquals(
                        remainingCount == 0 ? new BatchHeader(-seed, seed, records.size()) : null,
                        format.readHeader(entry));
                var reader = new BatchReader(format.decodeBatch(entry), 3, entry.id());
                while (reader.hasNext()) {
                    actual.add(reader.next());
                }
            }
            assertEquals(records.size(), actual.size());
            for (int i = 0; i < actual.size(); i++) {
                assertEquals(new RecordId(3, 7, 101L + i), actual.get(i).id());
                assertSameRecord(records.get(i), actual.get(i));
                assertSameRecord(records.get(i), actual.get(i).copy());
            }
        }
    }

    @Test
    void bufferOfFullBatchStaysBelow256KiB() {
        for (int seed = 0; seed < SEED_COUNT; seed++) {
            var random = new Random(seed);
            var writer = new BatchWriter(random.nextInt(BatchWriter.MAX_BATCH_BYTES));
            ProducerRecord record = ProducerRecord.of(null, Map.of("v", new byte[random.nextInt(50, 5000)]), 1, 10_000);
            while (writer.getSizeBytes() + record.getSizeBytes() <= BatchWriter.MAX_BATCH_BYTES) {
                writer.add(record);
            }
            assertTrue(writer.finish(1, 1).array().length < 256 << 10, "seed " + seed);
        }
    }

    @Test
    void batchParsesWithTheGeneratedSchema() throws Exception {
        for (int seed = 0; seed < SEED_COUNT; seed++) {
            List<ProducerRecord> records = createRandomRecords(new Random(seed));
            Storage.Batch parsed =
                    Storage.Batch.parseFrom(writeBatch(records, -seed, seed).toBytes());
            assertEquals(-seed, parsed.getProducer());
            assertEquals(seed, parsed.getSequence());
            assertEquals(records.size(), parsed.getCount());
            List<String> names = List.of();
            for (int i = 0; i < records.size(); i++) {
                Storage.Record record = parsed.getRecords(i);
                ProducerRecord expected = records.get(i);
                names = record.getNamesCount() > 0 || record.getValuesCount() == 0 ? record.getNamesList() : names;
                assertEquals(List.of(expected.getFieldNames()), names);
                assertArrayEquals(
                        expected.getKey(), record.hasKey() ? record.getKey().toByteArray() : null);
                assertArrayEquals(
                        expected.getTraceContext(),
                        record.hasTrace() ? record.getTrace().toByteArray() : null);
                assertArrayEquals(
                        expected.getFieldValues(),
                        record.getValuesList().stream()
                                .map(value -> value.toByteArray())
                                .toArray());
            }
        }
    }

    @Test
    void withOriginalIdHidesTrailingFieldsForAnyFieldCount() {
        for (int fieldCount : List.of(2, 5, 6, ProducerRecord.MAX_FIELDS)) {
            Map<String, String> fields = new LinkedHashMap<>();
            IntStream.range(0, fieldCount).forEach(i -> fields.put("f" + i, "v" + i));
            ByteSlice batch = writeBatch(List.of(ProducerRecord.of(null, fields, fieldCount, 1 << 20)), 1, 1);
            StoredRecord stored = new BatchReader(batch.toBytes(), 3, new Position(7, 100)).next();
            fields.forEach((name, value) -> assertEquals(value, stored.get(name)));

            StoredRecord restored = stored.withOriginalId(new RecordId(1, 2, 1L << 40), 1);

            assertEquals(new RecordId(1, 2, 1L << 40), restored.id());
            assertEquals("v" + (fieldCount - 2), restored.get("f" + (fieldCount - 2)));
            assertNull(restored.get("f" + (fieldCount - 1)));
        }
    }

    @Test
    void plainEntryStoresTheRecordFieldsUnencoded() {
        List<ProducerRecord> records = List.of(
                ProducerRecord.of("k1".getBytes(UTF_8), Map.of("item", "tea"), 1, 100),
                ProducerRecord.of(null, Map.of("item", "rice"), 1, 100));

        List<String> entryTexts = PlainFormat.INSTANCE.encodeEntries(writeBatch(records, 255, 9)).stream()
                .map(fieldsAndValues -> String.join(
                        "|",
                        fieldsAndValues.stream()
                                .map(element -> new String(element.toBytes(), UTF_8))
                                .toList()))
                .toList();

        assertEquals(List.of("_key|k1|item|tea", "_batch|ff 9 2|_nokey||item|rice"), entryTexts);
    }

    @Test
    void unpairedSurrogateIsRejectedInNamesAndValues() {
        for (Map<String, String> fields : List.of(Map.of("a", "x\ud83c"), Map.of("\udf0ax", "a"))) {
            var rejection = assertThrows(PublishException.class, () -> ProducerRecord.of(null, fields, 1, 100));
            assertTrue(rejection.getMessage().contains("surrogate"), rejection.getMessage());
        }
    }

    private static void assertSameRecord(ProducerRecord expected, StoredRecord actual) {
        assertEquals(expected.getKey() != null, actual.hasKey());
        assertArrayEquals(expected.getKey() == null ? new byte[0] : expected.getKey(), actual.keyBytes());
        assertArrayEquals(expected.getTraceContext(), actual.getTraceContext());
        assertEquals(
                List.of(expected.getFieldNames()),
                List.copyOf(actual.fieldBytes().keySet()));
        for (int i = 0; i < expected.getFieldNames().length; i++) {
            assertArrayEquals(expected.getFieldValues()[i], actual.getBytes(expected.getFieldNames()[i]));
        }
        assertNull(actual.get("absent"));
        assertFalse(actual.fields().containsKey("absent"));
    }

    private static ByteSlice writeBatch(List<ProducerRecord> records, long producer, long sequence) {
        var writer = new BatchWriter(0);
        records.forEach(writer::add);
        return writer.finish(producer, sequence);
    }

    /** Consecutive records often have the same field names, which a batch stores only once. */
    private static List<ProducerRecord> createRandomRecords(Random random) {
        List<ProducerRecord> records = new ArrayList<>();
        List<String> names = List.of();
        for (int remainingCount = 1 + random.nextInt(8); remainingCount > 0; remainingCount--) {
            if (random.nextBoolean()) {
                names = IntStream.range(0, random.nextInt(random.nextBoolean() ? 4 : 20))
                        .mapToObj(i -> NAMES.get(random.nextInt(NAMES.size())))
                        .toList();
            }
            Map<String, byte[]> fields = new LinkedHashMap<>();
            names.forEach(name -> fields.put(name, createRandomBytes(random, SIZES[random.nextInt(SIZES.length)])));
            byte[] key = random.nextInt(4) == 0 ? null : createRandomBytes(random, random.nextInt(3) * 70);
            records.add(ProducerRecord.of(key, fields, ProducerRecord.MAX_FIELDS, 1 << 20)
                    .withTraceContext(random.nextInt(4) == 0 ? createRandomBytes(random, 20) : null));
        }
        return records;
    }

    private static byte[] createRandomBytes(Random random, int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }
}
