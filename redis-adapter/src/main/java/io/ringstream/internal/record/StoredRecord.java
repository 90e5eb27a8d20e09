package io.ringstream.internal.record;

import io.ringstream.RecordId;
import io.ringstream.StreamRecord;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.transport.ByteSlice;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A read-only view of one record in the bytes of its batch. Thread-safe. */
public class StoredRecord implements StreamRecord {
    /** Up to this many fields, a linear search is faster than an index. */
    private static final int MAX_LINEAR_SEARCH_FIELDS = 4;

    private final SharedRecordMetadata metadata;

    // Indexes into metadata.array: the record's start, its first value, and its exclusive end.
    private final int startIndex;
    private final int valuesIndex;
    private final int endIndex;

    private final int offsetDelta;

    /** The start of each value in {@code metadata.array}. Built on first use, for a record with many fields. */
    private volatile int @Nullable [] valueIndexes;

    StoredRecord(SharedRecordMetadata metadata, int startIndex, int valuesIndex, int endIndex, int offsetDelta) {
        this.metadata = metadata;
        this.startIndex = startIndex;
        this.valuesIndex = valuesIndex;
        this.endIndex = endIndex;
        this.offsetDelta = offsetDelta;
    }

    /**
     * Creates another view of the same bytes.
     *
     * @param source the record
     */
    protected StoredRecord(StoredRecord source) {
        this(source.metadata, source.startIndex, source.valuesIndex, source.endIndex, source.offsetDelta);
    }

    /** {@return the time in the record's id} */
    public long getTimestampMillis() {
        return metadata.timestampMillis;
    }

    /** {@return the offset in the record's id} */
    public long getOffset() {
        return metadata.baseOffset + offsetDelta;
    }

    /** {@return the record's time and offset} */
    public Position getPosition() {
        return new Position(metadata.timestampMillis, getOffset());
    }

    /** {@return the record's encoded size} */
    public int getSizeBytes() {
        return endIndex - startIndex;
    }

    /** {@return the producer's trace context, or null if it sent none} */
    public byte @Nullable [] getTraceContext() {
        ProtobufReader input = createReader(startIndex);
        input.skipOptionalField(ProtobufTags.KEY, endIndex);
        return input.hasField(ProtobufTags.TRACE_CONTEXT, endIndex)
                ? input.readBytes(ProtobufTags.TRACE_CONTEXT)
                : null;
    }

    /** {@return a copy that does not retain the rest of the batch} */
    public StoredRecord copy() {
        byte[] bytes = Arrays.copyOfRange(metadata.array, startIndex, endIndex);
        var ownMetadata = new SharedRecordMetadata(
                bytes, metadata.fieldNames, metadata.partition, metadata.timestampMillis, getOffset());
        return new StoredRecord(ownMetadata, 0, valuesIndex - startIndex, bytes.length, 0);
    }

    /**
     * Presents a dead-letter record as the record that failed.
     *
     * @param id the id of the original record
     * @param hiddenFieldCount the number of trailing fields to omit
     * @return a view of the same bytes
     */
    public StoredRecord withOriginalId(RecordId id, int hiddenFieldCount) {
        String[] visibleNames = Arrays.copyOf(metadata.fieldNames, metadata.fieldNames.length - hiddenFieldCount);
        var ownMetadata =
                new SharedRecordMetadata(metadata.array, visibleNames, id.partition(), id.millis(), id.offset());
        return new StoredRecord(ownMetadata, startIndex, valuesIndex, endIndex, 0);
    }

    @Override
    public RecordId id() {
        return new RecordId(metadata.partition, metadata.timestampMillis, getOffset());
    }

    @Override
    public boolean hasKey() {
        return startIndex < endIndex && metadata.array[startIndex] == ProtobufTags.KEY;
    }

    @Override
    public String key() {
        return hasKey() ? createReader(startIndex).readString(ProtobufTags.KEY) : "";
    }

    @Override
    public byte[] keyBytes() {
        return hasKey() ? createReader(startIndex).readBytes(ProtobufTags.KEY) : new byte[0];
    }

    @Override
    public @Nullable String get(String name) {
        int index = findValueIndex(name);
        return index < 0 ? null : createReader(index).readString(ProtobufTags.VALUE);
    }

    @Override
    public byte @Nullable [] getBytes(String name) {
        int index = findValueIndex(name);
        return index < 0 ? null : createReader(index).readBytes(ProtobufTags.VALUE);
    }

    @Override
    public Map<String, String> fields() {
        return decodeFields(input -> input.readString(ProtobufTags.VALUE));
    }

    @Override
    public Map<String, byte[]> fieldBytes() {
        return decodeFields(input -> input.readBytes(ProtobufTags.VALUE));
    }

    /** Omits the key and the values, because the result may be logged. */
    @Override
    public String toString() {
        return "record " + id();
    }

    String[] getFieldNames() {
        return metadata.fieldNames;
    }

    /** Appends the key, which is empty if there is none, and then each of {@code encodedNames} with its value. */
    void appendKeyAndFields(List<ByteSlice> output, List<ByteSlice> encodedNames) {
        output.add(
                hasKey()
                        ? createReader(startIndex).readSlice(ProtobufTags.KEY)
                        : new ByteSlice(metadata.array, startIndex, 0));
        ProtobufReader input = createReader(valuesIndex);
        for (ByteSlice name : encodedNames) {
            output.add(name);
            output.add(input.readSlice(ProtobufTags.VALUE));
        }
    }

    private ProtobufReader createReader(int index) {
        return new ProtobufReader(metadata.array, index);
    }

    /** Returns the start of a field's value in {@code metadata.array}, or -1 if the record has no such field. */
    private int findValueIndex(String name) {
        if (metadata.fieldNames.length > MAX_LINEAR_SEARCH_FIELDS) {
            int fieldIndex = metadata.findFieldIndex(name);
            return fieldIndex < 0 ? -1 : getValueIndexes()[fieldIndex];
        }
        ProtobufReader input = createReader(valuesIndex);
        for (String fieldName : metadata.fieldNames) {
            if (fieldName.equals(name)) {
                return input.getIndex();
            }
            input.skipField(ProtobufTags.VALUE);
        }
        return -1;
    }

    private int[] getValueIndexes() {
        int[] indexes = valueIndexes;
        if (indexes == null) {
            indexes = new int[metadata.fieldNames.length];
            ProtobufReader input = createReader(valuesIndex);
            for (int i = 0; i < indexes.length; i++) {
                indexes[i] = input.getIndex();
                input.skipField(ProtobufTags.VALUE);
            }
            valueIndexes = indexes;
        }
        return indexes;
    }

    private <V> Map<String, V> decodeFields(Function<ProtobufReader, V> valueDecoder) {
        ProtobufReader input = createReader(valuesIndex);
        Map<String, V> fields = new LinkedHashMap<>();
        for (String name : metadata.fieldNames) {
            fields.put(name, valueDecoder.apply(input));
        }
        return Collections.unmodifiableMap(fields);
    }
}
