package io.ringstream.ring;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.dynatrace.hash4j.hashing.HashStream64;
import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.charset.CharsetEncoder;
import java.nio.charset.CodingErrorAction;

/**
 * XXH3 of a string's UTF-8 bytes, with no allocation after a thread's first call. The JDK's encoder handles any string,
 * but its setup takes longer than hashing a short key, so strings of up to {@code MAX_SHORT_CHARS} have fast paths.
 */
final class Utf8Xxh3 {
    private static final int MAX_SHORT_CHARS = 16;
    private static final int CHUNK_CHARS = 512;
    private static final long NOT_ASCII = -1;
    private static final VarHandle SHORT_VIEW =
            MethodHandles.byteArrayViewVarHandle(short[].class, ByteOrder.BIG_ENDIAN);
    private static final Hasher64 XXH3 = Hashing.xxh3_64();
    private static final ThreadLocal<Utf8Xxh3> THREAD_INSTANCE = ThreadLocal.withInitial(Utf8Xxh3::new);

    private final char[] chars = new char[CHUNK_CHARS];
    private final byte[] bytes = new byte[3 * CHUNK_CHARS];
    private final CharBuffer input = CharBuffer.wrap(chars);
    private final ByteBuffer output = ByteBuffer.wrap(bytes);
    private final CharsetEncoder encoder = UTF_8.newEncoder().onMalformedInput(CodingErrorAction.REPLACE);
    private final HashStream64 stream = XXH3.hashStream();

    private Utf8Xxh3() {}

    static long hashString(String text) {
        int length = text.length();
        if (length > MAX_SHORT_CHARS) {
            return THREAD_INSTANCE.get().hashWithEncoder(text);
        }
        // Non-ASCII text usually starts with a non-ASCII character, so that one is tested first.
        if (length > 8 && text.charAt(0) < 0x80) {
            long first = packAsciiWord(text, 0, 4);
            long last = first == NOT_ASCII ? NOT_ASCII : packAsciiWord(text, length - 8, length - 4);
            if (last != NOT_ASCII) {
                return ShortInputXxh3.hash9To16Bytes(first, last, length);
            }
        } else if (length >= 4 && length <= 8) {
            long ends = packAsciiWord(text, length - 4, 0);
            if (ends != NOT_ASCII) {
                return ShortInputXxh3.hash4To8Bytes(ends, length);
            }
        }
        return THREAD_INSTANCE.get().hashShortString(text);
    }

    /**
     * Packs the four characters from index {@code lowStart} and the four from {@code highStart} into little-endian
     * bytes, or returns {@code NOT_ASCII}. The characters are read into 16-bit lanes, so that one mask tests all of
     * them.
     */
    private static long packAsciiWord(String text, int lowStart, int highStart) {
        long even = packAlternateChars(text, lowStart, highStart);
        long odd = packAlternateChars(text, lowStart + 1, highStart + 1);
        return ((even | odd) & 0xFF80_FF80_FF80_FF80L) == 0 ? even | odd << 8 : NOT_ASCII;
    }

    private static long packAlternateChars(String text, int lowStart, int highStart) {
        return text.charAt(lowStart)
                | (long) text.charAt(lowStart + 2) << 16
                | (long) text.charAt(highStart) << 32
                | (long) text.charAt(highStart + 2) << 48;
    }

    private long hashShortString(String text) {
        int byteCount = 0;
        for (int i = 0; i < text.length(); i++) {
            char character = text.charAt(i);
            if (character < 0x80) {
                bytes[byteCount++] = (byte) character;
            } else if (character < 0x800) {
                SHORT_VIEW.set(bytes, byteCount, (short) (0xC080 | (character << 2 & 0x1F00) | (character & 0x3F)));
                byteCount += 2;
            } else if (Character.isSurrogate(character)) {
                return hashWithEncoder(text);
            } else {
                bytes[byteCount++] = (byte) (0xE0 | character >> 12);
                bytes[byteCount++] = (byte) (0x80 | (character >> 6 & 0x3F));
                bytes[byteCount++] = (byte) (0x80 | (character & 0x3F));
            }
        }
        return KeyHash.of(bytes, byteCount);
    }

    private long hashWithEncoder(String text) {
        int length = text.length();
        if (length <= CHUNK_CHARS) {
            return KeyHash.of(bytes, encodeChunk(text, 0, length));
        }
        stream.reset();
        for (int start = 0; start < length; ) {
            int end = start + Math.min(CHUNK_CHARS, length - start);
            if (end < length && Character.isHighSurrogate(text.charAt(end - 1))) {
                end--;
            }
            stream.putBytes(bytes, 0, encodeChunk(text, start, end));
            start = end;
        }
        return stream.getAsLong();
    }

    /**
     * Encodes the characters from {@code start} to {@code end} (exclusive) into {@code bytes}, and returns the byte
     * count.
     */
    private int encodeChunk(String text, int start, int end) {
        text.getChars(start, end, chars, 0);
        encoder.reset().encode(input.clear().limit(end - start), output.clear(), true);
        return output.position();
    }
}
