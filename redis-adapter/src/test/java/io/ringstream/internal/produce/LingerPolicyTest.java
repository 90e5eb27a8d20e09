package io.ringstream.internal.produce;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

class LingerPolicyTest {
    private final BufferLimiter bufferLimiter = new BufferLimiter(1000);
    private final LingerPolicy policy = new LingerPolicy(bufferLimiter, 2);

    @Test
    void isActiveFromTheThresholdUntilOneSampleLater() {
        policy.recordAcknowledgement(99, 0);
        assertFalse(policy.isActive(1));
        policy.recordAcknowledgement(1, 1);
        assertTrue(policy.isActive(2 * LingerPolicy.SAMPLE_MILLIS - 1));
        assertFalse(policy.isActive(2 * LingerPolicy.SAMPLE_MILLIS));
    }

    @Test
    void flushAndBufferPressureEndTheLinger() {
        policy.recordAcknowledgement(100, 0);
        assertTrue(bufferLimiter.tryReserve(750, false));
        assertFalse(policy.isActive(1));
        bufferLimiter.release(750);
        assertTrue(policy.isActive(1));
        policy.reset();
        assertFalse(policy.isActive(1));
    }

    @Test
    void batchWaitsUntilItIsHalfFullOrTooOld() {
        assertEquals(4, LingerPolicy.computeDelayMillis(4, 0.25, 100));
        assertEquals(0, LingerPolicy.computeDelayMillis(4, 0.5, 100));
        assertEquals(LingerPolicy.MAX_LINGER_MILLIS - 4, LingerPolicy.computeDelayMillis(4, 0.001, 100));
        assertEquals(2, LingerPolicy.computeDelayMillis(4, 0.001, 6));
    }
}
