package io.ringstream.benchmarks.workloads;

import static org.awaitility.Awaitility.await;

import io.ringstream.ClusterStatus;
import io.ringstream.Ringstream;
import io.ringstream.StreamOptions;
import io.ringstream.benchmarks.harness.JvmProcesses;
import io.ringstream.cli.bench.BenchmarkDriver;
import io.ringstream.cli.bench.RecordVerifier;
import io.ringstream.cli.bench.ThroughputMeter;
import java.time.Duration;
import java.util.Arrays;
import java.util.stream.IntStream;

/** Measures background work: re-replication, and the cost of idle subscriptions. */
final class MaintenanceBenchmark {
    private static final Duration STABILIZATION_DELAY = Duration.ofSeconds(2);
    private static final Duration MEASUREMENT_WINDOW = Duration.ofSeconds(5);

    private MaintenanceBenchmark() {}

    /** Measures from a node's restart without data until full replication, then reads the records back. */
    static void measureRepair(RoundContext context) throws InterruptedException {
        int recordCount = context.scaleRecordCount(1);
        try (Ringstream cluster = context.servers().connect()) {
            BenchmarkDriver driver = RoundContext.createStandardDriver(cluster, RoundContext.STREAM);
            context.results().addSample(CaseResults.WRITE_RATE, ThroughputMeter.measureWriteRate(driver, recordCount));
            double lostRecordCount = (double) recordCount
                    * cluster.status().nodes().getFirst().copies()
                    / StreamOptions.defaults().partitions();
            double seconds = ThroughputMeter.measureSeconds(() -> {
                context.servers().getServers().getFirst().restartEmpty();
                await("repair").atMost(Duration.ofMinutes(2)).until(() -> isFullyReplicated(cluster.status()));
            });
            context.results().addSample(CaseResults.READ_RATE, ThroughputMeter.measureReadRate(driver, recordCount));
            context.results().addSample("seconds to repair", seconds);
            context.results().addSample("record replicas restored per second", lostRecordCount / seconds);
        }
    }

    static void measureIdleRoundTrips(RoundContext context) throws InterruptedException {
        try (Ringstream cluster = context.servers().connect()) {
            BenchmarkDriver driver = RoundContext.createStandardDriver(cluster, RoundContext.STREAM);
            int recordCount = 1000;
            ThroughputMeter.measureWriteRate(driver, recordCount);
            double baselineRoundTrips = measureMaxRoundTripRate(context);
            var verifier = new RecordVerifier(driver.getWorkload(), recordCount);
            try (BenchmarkDriver.ConsumerGroup group = driver.createConsumerGroup(verifier)) {
                group.start();
                verifier.awaitCompletion();
                context.results()
                        .addSample(
                                "round trips/s on the busiest node (target: under 20)",
                                measureMaxRoundTripRate(context));
                context.results().addSample("round trips/s without the subscription", baselineRoundTrips);
            }
        }
    }

    /** Measures idle CPU use after a new group has consumed the {@code recordCount} stored records. */
    static void measureIdleCpu(RoundContext context, BenchmarkDriver driver, int recordCount)
            throws InterruptedException {
        var verifier = new RecordVerifier(driver.getWorkload(), recordCount);
        try (BenchmarkDriver.ConsumerGroup group = driver.createConsumerGroup(verifier)) {
            group.start();
            verifier.awaitCompletion();
            Thread.sleep(STABILIZATION_DELAY.toMillis());
            double nodeCpuSecondsBefore =
                    Arrays.stream(context.servers().fetchCpuSeconds()).sum();
            long clientCpuNanosBefore = JvmProcesses.getCpuNanos();
            double seconds = ThroughputMeter.measureSeconds(() -> Thread.sleep(MEASUREMENT_WINDOW.toMillis()));
            context.results()
                    .addSample(
                            "idle % of a core, all nodes",
                            100
                                    * (Arrays.stream(context.servers().fetchCpuSeconds())
                                                    .sum()
                                            - nodeCpuSecondsBefore)
                                    / seconds);
            context.results()
                    .addSample(
                            "idle % of a core, client JVM",
                            100 * (JvmProcesses.getCpuNanos() - clientCpuNanosBefore) / 1e9 / seconds);
        }
    }

    private static boolean isFullyReplicated(ClusterStatus status) {
        return status.underReplicated() == 0
                && status.nodes().stream().allMatch(node -> node.state() == ClusterStatus.NodeState.UP);
    }

    private static double measureMaxRoundTripRate(RoundContext context) throws InterruptedException {
        Thread.sleep(STABILIZATION_DELAY.toMillis());
        double[] readsBefore = context.servers().fetchSocketReadCounts();
        double seconds = ThroughputMeter.measureSeconds(() -> Thread.sleep(MEASUREMENT_WINDOW.toMillis()));
        double[] readsAfter = context.servers().fetchSocketReadCounts();
        return IntStream.range(0, readsBefore.length)
                .mapToDouble(node -> (readsAfter[node] - readsBefore[node]) / seconds)
                .max()
                .orElseThrow();
    }
}
