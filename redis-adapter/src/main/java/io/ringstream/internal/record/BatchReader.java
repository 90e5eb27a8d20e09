package io.ringstream.internal.record;

import io.ringstream.internal.metadata.Position;
import java.util.ArrayList;
import java.util.List;

/** Iterates over a packed batch. Its records are views of the batch's bytes, and decode a field only on request. */
public final class BatchReader {
    private static final String[] NO_NAMES = {};

    private final ProtobufReader input;
    private final int recordCount;
    private int readCount;
    private SharedRecordMetadata metadata;

    /**
     * Reads the batch's header.
     *
     * @param batch a packed batch, which must not be modified while its records are in use
     * @param partition the index of the batch's partition
     * @param lastPosition the position of the batch's last record
     * @throws RuntimeException if the header is malformed
     */
    public BatchReader(byte[] batch, int partition, Position lastPosition) {
        this(new ProtobufReader(batch, 0), partition, lastPosition);
    }

    BatchReader(ProtobufReader input, int partition, Position lastPosition) {
        this.input = input;
        this.recordCount = readHeader(input).recordCount();
        this.metadata = new SharedRecordMetadata(
                input.getArray(), NO_NAMES, partition, lastPosition.millis(), lastPosition.offset() - recordCount);
    }

    static BatchHeader readHeader(ProtobufReader input) {
        long producerId = input.readFixed64(ProtobufTags.PRODUCER_ID);
        long sequence = input.readVarint(ProtobufTags.SEQUENCE);
        return new BatchHeader(producerId, sequence, (int) input.readVarint(ProtobufTags.RECORD_COUNT));
    }

    /** {@return true if the batch has an unread record} */
    public boolean hasNext() {
        return readCount < recordCount;
    }

    /**
     * Reads a record. Call it only while {@link #hasNext} is true.
     *
     * @return the next record
     * @throws RuntimeException if the record is malformed
     */
    public StoredRecord next() {
        int length = (int) input.readVarint(ProtobufTags.RECORD);
        int startIndex = input.getIndex();
        int endIndex = startIndex + length;
        input.skipOptionalField(ProtobufTags.KEY, endIndex);
        input.skipOptionalField(ProtobufTags.TRACE_CONTEXT, endIndex);
        // A record that has values but no names uses the names of the previous record.
        if (input.getIndex() == endIndex || input.hasField(ProtobufTags.NAME, endIndex)) {
            readFieldNames(endIndex);
        }
        int valuesIndex = input.getIndex();
        input.seek(endIndex);
        return new StoredRecord(metadata, startIndex, valuesIndex, endIndex, ++readCount);
    }

    private void readFieldNames(int endIndex) {
        List<String> names = new ArrayList<>();
        while (input.hasField(ProtobufTags.NAME, endIndex)) {
            names.add(input.readString(ProtobufTags.NAME));
        }
        metadata = metadata.withFieldNames(names.toArray(NO_NAMES));
    }
}
