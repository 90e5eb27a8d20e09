package io.ringstream.internal.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.transport.ByteSlice;
import io.ringstream.internal.transport.StreamEntry;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Stores each record as one entry. Its fields are, in order: the batch header if it is the batch's last record, the trace
 * context if there is one, the key, and the record's own fields. Everything after the key belongs to the record, so a
 * record's fields may have any name.
 */
enum PlainFormat implements EntryFormat {
    INSTANCE;

    private static final byte[] KEY_FIELD = "_key".getBytes(UTF_8);
    private static final byte[] NO_KEY_FIELD = "_nokey".getBytes(UTF_8);
    private static final byte[] HEADER_FIELD = "_batch".getBytes(UTF_8);
    private static final byte[] TRACE_CONTEXT_FIELD = "_trace".getBytes(UTF_8);
    private static final int MAX_BATCH_RECORDS = 512;

    @Override
    public List<List<ByteSlice>> encodeEntries(ByteSlice batch) {
        BatchHeader header = BatchReader.readHeader(new ProtobufReader(batch.array(), batch.offset()));
        var reader = new BatchReader(
                new ProtobufReader(batch.array(), batch.offset()), 0, new Position(0, header.recordCount()));
        List<List<ByteSlice>> entries = new ArrayList<>(header.recordCount());
        String[] names = {};
        List<ByteSlice> encodedNames = List.of();
        while (reader.hasNext()) {
            StoredRecord record = reader.next();
            if (!Arrays.equals(names, record.getFieldNames())) {
                names = record.getFieldNames();
                encodedNames = Arrays.stream(BatchWriter.encodeNames(names))
                        .map(ByteSlice::of)
                        .toList();
            }
            entries.add(encodeEntry(record, encodedNames, reader.hasNext() ? null : header));
        }
        return entries;
    }

    @Override
    public byte[] decodeBatch(StreamEntry entry) {
        List<byte[]> fieldsAndValues = entry.fieldsAndValues();
        int traceIndex = hasHeader(entry) ? 2 : 0;
        byte[] traceContext = getValueIfNamed(fieldsAndValues, traceIndex, TRACE_CONTEXT_FIELD);
        int keyIndex = traceContext == null ? traceIndex : traceIndex + 2;
        String[] names = new String[(fieldsAndValues.size() - keyIndex) / 2 - 1];
        byte[][] values = new byte[names.length][];
        for (int i = 0; i < names.length; i++) {
            names[i] = new String(fieldsAndValues.get(keyIndex + 2 * i + 2), UTF_8);
            values[i] = fieldsAndValues.get(keyIndex + 2 * i + 3);
        }
        var writer = new BatchWriter(0);
        writer.add(
                new ProducerRecord(getValueIfNamed(fieldsAndValues, keyIndex, KEY_FIELD), names, values, traceContext));
        return writer.finish(0, 0).toBytes();
    }

    @Override
    public int countRecords(StreamEntry entry) {
        return 1;
    }

    @Override
    public @Nullable BatchHeader readHeader(StreamEntry entry) {
        if (!hasHeader(entry)) {
            return null;
        }
        String[] parts = new String(entry.fieldsAndValues().get(1), UTF_8).split(" ", -1);
        return new BatchHeader(
                Long.parseUnsignedLong(parts[0], 16), Long.parseLong(parts[1]), Integer.parseInt(parts[2]));
    }

    @Override
    public int getMaxBatchRecords() {
        return MAX_BATCH_RECORDS;
    }

    @Override
    public int getMaxBatchEntries() {
        return MAX_BATCH_RECORDS;
    }

    private static List<ByteSlice> encodeEntry(
            StoredRecord record, List<ByteSlice> encodedNames, @Nullable BatchHeader header) {
        List<ByteSlice> fieldsAndValues = new ArrayList<>(2 + 2 * encodedNames.size());
        if (header != null) {
            Collections.addAll(fieldsAndValues, ByteSlice.of(HEADER_FIELD), ByteSlice.of(encodeHeader(header)));
        }
        byte[] traceContext = record.getTraceContext();
        if (traceContext != null) {
            Collections.addAll(fieldsAndValues, ByteSlice.of(TRACE_CONTEXT_FIELD), ByteSlice.of(traceContext));
        }
        fieldsAndValues.add(ByteSlice.of(record.hasKey() ? KEY_FIELD : NO_KEY_FIELD));
        record.appendKeyAndFields(fieldsAndValues, encodedNames);
        return fieldsAndValues;
    }

    private static byte[] encodeHeader(BatchHeader header) {
        return (Long.toHexString(header.producerId()) + " " + header.sequence() + " " + header.recordCount())
                .getBytes(UTF_8);
    }

    private static boolean hasHeader(StreamEntry entry) {
        return Arrays.equals(entry.fieldsAndValues().getFirst(), HEADER_FIELD);
    }

    private static byte @Nullable [] getValueIfNamed(List<byte[]> fieldsAndValues, int nameIndex, byte[] expectedName) {
        return Arrays.equals(fieldsAndValues.get(nameIndex), expectedName) ? fieldsAndValues.get(nameIndex + 1) : null;
    }
}
