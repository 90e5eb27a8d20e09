package io.ringstream.internal.dispatch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.StreamOptions;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.record.BatchReader;
import io.ringstream.internal.record.BatchWriter;
import io.ringstream.internal.record.EntryFormat;
import io.ringstream.internal.record.ProducerRecord;
import io.ringstream.internal.record.StoredRecord;
import io.ringstream.internal.transport.ByteSlice;
import io.ringstream.internal.transport.StreamEntry;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Builds packed entries and records without fields. A null key stands for a record without a key. */
final class TestEntries {
    static final EntryFormat FORMAT = EntryFormat.of(StreamOptions.defaults());

    private TestEntries() {}

    static StreamEntry createEntry(Position lastPosition, List<String> keys) {
        var writer = new BatchWriter(0);
        keys.forEach(key -> writer.add(ProducerRecord.of(key == null ? null : key.getBytes(UTF_8), Map.of(), 0, 100)));
        return new StreamEntry(
                lastPosition,
                FORMAT.encodeEntries(writer.finish(1, 1)).getFirst().stream()
                        .map(ByteSlice::toBytes)
                        .toList());
    }

    /** Adds one entry with the timestamp 1 after the partition's fetch position, and marks the partition as caught up. */
    static void appendEntry(PartitionDispatcher partition, List<String> keys) {
        Position after = partition.getFetchPosition();
        var lastPosition = new Position(1, after.offset() + keys.size());
        assertTrue(partition.addEntries(after, List.of(createEntry(lastPosition, keys)), lastPosition, true));
    }

    static List<String> createDistinctKeys(int keyCount) {
        return IntStream.range(0, keyCount).mapToObj(index -> "key-" + index).toList();
    }

    /** The record has the timestamp 1, and belongs to no partition queue. */
    static InFlightRecord createRecord(long offset, String key) {
        StreamEntry entry = createEntry(new Position(1, offset), Collections.singletonList(key));
        StoredRecord stored = new BatchReader(FORMAT.decodeBatch(entry), 0, entry.id()).next();
        return new InFlightRecord(null, 1, offset, stored);
    }
}
