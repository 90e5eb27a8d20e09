package io.ringstream.internal.lease;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.internal.lease.TakeoverPolicy.Decision;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TakeoverPolicyTest {
    private static final long TICKS_PER_SECOND = 1000 / LeaseTiming.TICK_MILLIS;

    @ParameterizedTest(name = "assigned {0}, changed {1} ms ago, joined {2} ms ago")
    @CsvSource({
        "true, 0, 0, 10, 0",
        "true, 4999, 4999, 10, 0",
        "true, 5000, 5000, 2, 0",
        "false, 0, 1499, 0, 0",
        "false, 0, 1500, 0, 1",
        "false, 60000, 60000, 0, 1"
    })
    void requestsPerSecondDependOnTheAssignmentAndItsAge(
            boolean assigned,
            long millisSinceChange,
            long millisSinceJoin,
            long expectedAcquisitions,
            long expectedScans) {
        var decisions = LongStream.range(0, TICKS_PER_SECOND)
                .mapToObj(tick -> TakeoverPolicy.decide(tick, assigned, millisSinceChange, millisSinceJoin))
                .toList();

        assertEquals(
                expectedAcquisitions,
                decisions.stream().filter(Decision.ACQUIRE::equals).count());
        assertEquals(
                expectedScans, decisions.stream().filter(Decision.SCAN::equals).count());
    }

    @Test
    void noticePeriodIsRestartedShortlyAfterAJoinOrAnOutage() {
        assertTrue(TakeoverPolicy.restartsNoticePeriod(1499, 60_000));
        assertFalse(TakeoverPolicy.restartsNoticePeriod(1500, 60_000));
        assertTrue(TakeoverPolicy.restartsNoticePeriod(60_000, 2000));
        assertFalse(TakeoverPolicy.restartsNoticePeriod(60_000, 2100));
    }

    @Test
    void onlyAnUnassignedPartitionHasATakeoverDelay() {
        assertEquals(0, TakeoverPolicy.getTakeoverDelayMillis(true));
        assertEquals(1500, TakeoverPolicy.getTakeoverDelayMillis(false));
    }
}
