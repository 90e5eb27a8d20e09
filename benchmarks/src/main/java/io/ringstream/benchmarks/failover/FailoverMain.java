package io.ringstream.benchmarks.failover;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Runs the named cases, or all by default. Exits with code 1 if a guarantee is violated; a missed target is only
 * printed.
 */
public final class FailoverMain {
    private FailoverMain() {}

    /** Runs the cases that {@code arguments} names; {@code --small} selects the smoke test scale. */
    public static void main(String[] arguments) {
        // The injected faults cause expected warnings.
        System.getProperties().putIfAbsent("org.slf4j.simpleLogger.defaultLogLevel", "error");
        System.getProperties().putIfAbsent("org.slf4j.simpleLogger.log.io.ringstream", "error");
        Map<String, Consumer<BenchmarkScale>> cases = new LinkedHashMap<>();
        cases.put("kill", NodeFailureBenchmark::measureKill);
        cases.put("freeze", NodeFailureBenchmark::measurePause);
        cases.put("cut", NodeFailureBenchmark::measureNetworkPartition);
        cases.put("aged", NodeFailureBenchmark::measureKillAfterViewChanges);
        cases.put("shard-kill", RedisClusterBenchmark::measurePrimaryKill);
        cases.put("shard-throughput", RedisClusterBenchmark::measureThroughput);
        cases.put("stall", FalsePositiveBenchmark::measureNodePause);
        cases.put("pause", FalsePositiveBenchmark::measureAgentPause);
        cases.put("loss", FalsePositiveBenchmark::measurePacketLoss);
        cases.put("busy", FalsePositiveBenchmark::measureCpuContention);
        cases.put("idle", IdleCostBenchmark::measureIdleClient);
        cases.put("retention", IdleCostBenchmark::measureRetention);
        cases.put("backlog", ResizeBenchmark::measureResize);
        cases.put("crash", RebalanceBenchmark::measureConsumerCrash);
        cases.put("rolling", RebalanceBenchmark::measureRollingRestart);

        List<String> caseNames = new ArrayList<>(List.of(arguments));
        BenchmarkScale scale = caseNames.remove("--small") ? BenchmarkScale.SMALL : BenchmarkScale.FULL;
        if (!cases.keySet().containsAll(caseNames)) {
            System.err.println("Usage: scripts/benchmark failover [--small] [CASE...]\nCases: "
                    + String.join(" ", cases.keySet()));
            System.exit(2);
        }
        System.out.printf(
                "%d cores, Java %s, 3 nodes, %,d records/s%n",
                Runtime.getRuntime().availableProcessors(), Runtime.version().feature(), scale.recordsPerSecond());
        SampleSet.printHeader();
        boolean failed = false;
        for (Map.Entry<String, Consumer<BenchmarkScale>> entry : cases.entrySet()) {
            if (caseNames.isEmpty() || caseNames.contains(entry.getKey())) {
                failed |= !runCase(entry.getKey(), () -> entry.getValue().accept(scale));
            }
        }
        System.exit(failed ? 1 : 0);
    }

    private static boolean runCase(String caseName, Runnable measurement) {
        long startNanos = System.nanoTime();
        System.out.println(caseName);
        try {
            measurement.run();
            System.out.printf("  (%.0f s)%n", (System.nanoTime() - startNanos) / 1e9);
            return true;
        } catch (RuntimeException | AssertionError failure) {
            System.out.println("  FAILED");
            failure.printStackTrace(System.out);
            return false;
        }
    }
}
