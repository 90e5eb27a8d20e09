package io.ringstream.cli.bench;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.cli.console.CommandException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RecordVerifierTest {
    private final Workload workload = new Workload(3, 20, 1);

    @Test
    void acceptsAnyOrderAcrossKeys() {
        var random = new Random(7);
        for (int trial = 0; trial < 200; trial++) {
            var randomWorkload = new Workload(1 + random.nextInt(20), 4 + random.nextInt(50), 1);
            int recordCount = 1 + random.nextInt(100);
            int[] keyRanks = random.ints(randomWorkload.getKeyCount()).toArray();
            var verifier = new RecordVerifier(randomWorkload, recordCount);
            IntStream.range(0, recordCount)
                    .boxed()
                    .sorted(Comparator.comparingInt(recordIndex -> keyRanks[randomWorkload.getKeyIndex(recordIndex)]))
                    .forEach(recordIndex -> verifier.verifyRecord(randomWorkload.createValue(recordIndex)));
            assertDoesNotThrow(() -> verifier.awaitCompletion(Duration.ZERO));
        }
    }

    @Test
    void rejectsDuplicateAfterLastRecord() {
        assertVerificationFails("record 4 was delivered twice", 0, 1, 2, 3, 4, 5, 4);
    }

    @Test
    void rejectsReorderingWithinKey() {
        assertVerificationFails("record 3 was delivered before record 0", 3, 0, 1, 2, 4, 5);
    }

    @Test
    void rejectsMissingRecord() {
        assertVerificationFails("only 5 of 6 records were delivered", 0, 1, 2, 3, 5);
    }

    @Test
    void rejectsRecordBeyondExpectedCount() {
        assertVerificationFails("never written", 0, 1, 2, 3, 4, 5, 6);
    }

    @Test
    void rejectsCorruptedOrTruncatedValue() {
        byte[] value = workload.createValue(5);
        var verifier = new RecordVerifier(workload, 6);
        assertEquals(5, verifier.verifyValue(value));
        for (int byteIndex = 0; byteIndex < value.length; byteIndex++) {
            byte[] corrupted = value.clone();
            corrupted[byteIndex] ^= 1;
            assertEquals(-1, verifier.verifyValue(corrupted));
            assertEquals(-1, verifier.verifyValue(Arrays.copyOf(value, byteIndex)));
        }
        assertEquals(-1, verifier.verifyValue(null));
    }

    private void assertVerificationFails(String expectedMessage, int... deliveredIndexes) {
        var verifier = new RecordVerifier(workload, 6);
        Arrays.stream(deliveredIndexes)
                .forEach(recordIndex -> verifier.verifyRecord(workload.createValue(recordIndex)));
        String message = assertThrows(CommandException.class, () -> verifier.awaitCompletion(Duration.ZERO))
                .getMessage();
        assertTrue(message.contains(expectedMessage), message);
    }
}
