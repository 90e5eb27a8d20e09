package io.ringstream.internal.record;

import io.ringstream.internal.transport.ByteSlice;
import io.ringstream.internal.transport.StreamEntry;
import java.util.List;

/** Stores a batch as one entry, whose only field is the packed batch. */
enum PackedFormat implements EntryFormat {
    INSTANCE;

    private static final ByteSlice BATCH_FIELD = ByteSlice.of(new byte[] {'b'});
    private static final int MAX_BATCH_RECORDS = 8192;

    @Override
    public List<List<ByteSlice>> encodeEntries(ByteSlice batch) {
        return List.of(List.of(BATCH_FIELD, batch));
    }

    @Override
    public byte[] decodeBatch(StreamEntry entry) {
        return entry.fieldsAndValues().get(1);
    }

    @Override
    public int countRecords(StreamEntry entry) {
        return readHeader(entry).recordCount();
    }

    @Override
    public BatchHeader readHeader(StreamEntry entry) {
        return BatchReader.readHeader(new ProtobufReader(decodeBatch(entry), 0));
    }

    @Override
    public int getMaxBatchRecords() {
        return MAX_BATCH_RECORDS;
    }

    @Override
    public int getMaxBatchEntries() {
        return 1;
    }
}
