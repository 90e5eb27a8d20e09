package io.ringstream.benchmarks.comparison;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.benchmarks.harness.ResultFormatter;
import io.ringstream.benchmarks.harness.ScaleOptions;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * Compares Ringstream with the baselines. Each round runs every system, in rotating order, so that drift in machine
 * speed affects all equally.
 */
@Command(
        name = "scripts/benchmark peers",
        mixinStandardHelpOptions = true,
        description =
                "Compares Ringstream with Jedis, Lettuce, Spring and Kafka: three servers, 100-byte values, 100,000 keys.")
public final class ComparisonMain implements Callable<Integer> {
    @Parameters(paramLabel = "METRIC", description = "Any of ${COMPLETION-CANDIDATES}. Default: all.")
    private Set<Metric> metrics = EnumSet.allOf(Metric.class);

    @Option(
            names = "--only",
            split = ",",
            paramLabel = "SYSTEM",
            description = "Any of ringstream, jedis, lettuce, spring, kafka. Default: all.")
    private Set<SystemUnderTest> systems = EnumSet.allOf(SystemUnderTest.class);

    @Option(names = "--chart", paramLabel = "FILE", description = "Also write the results as an SVG chart.")
    private @Nullable Path chartFile;

    @Mixin
    private ScaleOptions scale = new ScaleOptions();

    private final PrintWriter out;

    ComparisonMain(PrintWriter out) {
        this.out = out;
    }

    /** Runs the comparison with the command-line arguments {@code args}, and exits with its status. */
    public static void main(String[] args) {
        System.exit(execute(new PrintWriter(System.out, true, UTF_8), args));
    }

    static int execute(PrintWriter out, String... args) {
        return new CommandLine(new ComparisonMain(out))
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(args);
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        int roundCount = scale.scaleRoundCount(5);
        var results = new ComparisonResults();
        boolean withKafka = systems.contains(SystemUnderTest.KAFKA)
                && metrics.stream().anyMatch(metric -> metric.appliesTo(SystemUnderTest.KAFKA));
        String caption;
        try (var runner = new TrialRunner(scale, withKafka)) {
            caption = runner.describeEnvironment() + "; clients and three servers on one machine; " + roundCount
                    + " rounds.";
            for (int round = 0; round <= roundCount; round++) {
                for (Metric metric : metrics) {
                    for (int remaining = isScheduled(metric, round) ? getRepetitionCount(metric, round) : 0;
                            remaining > 0;
                            remaining--) {
                        runTrials(runner, metric, round, results);
                    }
                }
                runner.endWarmUp();
            }
        }
        out.println(caption + "\n");
        results.printTables(out);
        if (chartFile != null) {
            Files.writeString(chartFile, ComparisonChart.renderSvg(results, caption));
        }
        return 0;
    }

    /**
     * Round 0 is the warm-up. Memory is deterministic and measured once. A {@code READ} trial also measures
     * {@code WRITE}.
     */
    private boolean isScheduled(Metric metric, int round) {
        return metric.unit == Metric.Unit.BYTES
                ? round == 1
                : !(metric == Metric.WRITE && metrics.contains(Metric.READ));
    }

    /**
     * Repeats bulk trials in the warm-up: each takes about a second, and Kafka needs about ten to reach steady state.
     */
    private int getRepetitionCount(Metric metric, int round) {
        return round == 0 && metric.unit == Metric.Unit.RATE && metric != Metric.THREADS
                ? Math.min(10, 2 * scale.scaleRoundCount(5))
                : 1;
    }

    private void runTrials(TrialRunner runner, Metric metric, int round, ComparisonResults results)
            throws IOException, InterruptedException {
        List<SystemUnderTest> trialOrder =
                new ArrayList<>(systems.stream().filter(metric::appliesTo).toList());
        Collections.rotate(trialOrder, round);
        for (SystemUnderTest system : trialOrder) {
            for (Map.Entry<Metric, Double> sample :
                    runner.runTrial(metric, system).entrySet()) {
                Metric measuredMetric = sample.getKey();
                System.err.println(
                        (round == 0 ? "warm-up" : "round " + round) + ": " + measuredMetric + ", " + system.title + ": "
                                + ResultFormatter.format(sample.getValue()) + " " + measuredMetric.unit.symbol);
                if (round > 0 && metrics.contains(measuredMetric)) {
                    results.addSample(measuredMetric, system, sample.getValue());
                }
            }
        }
    }
}
