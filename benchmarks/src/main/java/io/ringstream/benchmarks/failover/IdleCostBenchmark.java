package io.ringstream.benchmarks.failover;

import io.ringstream.ClusterStatus;
import io.ringstream.Retention;
import io.ringstream.benchmarks.failover.BenchmarkCluster.NetworkMode;
import io.ringstream.benchmarks.failover.BenchmarkCluster.WorkerProcess;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Measures an idle client's CPU and thread use, and the growth of Redis memory under constant load with retention. */
final class IdleCostBenchmark {
    private static final Duration MAX_AGE = Duration.ofSeconds(2);
    /** Trimming is periodic, so peak sizes are compared. This tolerance covers the variation between peaks. */
    private static final double MAX_GROWTH_PERCENT = 10;

    private IdleCostBenchmark() {}

    /** The JVM's CPU time includes JIT compilation, which is still active in the first measurement. */
    static void measureIdleClient(BenchmarkScale scale) {
        try (BenchmarkCluster cluster = new BenchmarkCluster(NetworkMode.DIRECT, 1)) {
            WorkerProcess agent = cluster.startWorker();
            WorkerProcess consumer = cluster.startWorker();
            consumer.sendCommand("subscribe");
            cluster.load.publish(scale.recordsPerSecond(), new byte[0]);
            Await.sleep(scale.phaseDuration());
            printCpuUsage("after start-up", scale.phaseDuration(), agent, consumer);
            Await.sleep(scale.jitWarmUp());
            printCpuUsage(
                    scale.jitWarmUp().toSeconds() + " s later",
                    scale.phaseDuration().multipliedBy(2),
                    agent,
                    consumer);
            SampleSet.ofCounts("JVM threads, idle client")
                    .add(agent.sendCommand("threads"))
                    .print();
            SampleSet.ofCounts("JVM threads, with a subscription")
                    .add(consumer.sendCommand("threads"))
                    .print();
            cluster.verifyGuarantees();
        }
    }

    private static void printCpuUsage(
            String phase, Duration phaseDuration, WorkerProcess agent, WorkerProcess consumer) {
        long startNanos = System.nanoTime();
        long threadNanos = agent.sendCommand("thread-cpu");
        long agentNanos = agent.sendCommand("cpu");
        long consumerNanos = consumer.sendCommand("cpu");
        Await.sleep(phaseDuration);
        double percentPerNano = 100.0 / (System.nanoTime() - startNanos);
        new SampleSet("CPU of an idle client's threads, % of a core, " + phase, "%.2f%%")
                .add((double) (agent.sendCommand("thread-cpu") - threadNanos) * percentPerNano)
                .print(1);
        new SampleSet("CPU of the idle client's JVM", "%.2f%%")
                .add((agent.sendCommand("cpu") - agentNanos) * percentPerNano)
                .print(1);
        new SampleSet("CPU of a JVM subscribed to " + BenchmarkCluster.PARTITION_COUNT + " partitions", "%.2f%%")
                .add((consumer.sendCommand("cpu") - consumerNanos) * percentPerNano)
                .print();
    }

    static void measureRetention(BenchmarkScale scale) {
        try (BenchmarkCluster cluster = BenchmarkCluster.startWithConsumers(NetworkMode.DIRECT, scale)) {
            cluster.streams.getFirst().retain(Retention.keepAll().withMaxAge(MAX_AGE));
            Await.sleep(MAX_AGE.multipliedBy(2));
            List<PeakSizes> phasePeaks = new ArrayList<>();
            for (int i = 0; i < 3; i++) {
                phasePeaks.add(measurePeakSizes(cluster, scale.phaseDuration()));
            }
            PeakSizes first = phasePeaks.getFirst();
            PeakSizes last = phasePeaks.get(2);
            String intervalLabel =
                    " in " + scale.phaseDuration().multipliedBy(2).toSeconds() + " s";
            new SampleSet("Redis memory of all nodes", "%.1f MB")
                    .add(last.memoryBytes() / 1e6)
                    .print();
            printGrowth("Redis memory growth" + intervalLabel, first.memoryBytes(), last.memoryBytes());
            SampleSet.ofCounts("bytes of cluster state").add(last.stateBytes()).print();
            printGrowth("cluster state growth" + intervalLabel, first.stateBytes(), last.stateBytes());
            cluster.verifyGuarantees();
        }
    }

    private record PeakSizes(long memoryBytes, long stateBytes) {}

    private static PeakSizes measurePeakSizes(BenchmarkCluster cluster, Duration phaseDuration) {
        long memoryBytes = 0;
        long stateBytes = 0;
        for (long endNanos = System.nanoTime() + phaseDuration.toNanos(); System.nanoTime() - endNanos < 0; ) {
            memoryBytes = Math.max(
                    memoryBytes,
                    cluster.fetchStatus().nodes().stream()
                            .mapToLong(ClusterStatus.Node::usedBytes)
                            .sum());
            stateBytes = Math.max(stateBytes, cluster.fetchStateBytes());
            Await.sleep(Duration.ofMillis(300));
        }
        return new PeakSizes(memoryBytes, stateBytes);
    }

    private static void printGrowth(String label, long bytesBefore, long bytesAfter) {
        new SampleSet(label, "%.1f%%")
                .add(100.0 * (bytesAfter - bytesBefore) / bytesBefore)
                .print(MAX_GROWTH_PERCENT);
    }
}
