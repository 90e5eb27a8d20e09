package io.ringstream.benchmarks.failover;

import io.ringstream.ClusterStatus;
import io.ringstream.benchmarks.failover.BenchmarkCluster.NetworkMode;
import io.ringstream.benchmarks.failover.BenchmarkCluster.WorkerProcess;
import io.ringstream.testkit.RedisServer;
import java.time.Duration;
import java.util.LongSummaryStatistics;
import java.util.Random;

/**
 * Measures a node join, a drain and a repair with an unconsumed backlog, which a group then consumes for verification.
 */
final class ResizeBenchmark {
    private static final int RECORD_BYTES = 2000;
    private static final double LATENCY_TARGET_SECONDS = 0.25;
    /** A join is complete once node memory changes by at most {@code STABLE_TOLERANCE_BYTES} within this window. */
    private static final Duration STABLE_WINDOW = Duration.ofSeconds(3);

    private static final long STABLE_TOLERANCE_BYTES = 10_000_000;

    private final BenchmarkCluster cluster;
    private final WorkerProcess agent;
    private final long backlogBytes;
    private long maxHeapBytes;

    private ResizeBenchmark(BenchmarkCluster cluster, long backlogBytes) {
        this.cluster = cluster;
        this.agent = cluster.startWorker();
        this.backlogBytes = backlogBytes;
    }

    static void measureResize(BenchmarkScale scale) {
        try (BenchmarkCluster cluster = new BenchmarkCluster(NetworkMode.DIRECT, 1)) {
            new ResizeBenchmark(cluster, scale.backlogMegabytes() * 1_000_000L).run(scale);
        }
    }

    private void run(BenchmarkScale scale) {
        long heapBefore = agent.sendCommand("heap");
        byte[] body = new byte[RECORD_BYTES];
        new Random(1).nextBytes(body);
        cluster.load.publish(backlogBytes / RECORD_BYTES, body);
        cluster.warmUp(scale);

        SampleSet joinLatency =
                SampleSet.ofSeconds("max write latency during a join, with " + scale.backlogMegabytes() + " MB stored");
        SampleSet drainLatency = SampleSet.ofSeconds("max write latency during a drain");
        SampleSet drainTime = new SampleSet("time to drain one node of four", "%.1f s");
        SampleSet imbalance = new SampleSet("max node memory above the mean, after a join", "%.1f%%");
        for (int round = 0; round < (scale.roundCount() + 1) / 2; round++) {
            RedisServer node = cluster.servers.add();
            joinLatency.add(cluster.load.measureMaxWriteSeconds(() -> {
                cluster.producer.nodes().add(node.uri());
                awaitStableMemory();
            }));
            LongSummaryStatistics memory = fetchMemoryStatistics();
            imbalance.add(100 * (memory.getMax() / memory.getAverage() - 1));
            drainLatency.add(cluster.load.measureMaxWriteSeconds(() ->
                    drainTime.add(measureSeconds(() -> cluster.producer.nodes().remove(node.uri())))));
            node.kill();
        }
        joinLatency.print(LATENCY_TARGET_SECONDS);
        imbalance.print();
        drainLatency.print(LATENCY_TARGET_SECONDS);
        drainTime.print();
        measureRepair();
        new SampleSet("live heap of an agent before the backlog", "%.1f MB")
                .add(heapBefore / 1e6)
                .print();
        new SampleSet("max live heap of the agent during the joins", "%.1f MB")
                .add(maxHeapBytes / 1e6)
                .print();
        cluster.subscribe(cluster.producer, BenchmarkCluster.STREAM);
        cluster.verifyGuarantees();
    }

    private void measureRepair() {
        cluster.awaitFullReplication();
        double megabytes = fetchMemoryStatistics().getAverage() / 1e6;
        double seconds = measureSeconds(() -> {
            cluster.servers.get(0).restart();
            cluster.awaitFullReplication();
        });
        new SampleSet(String.format("time to repair a node that lost %.0f MB", megabytes), "%.1f s")
                .add(seconds)
                .print();
        new SampleSet("repair throughput with two agents", "%.0f MB/s")
                .add(megabytes / seconds)
                .print();
    }

    /** Waits until replicas have been copied to the new node and deleted from the old nodes. */
    private void awaitStableMemory() {
        LongSummaryStatistics before;
        LongSummaryStatistics after = fetchMemoryStatistics();
        do {
            before = after;
            for (int i = 0; i < STABLE_WINDOW.toSeconds(); i++) {
                Await.sleep(Duration.ofSeconds(1));
                maxHeapBytes = Math.max(maxHeapBytes, agent.sendCommand("heap"));
            }
            after = fetchMemoryStatistics();
        } while (after.getMin() - before.getMin() + Math.abs(after.getSum() - before.getSum())
                > STABLE_TOLERANCE_BYTES);
    }

    private LongSummaryStatistics fetchMemoryStatistics() {
        return cluster.fetchStatus().nodes().stream()
                .mapToLong(ClusterStatus.Node::usedBytes)
                .summaryStatistics();
    }

    private static double measureSeconds(Runnable action) {
        long startNanos = System.nanoTime();
        action.run();
        return (System.nanoTime() - startNanos) / 1e9;
    }
}
