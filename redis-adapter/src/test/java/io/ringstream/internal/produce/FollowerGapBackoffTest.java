package io.ringstream.internal.produce;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class FollowerGapBackoffTest {
    private final FollowerGapBackoff backoff = new FollowerGapBackoff();

    @Test
    void advancingFollowerIsRetriedWithoutDelay() {
        for (int offset = 0; offset <= 100; offset++) {
            backoff.recordGap(offset);
            assertEquals(0, backoff.getDelayMillis());
            backoff.recordGap(offset);
            assertFalse(backoff.isStalled());
        }
    }

    @Test
    void followerIsStalledAfterTheTimeoutAndStaysSoWhileItIsFilled() {
        List<Long> delays = new ArrayList<>();
        for (backoff.recordGap(5); !backoff.isStalled() && delays.size() < 100; backoff.recordGap(5)) {
            delays.add(backoff.getDelayMillis());
        }
        assertEquals(List.of(0L, 1L, 2L, 4L, 8L, 8L, 8L, 8L, 8L, 8L, 8L), delays);
        backoff.recordGap(21);
        assertTrue(backoff.isStalled());
    }
}
