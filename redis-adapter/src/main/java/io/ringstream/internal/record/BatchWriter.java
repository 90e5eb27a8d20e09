package io.ringstream.internal.record;

import static com.google.protobuf.CodedOutputStream.computeUInt32SizeNoTag;
import static com.google.protobuf.CodedOutputStream.computeUInt64SizeNoTag;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.internal.transport.ByteSlice;
import java.util.Arrays;

/** Writes a packed batch record by record. Every publish passes through it, so it allocates no protobuf message objects. */
public final class BatchWriter {
    /** A batch is full at this size. Only a batch of one large record exceeds it. */
    public static final int MAX_BATCH_BYTES = 255 << 10;

    /** Doubling stops here: four such arrays fit in G1's smallest region, and one of twice the size would take all of it. */
    private static final int MAX_DOUBLED_CAPACITY = (256 << 10) - 64;

    /** The space at the start of {@code buffer} for the header, which {@link #finish} writes last. */
    private static final int MAX_HEADER_BYTES = 32;

    private static final String[] NO_NAMES = {};
    private static final byte[][] NO_ENCODED_NAMES = {};

    private byte[] buffer;
    private int writeIndex = MAX_HEADER_BYTES;
    private int recordCount;
    private String[] previousNames = NO_NAMES;

    /**
     * Creates a writer with a new buffer, which grows when needed.
     *
     * @param expectedBytes the initial capacity for records
     */
    public BatchWriter(int expectedBytes) {
        this(new byte[MAX_HEADER_BYTES + expectedBytes]);
    }

    /**
     * Creates a writer that overwrites an existing buffer.
     *
     * @param recycledBuffer the array of a finished batch that is no longer in use
     */
    public BatchWriter(byte[] recycledBuffer) {
        buffer = recycledBuffer;
    }

    /**
     * Appends a record. Its field names are omitted if they equal those of the previous record.
     *
     * @param record the record, whose bytes are copied
     */
    public void add(ProducerRecord record) {
        String[] names = record.getFieldNames();
        byte[][] encodedNames = Arrays.equals(previousNames, names) ? NO_ENCODED_NAMES : encodeNames(names);
        previousNames = names;
        byte[] key = record.getKey();
        byte[] traceContext = record.getTraceContext();
        byte[][] values = record.getFieldValues();
        int length = (key == null ? 0 : computeFieldSize(key))
                + (traceContext == null ? 0 : computeFieldSize(traceContext))
                + computeRepeatedFieldSize(encodedNames)
                + computeRepeatedFieldSize(values);
        int requiredCapacity = writeIndex + 1 + computeUInt32SizeNoTag(length) + length;
        if (requiredCapacity > buffer.length) {
            buffer = Arrays.copyOf(
                    buffer, Math.max(requiredCapacity, Math.min(2 * buffer.length, MAX_DOUBLED_CAPACITY)));
        }
        writeVarint(ProtobufTags.RECORD, length);
        if (key != null) {
            writeBytes(ProtobufTags.KEY, key);
        }
        if (traceContext != null) {
            writeBytes(ProtobufTags.TRACE_CONTEXT, traceContext);
        }
        for (byte[] name : encodedNames) {
            writeBytes(ProtobufTags.NAME, name);
        }
        for (byte[] value : values) {
            writeBytes(ProtobufTags.VALUE, value);
        }
        recordCount++;
    }

    /** {@return the number of records added so far} */
    public int getRecordCount() {
        return recordCount;
    }

    /** {@return the encoded size of those records, without the header} */
    public int getSizeBytes() {
        return writeIndex - MAX_HEADER_BYTES;
    }

    /**
     * Writes the header in front of the records. All of its fields are written, even zeros, so that it can be read alone.
     *
     * @param producerId the id of the producer
     * @param sequence the batch's sequence number
     * @return the packed batch, as a view of the writer's buffer
     */
    public ByteSlice finish(long producerId, long sequence) {
        int endIndex = writeIndex;
        int headerBytes =
                (1 + Long.BYTES) + (1 + computeUInt64SizeNoTag(sequence)) + (1 + computeUInt32SizeNoTag(recordCount));
        int startIndex = MAX_HEADER_BYTES - headerBytes;
        writeIndex = startIndex;
        writeFixed64(ProtobufTags.PRODUCER_ID, producerId);
        writeVarint(ProtobufTags.SEQUENCE, sequence);
        writeVarint(ProtobufTags.RECORD_COUNT, recordCount);
        writeIndex = endIndex;
        return new ByteSlice(buffer, startIndex, endIndex - startIndex);
    }

    static byte[][] encodeNames(String[] names) {
        byte[][] encoded = new byte[names.length][];
        Arrays.setAll(encoded, i -> names[i].getBytes(UTF_8));
        return encoded;
    }

    private static int computeRepeatedFieldSize(byte[][] values) {
        int size = 0;
        for (byte[] value : values) {
            size += computeFieldSize(value);
        }
        return size;
    }

    private static int computeFieldSize(byte[] value) {
        return 1 + computeUInt32SizeNoTag(value.length) + value.length;
    }

    private void writeBytes(byte tag, byte[] value) {
        writeVarint(tag, value.length);
        System.arraycopy(value, 0, buffer, writeIndex, value.length);
        writeIndex += value.length;
    }

    private void writeFixed64(byte tag, long value) {
        buffer[writeIndex++] = tag;
        for (int shift = 0; shift < Long.SIZE; shift += Byte.SIZE) {
            buffer[writeIndex++] = (byte) (value >>> shift);
        }
    }

    private void writeVarint(byte tag, long value) {
        buffer[writeIndex++] = tag;
        long remainingBits = value;
        while (remainingBits >= 0x80) {
            buffer[writeIndex++] = (byte) (remainingBits | 0x80);
            remainingBits >>>= 7;
        }
        buffer[writeIndex++] = (byte) remainingBits;
    }
}
