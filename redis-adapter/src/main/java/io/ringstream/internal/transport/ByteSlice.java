package io.ringstream.internal.transport;

import java.util.Arrays;

/**
 * A range of a byte array. It lets a batch's buffer be written to the socket without an intermediate copy.
 *
 * @param array the backing array, which is not copied
 * @param offset the index of the first byte
 * @param length the number of bytes
 */
@SuppressWarnings("ArrayRecordComponent") // Slices are compared with contentEquals.
public record ByteSlice(byte[] array, int offset, int length) {
    /**
     * Wraps a whole array.
     *
     * @param array the backing array
     * @return the slice
     */
    public static ByteSlice of(byte[] array) {
        return new ByteSlice(array, 0, array.length);
    }

    /** {@return the backing array if the slice covers all of it, or else a copy of the range} */
    public byte[] toBytes() {
        return length == array.length ? array : Arrays.copyOfRange(array, offset, offset + length);
    }

    /**
     * Compares the bytes of two slices.
     *
     * @param other the other slice
     * @return true if both ranges have the same bytes
     */
    public boolean contentEquals(ByteSlice other) {
        return Arrays.equals(array, offset, offset + length, other.array, other.offset, other.offset + other.length);
    }
}
