package io.ringstream.ring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.dynatrace.hash4j.hashing.Hashing;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KeyHashTest {
    /** The characters at each boundary between UTF-8 encoding lengths, and unpaired surrogates. */
    private static final String BOUNDARY_CHARS =
            "\0\u007f\u0080\u00ff\u0100\u07ff\u0800\ud7ff\ud800\udbff\udc00\udfff\ue000\uffff";

    private static long computeReferenceHash(byte[] bytes) {
        return Hashing.xxh3_64().hashBytesToLong(bytes);
    }

    private static void assertMatchesUtf8Hash(String text) {
        assertEquals(
                computeReferenceHash(text.getBytes(UTF_8)),
                KeyHash.of(text),
                () -> text.chars().boxed().toList().toString());
    }

    @Test
    void byteHashMatchesReferenceForEachShortLength() {
        Random random = new Random(1);
        for (int i = 0; i < 20_000; i++) {
            byte[] key = new byte[i % 40];
            random.nextBytes(key);
            assertEquals(computeReferenceHash(key), KeyHash.of(key));
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 10, 50, 100})
    void stringHashMatchesUtf8Hash(int boundaryPercent) {
        Random random = new Random(boundaryPercent);
        for (int i = 0; i < 10_000; i++) {
            char[] text = new char[random.nextInt(i % 20 == 0 ? 1600 : 24)];
            for (int index = 0; index < text.length; index++) {
                text[index] = random.nextInt(100) < boundaryPercent
                        ? BOUNDARY_CHARS.charAt(random.nextInt(BOUNDARY_CHARS.length()))
                        : (char) random.nextInt(0x80);
            }
            assertMatchesUtf8Hash(new String(text));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"😀", "\ud83d", "\ude00", "\ud83d😀", "注"})
    void multiByteCharacterHashesCorrectlyAtAnyIndex(String character) {
        for (int prefixLength = 0; prefixLength < 1100; prefixLength++) {
            assertMatchesUtf8Hash("x".repeat(prefixLength) + character);
            assertMatchesUtf8Hash("注".repeat(prefixLength) + character + "y");
        }
    }

    @Test
    void stringHashIsThreadSafe() {
        IntStream.range(0, 100_000).parallel().forEach(i -> assertMatchesUtf8Hash(("é" + i).repeat(1 + i % 5)));
    }

    @Test
    void partitionMapsUnsignedHashRangeInOrder() {
        assertEquals(0, KeyHash.partition(0, 7));
        assertEquals(3, KeyHash.partition(Long.MIN_VALUE, 7));
        assertEquals(6, KeyHash.partition(-1, 7));
        assertEquals(Integer.MAX_VALUE - 1, KeyHash.partition(-1, Integer.MAX_VALUE));
        assertThrows(IllegalArgumentException.class, () -> KeyHash.partition(1, 0));
    }
}
