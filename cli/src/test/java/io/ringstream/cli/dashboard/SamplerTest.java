package io.ringstream.cli.dashboard;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class SamplerTest {
    @Test
    void delayGrowsWithSampleDurationWithinBounds() {
        assertEquals(1000, Sampler.computeDelayMillis(20));
        assertEquals(4000, Sampler.computeDelayMillis(1000));
        assertEquals(5000, Sampler.computeDelayMillis(60_000));
    }
}
