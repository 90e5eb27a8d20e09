package io.ringstream.internal.lease;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.BitSet;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ExpiredLeaseScannerTest {
    private long tick;

    @Test
    void everyCandidateIsProbedAndNoScanExceedsTheLimit() {
        var random = new Random(1);
        for (int run = 0; run < 200; run++) {
            int maxProbes = random.nextInt(1, 50);
            int candidateCount = random.nextInt(1, 500);
            var scanner = new ExpiredLeaseScanner(maxProbes);
            runScan(scanner, candidateCount);
            var probed = new BitSet();
            for (int scan = 0; scan < Math.ceilDiv(candidateCount, maxProbes); scan++) {
                BitSet selected = runScan(scanner, candidateCount);
                assertTrue(selected.cardinality() <= maxProbes);
                probed.or(selected);
            }
            assertEquals(candidateCount, probed.cardinality());
        }
    }

    @Test
    void expiredLeaseStartsFiveFullScans() {
        var scanner = new ExpiredLeaseScanner(10);
        runScan(scanner, 100);

        scanner.onExpiredLeaseFound();

        for (int scan = 0; scan < 5; scan++) {
            assertEquals(100, runScan(scanner, 100).cardinality());
        }
        assertEquals(10, runScan(scanner, 100).cardinality());
    }

    private BitSet runScan(ExpiredLeaseScanner scanner, int candidateCount) {
        tick++;
        var selected = new BitSet();
        for (int candidate = 0; candidate < candidateCount; candidate++) {
            selected.set(candidate, scanner.selectNextCandidate(tick));
        }
        return selected;
    }
}
