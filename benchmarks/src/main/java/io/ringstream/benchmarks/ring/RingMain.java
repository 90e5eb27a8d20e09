package io.ringstream.benchmarks.ring;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;

import java.io.IOException;
import java.util.Collection;
import java.util.Map;
import java.util.TreeMap;
import org.openjdk.jmh.Main;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.VerboseMode;

/**
 * Runs the benchmarks of docs/ring.md, and prints the results with their targets. Any arguments are passed to JMH
 * instead.
 */
public final class RingMain {
    private RingMain() {}

    /** Runs all ring benchmarks if {@code args} is empty, and otherwise passes {@code args} to JMH. */
    public static void main(String[] args) throws IOException, RunnerException {
        if (args.length > 0) {
            Main.main(args);
            return;
        }
        System.err.println("Measuring; this takes about seven minutes.");
        printLookupTable(runBenchmarks(LookupBenchmark.class, new OptionsBuilder().addProfiler(GCProfiler.class)));
        System.out.println("\nBuilding tables, median ms. Target: under 50 for a large table (1,024 on 100 nodes).");
        for (RunResult result : runBenchmarks(TableBuildBenchmark.class, new OptionsBuilder())) {
            System.out.printf("%-26s %6.1f%n", getBenchmarkName(result), getMedianScore(result));
        }
        System.out.println("\nMovement on a join, as a multiple of the minimum. Target: at most 1.5 for keys.");
        KeyMovementReport.printReport();
    }

    private static Collection<RunResult> runBenchmarks(Class<?> benchmarkClass, ChainedOptionsBuilder options)
            throws RunnerException {
        return new Runner(options.include(benchmarkClass.getName())
                        .verbosity(VerboseMode.SILENT)
                        // JMH itself uses Unsafe, and each fork would print a warning.
                        .jvmArgsPrepend("--sun-misc-unsafe-memory-access=allow")
                        .shouldFailOnError(true)
                        .build())
                .run();
    }

    private static void printLookupTable(Collection<RunResult> results) {
        Map<String, Map<String, RunResult>> rows = results.stream()
                .collect(groupingBy(
                        result -> "%-13s %5s".formatted(getBenchmarkName(result), getParameter(result, "nodes")),
                        TreeMap::new,
                        toMap(result -> getParameter(result, "router"), result -> result)));
        System.out.println("Key to node, ns in the fastest iteration, and as a multiple of bounded.");
        System.out.println("Targets: 0 bytes; hash4j above 1x, and 2x on shortBytes; guava and ketama 2x.");
        System.out.printf(
                "%-13s %5s %8s %6s %16s %16s %16s%n", "key", "nodes", "bounded", "bytes", "hash4j", "guava", "ketama");
        rows.forEach((row, byAlgorithm) -> {
            RunResult bounded = requireNonNull(byAlgorithm.get("bounded"));
            System.out.printf("%s %8.1f %6.2f", row, getMinScore(bounded), getAllocatedBytes(bounded));
            for (String baseline : new String[] {"hash4j", "guava", "ketama"}) {
                double nanos = getMinScore(requireNonNull(byAlgorithm.get(baseline)));
                System.out.printf(" %8.1f %6.1fx", nanos, nanos / getMinScore(bounded));
            }
            System.out.println();
        });
    }

    private static String getBenchmarkName(RunResult result) {
        return result.getPrimaryResult().getLabel();
    }

    private static String getParameter(RunResult result, String name) {
        return result.getParams().getParam(name);
    }

    /** Inlining decisions make hash4j twice as slow in some forks, so a median would be biased towards Ringstream. */
    private static double getMinScore(RunResult result) {
        return result.getPrimaryResult().getStatistics().getMin();
    }

    private static double getMedianScore(RunResult result) {
        return result.getPrimaryResult().getStatistics().getPercentile(50);
    }

    private static double getAllocatedBytes(RunResult result) {
        return requireNonNull(result.getSecondaryResults().get("gc.alloc.rate.norm"))
                .getScore();
    }
}
