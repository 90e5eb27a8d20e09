package io.ringstream.cli.dashboard;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import io.ringstream.StreamActivity;
import org.junit.jupiter.api.Test;

class RateCalculatorTest {
    private final SampleBuilder cluster = new SampleBuilder(3).stream("orders");
    private final Sample current = cluster.build(4);
    private final StreamActivity stream = current.streams().getFirst();

    @Test
    void dividesNewRecordsByElapsedTime() {
        assertEquals(10.0, new RateCalculator(cluster.build(2), current).computeRate(stream, 0));
    }

    @Test
    void rateIsUnknownInTheFirstSample() {
        assertNull(new RateCalculator(null, current).computeRate(stream, 0));
    }

    @Test
    void rateIsUnknownAfterACountDecreases() {
        Sample higherCounts = cluster.build(9);
        var previous = new Sample(0, 0, higherCounts.status(), higherCounts.streams());
        assertNull(new RateCalculator(previous, current).computeRate(stream, 0));
    }
}
