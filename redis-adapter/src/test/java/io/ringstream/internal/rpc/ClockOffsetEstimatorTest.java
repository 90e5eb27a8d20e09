package io.ringstream.internal.rpc;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Random;
import java.util.function.LongUnaryOperator;
import org.junit.jupiter.api.Test;

class ClockOffsetEstimatorTest {
    private static final long OFFSET_MICROS = 1_800_000_000_000_000L;

    @Test
    void upperBoundIsAheadByAtMostTheOneWayDelay() {
        for (int seed = 0; seed < 200; seed++) {
            var random = new Random(seed);
            double drift = (random.nextDouble() - 0.5) / 1000;
            LongUnaryOperator nodeClock = now -> OFFSET_MICROS + now + (long) (now * drift);
            var clock = new ClockOffsetEstimator();
            long now = 0;
            for (int call = 0; call < 200; call++) {
                long requestDelay = 1L + random.nextInt(5000);
                long sent = now;
                now += requestDelay + random.nextInt(5000);
                clock.recordRoundTrip(sent, nodeClock.applyAsLong(sent + requestDelay), now);
                now += random.nextInt(190_000);

                assertTrue(clock.isFresh(now));
                assertTrue(clock.estimateLatestMillis(now) >= (nodeClock.applyAsLong(now) - 2) / 1000, "seed " + seed);
                assertTrue(
                        clock.estimateLatestMillis(now) <= (nodeClock.applyAsLong(now) + requestDelay + 200) / 1000,
                        "seed " + seed);
            }
        }
    }

    @Test
    void lowerBoundIsNeverAheadAtAnyClockPhase() {
        for (int seed = 0; seed < 200; seed++) {
            var random = new Random(seed);
            double drift = (random.nextDouble() - 0.5) / 1000;
            long phase = random.nextInt(1000);
            LongUnaryOperator nodeClock = now -> OFFSET_MICROS + phase + now + (long) (now * drift);
            var clock = new ClockOffsetEstimator();
            long now = 0;
            for (int call = 0; call < 200; call++) {
                long read = nodeClock.applyAsLong(now);
                long replyDelay = random.nextInt(300);
                now += replyDelay;
                clock.recordReply(random.nextBoolean() ? read : read / 1000 * 1000, now);
                long age = random.nextInt(random.nextBoolean() ? 3000 : 100_000_000);
                now += age;

                long earliest = clock.estimateEarliestMillis(now);
                assertTrue(earliest <= nodeClock.applyAsLong(now) / 1000, "seed " + seed);
                assertTrue(
                        earliest >= (nodeClock.applyAsLong(now) - replyDelay - age / 1000) / 1000 - 2, "seed " + seed);
            }
        }
    }

    @Test
    void clockStepIsDetectedByOneRoundTrip() {
        var clock = new ClockOffsetEstimator();
        clock.recordRoundTrip(0, OFFSET_MICROS, 100);

        clock.recordRoundTrip(1000, OFFSET_MICROS + 5_001_000, 1100);
        assertEquals(OFFSET_MICROS / 1000 + 5001, clock.estimateLatestMillis(1100));

        clock.recordRoundTrip(2000, OFFSET_MICROS + 2000, 2100);
        assertEquals(OFFSET_MICROS / 1000 + 2, clock.estimateLatestMillis(2100));
    }

    @Test
    void estimateIsStaleWithoutRecentRoundTrip() {
        var clock = new ClockOffsetEstimator();
        assertFalse(clock.isFresh(0));
        assertNull(clock.estimateEarliestMillis(0));

        clock.recordRoundTrip(0, OFFSET_MICROS, 100);

        assertFalse(clock.isFresh(1_000_000));
    }
}
