package io.ringstream.cli.bench;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * Generates records deterministically from their index. Keys are assigned round-robin. A value is the record's index
 * followed by random bytes that the index selects, so a consumer can verify every byte without the producer's data.
 * Thread-safe.
 */
public final class Workload {
    private static final VarHandle RECORD_INDEX =
            MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
    private static final int OFFSET_COUNT = 1 << 14;

    private final byte[][] keys;
    private final int valueBytes;
    private final String[] fieldNames;
    private final byte[] randomBytes;

    /**
     * Creates a workload.
     *
     * @param keyCount the number of distinct keys, at least 1
     * @param valueBytes the size of each field's value, at least 4
     * @param fieldCount the number of fields per record, at least 1
     * @throws IllegalArgumentException if an argument is below its minimum
     */
    public Workload(int keyCount, int valueBytes, int fieldCount) {
        if (keyCount < 1 || valueBytes < Integer.BYTES || fieldCount < 1) {
            throw new IllegalArgumentException(
                    "keyCount and fieldCount must be at least 1 and valueBytes at least 4, but are %d, %d and %d"
                            .formatted(keyCount, fieldCount, valueBytes));
        }
        this.keys = new byte[keyCount][];
        Arrays.setAll(this.keys, keyIndex -> ("key-" + keyIndex).getBytes(US_ASCII));
        this.valueBytes = valueBytes;
        this.fieldNames = IntStream.range(0, fieldCount)
                .mapToObj(fieldIndex -> "v" + fieldIndex)
                .toArray(String[]::new);
        this.randomBytes = new byte[OFFSET_COUNT + valueBytes];
        new Random(1).nextBytes(randomBytes);
    }

    /** {@return the standard workload, with 100,000 keys and one field of 100 bytes} */
    public static Workload standard() {
        return new Workload(100_000, 100, 1);
    }

    /** {@return the number of distinct keys} */
    public int getKeyCount() {
        return keys.length;
    }

    /** {@return the number of fields per record} */
    public int getFieldCount() {
        return fieldNames.length;
    }

    /**
     * {@return the name of a field}
     *
     * @param fieldIndex the field's zero-based index
     */
    public String getFieldName(int fieldIndex) {
        return fieldNames[fieldIndex];
    }

    /**
     * {@return the index of a record's key}
     *
     * @param recordIndex the record's index
     */
    public int getKeyIndex(int recordIndex) {
        return recordIndex % keys.length;
    }

    /**
     * {@return a record's key, as a shared array that must not be modified}
     *
     * @param recordIndex the record's index
     */
    public byte[] getKey(int recordIndex) {
        return keys[getKeyIndex(recordIndex)];
    }

    /**
     * {@return a new array with the value of each of a record's fields}
     *
     * @param recordIndex the record's index
     */
    public byte[] createValue(int recordIndex) {
        int offset = recordIndex % OFFSET_COUNT;
        byte[] value = Arrays.copyOfRange(randomBytes, offset, offset + valueBytes);
        RECORD_INDEX.set(value, 0, recordIndex);
        return value;
    }

    /**
     * {@return the index of the record that has this value, or -1 if there is none}
     *
     * @param value a field's value
     */
    public int parseRecordIndex(byte[] value) {
        int recordIndex = value.length == valueBytes ? (int) RECORD_INDEX.get(value, 0) : -1;
        if (recordIndex < 0) {
            return -1;
        }
        int offset = recordIndex % OFFSET_COUNT;
        return Arrays.equals(value, Integer.BYTES, valueBytes, randomBytes, offset + Integer.BYTES, offset + valueBytes)
                ? recordIndex
                : -1;
    }
}
