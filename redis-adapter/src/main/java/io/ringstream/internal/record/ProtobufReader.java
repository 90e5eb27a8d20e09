package io.ringstream.internal.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.internal.transport.ByteSlice;
import java.util.Arrays;

/**
 * Reads protobuf fields in the order in which {@link BatchWriter} writes them. Unlike a generated parser it skips no unknown
 * field, so a field that is added to {@code Batch} or {@code Record} can make a batch unreadable for this build.
 */
final class ProtobufReader {
    private final byte[] array;
    private int index;

    ProtobufReader(byte[] array, int index) {
        this.array = array;
        this.index = index;
    }

    byte[] getArray() {
        return array;
    }

    int getIndex() {
        return index;
    }

    void seek(int newIndex) {
        index = newIndex;
    }

    /** True if a field with this tag is next, and starts before {@code endIndex}. */
    boolean hasField(byte tag, int endIndex) {
        return index < endIndex && array[index] == tag;
    }

    /** Reads a tag and the varint after it, which for a length-delimited field is the length. */
    long readVarint(byte tag) {
        readTag(tag);
        long value = 0;
        for (int shift = 0; ; shift += 7) {
            byte next = array[index++];
            value |= (long) (next & 0x7f) << shift;
            if (next >= 0) {
                return value;
            }
        }
    }

    long readFixed64(byte tag) {
        readTag(tag);
        long value = 0;
        for (int shift = 0; shift < Long.SIZE; shift += Byte.SIZE) {
            value |= (array[index++] & 0xffL) << shift;
        }
        return value;
    }

    /** Skips a length-delimited field, and returns the length of its value. */
    int skipField(byte tag) {
        int length = (int) readVarint(tag);
        index += length;
        return length;
    }

    void skipOptionalField(byte tag, int endIndex) {
        if (hasField(tag, endIndex)) {
            skipField(tag);
        }
    }

    byte[] readBytes(byte tag) {
        int length = skipField(tag);
        return Arrays.copyOfRange(array, index - length, index);
    }

    ByteSlice readSlice(byte tag) {
        int length = skipField(tag);
        return new ByteSlice(array, index - length, length);
    }

    String readString(byte tag) {
        int length = skipField(tag);
        return new String(array, index - length, length, UTF_8);
    }

    private void readTag(byte expectedTag) {
        if (array[index++] != expectedTag) {
            throw createTagError(expectedTag);
        }
    }

    private IllegalArgumentException createTagError(byte expectedTag) {
        return new IllegalArgumentException(
                "not a Ringstream batch: expected protobuf tag " + expectedTag + " at index " + (index - 1));
    }
}
