package io.ringstream.benchmarks.comparison;

import io.ringstream.benchmarks.comparison.Metric.Target;
import io.ringstream.benchmarks.harness.ResultFormatter;
import io.ringstream.cli.bench.ThroughputMeter;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** The samples of each metric and system, one per round, and Ringstream's ratio to the baselines. */
final class ComparisonResults {
    private final Map<Metric, Map<SystemUnderTest, List<Double>>> samples = new EnumMap<>(Metric.class);

    void addSample(Metric metric, SystemUnderTest system, double value) {
        samples.computeIfAbsent(metric, _ -> new EnumMap<>(SystemUnderTest.class))
                .computeIfAbsent(system, _ -> new ArrayList<>())
                .add(value);
    }

    Set<Metric> getMetrics() {
        return samples.keySet();
    }

    Map<SystemUnderTest, List<Double>> getSamplesBySystem(Metric metric) {
        return samples.getOrDefault(metric, Map.of());
    }

    void printTables(PrintWriter out) {
        out.println(ResultFormatter.formatTableHeader(List.of("Metric", "System", "Replicas", "Median (min to max)")));
        samples.forEach((metric, systems) ->
                systems.forEach((system, values) -> out.println(ResultFormatter.formatTableRow(List.of(
                        metric.getLabel(),
                        system.title,
                        Integer.toString(system.replicationFactor),
                        ResultFormatter.formatMedianAndRange(values))))));
        out.println();
        out.println(ResultFormatter.formatTableHeader(
                List.of("Metric", "Baseline", "Ringstream / baseline", "Target", "Met")));
        for (Metric metric : getMetrics()) {
            metric.getTargets()
                    .forEach(target -> compareWithTarget(metric, target)
                            .ifPresent(cells -> out.println(ResultFormatter.formatTableRow(cells))));
        }
        out.flush();
    }

    /**
     * Returns the table row for {@code target}, or empty if Ringstream or all its baselines were not measured. Ratios
     * are computed per round, which cancels drift in machine speed.
     */
    Optional<List<String>> compareWithTarget(Metric metric, Target target) {
        List<Double> ringstreamSamples = getSamples(metric, SystemUnderTest.RINGSTREAM);
        List<SystemUnderTest> measuredBaselines = target.baselines().stream()
                .filter(getSamplesBySystem(metric)::containsKey)
                .toList();
        if (ringstreamSamples.isEmpty() || measuredBaselines.isEmpty()) {
            return Optional.empty();
        }
        int sign = metric.isHigherBetter() ? 1 : -1;
        SystemUnderTest bestBaseline = measuredBaselines.stream()
                .max(Comparator.comparingDouble(
                        baseline -> sign * ThroughputMeter.computeMedian(getSamples(metric, baseline))))
                .orElseThrow();
        List<Double> ratios = IntStream.range(0, ringstreamSamples.size())
                .mapToObj(round -> ringstreamSamples.get(round)
                        / getSamples(metric, bestBaseline).get(round))
                .toList();
        String targetText = "none";
        String status = "";
        if (target.ratio() > 0) {
            targetText = (metric.isHigherBetter() ? "at least " : "at most ") + target.ratio();
            boolean targetMet = sign * (ThroughputMeter.computeMedian(ratios) - target.ratio()) >= 0;
            status = !targetMet
                    ? "no"
                    : measuredBaselines.equals(target.baselines()) ? "yes" : "measured baselines only";
        }
        return Optional.of(List.of(
                metric.getLabel(),
                bestBaseline.title,
                ResultFormatter.formatMedianAndRange(ratios),
                targetText,
                status));
    }

    private List<Double> getSamples(Metric metric, SystemUnderTest system) {
        return getSamplesBySystem(metric).getOrDefault(system, List.of());
    }
}
