package io.ringstream.benchmarks.comparison;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

class ComparisonResultsTest {
    private final ComparisonResults results = new ComparisonResults();

    @Test
    void comparesRateWithFastestBaselinePerRound() {
        addSamples(Metric.WRITE, SystemUnderTest.RINGSTREAM, 300, 400, 900);
        addSamples(Metric.WRITE, SystemUnderTest.JEDIS, 200, 100, 300);
        addSamples(Metric.WRITE, SystemUnderTest.LETTUCE, 10, 10, 5000);
        addSamples(Metric.WRITE, SystemUnderTest.SPRING, 1, 1, 1);
        addSamples(Metric.WRITE, SystemUnderTest.KAFKA, 150, 150, 150);

        assertEquals(List.of("Jedis", "3.0 (1.5 to 4.0)", "at least 2.0", "yes"), getComparisonCells(Metric.WRITE));
    }

    @Test
    void qualifiesResultWhenBaselinesAreMissing() {
        addSamples(Metric.READ, SystemUnderTest.RINGSTREAM, 900);
        addSamples(Metric.READ, SystemUnderTest.JEDIS, 100);

        assertEquals(
                List.of("Jedis", "9.0", "at least 2.0", "measured baselines only"), getComparisonCells(Metric.READ));
    }

    @Test
    void treatsLatencyTargetAsUpperBound() {
        addSamples(Metric.LATENCY, SystemUnderTest.RINGSTREAM, 600);
        addSamples(Metric.LATENCY, SystemUnderTest.KAFKA, 1000);

        assertEquals(List.of("Kafka", "0.6", "at most 0.5", "no"), getComparisonCells(Metric.LATENCY));
    }

    private void addSamples(Metric metric, SystemUnderTest system, double... samples) {
        Arrays.stream(samples).forEach(value -> results.addSample(metric, system, value));
    }

    private List<String> getComparisonCells(Metric metric) {
        return results.compareWithTarget(metric, metric.getTargets().get(0))
                .orElseThrow()
                .subList(1, 5);
    }
}
