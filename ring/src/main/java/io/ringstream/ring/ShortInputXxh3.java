package io.ringstream.ring;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/**
 * XXH3 for inputs of 4 to 32 bytes, where the algorithm reads only little-endian words at both ends of the input. A
 * caller that has those words needs no buffer, and the JIT compiler inlines these methods, unlike hash4j's general one.
 */
final class ShortInputXxh3 {
    private static final VarHandle LONG_VIEW =
            MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private ShortInputXxh3() {}

    /** The upper half of {@code ends} holds the first four bytes, and the lower half the last four. */
    static long hash4To8Bytes(long ends, int length) {
        long hash = ends ^ 0xC73AB174C5ECD5A2L;
        hash = (hash ^ Long.rotateLeft(hash, 49) ^ Long.rotateLeft(hash, 24)) * 0x9FB21C651E98DF25L;
        hash = (hash ^ ((hash >>> 35) + length)) * 0x9FB21C651E98DF25L;
        return hash ^ (hash >>> 28);
    }

    static long hash9To16Bytes(long first, long last, int length) {
        long low = first ^ 0x6782737BEA4239B9L;
        long high = last ^ 0xAF56BC3B0996523AL;

        return applyAvalanche(length + Long.reverseBytes(low) + high + multiplyAndFold(low, high));
    }

    static long hash9To32Bytes(byte[] bytes, int length) {
        long first = readLong(bytes, 0);
        long last = readLong(bytes, length - 8);
        return length <= 16
                ? hash9To16Bytes(first, last, length)
                : applyAvalanche(length * 0x9E3779B185EBCA87L
                        + multiplyAndFold(first ^ 0xBE4BA423396CFEB8L, readLong(bytes, 8) ^ 0x1CAD21F72C81017CL)
                        + multiplyAndFold(
                                readLong(bytes, length - 16) ^ 0xDB979083E96DD4DEL, last ^ 0x1F67B3B7A4A44072L));
    }

    private static long readLong(byte[] bytes, int offset) {
        return (long) LONG_VIEW.get(bytes, offset);
    }

    private static long multiplyAndFold(long left, long right) {
        return (left * right) ^ Math.unsignedMultiplyHigh(left, right);
    }

    private static long applyAvalanche(long sum) {
        long hash = (sum ^ (sum >>> 37)) * 0x165667919E3779F9L;
        return hash ^ (hash >>> 32);
    }
}
