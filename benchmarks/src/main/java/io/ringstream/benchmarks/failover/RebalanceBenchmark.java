package io.ringstream.benchmarks.failover;

import io.ringstream.Ringstream;
import io.ringstream.benchmarks.failover.BenchmarkCluster.NetworkMode;
import io.ringstream.benchmarks.failover.BenchmarkCluster.WorkerProcess;
import io.ringstream.testkit.RedisServer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** Measures partition reassignment between consumers in separate JVMs. */
final class RebalanceBenchmark {
    private static final double TAKEOVER_TARGET_SECONDS = 3;
    private static final double LATENCY_TARGET_SECONDS = 0.5;
    private static final int INSTANCE_COUNT = 2;

    private RebalanceBenchmark() {}

    /** Measures from SIGKILL until the surviving consumer has handled a record of every partition. */
    static void measureConsumerCrash(BenchmarkScale scale) {
        try (BenchmarkCluster cluster = new BenchmarkCluster(NetworkMode.DIRECT, 1)) {
            Map<Integer, Long> firstDeliveryNanos = new ConcurrentHashMap<>();
            Ringstream survivor = cluster.connect();
            survivor.stream(BenchmarkCluster.STREAM)
                    .group(BenchmarkCluster.GROUP)
                    .subscribe(record -> {
                        LoadGenerator.recordDelivery(cluster.history, BenchmarkCluster.GROUP, "survivor", record);
                        firstDeliveryNanos.putIfAbsent(record.id().partition(), System.nanoTime());
                    });
            cluster.warmUp(scale);
            SampleSet takeover = SampleSet.ofSeconds("takeover of a killed consumer's partitions");
            for (int round = 0; round < scale.roundCount(); round++) {
                WorkerProcess consumer = startConsumer(cluster);
                Await.sleepWithJitter();
                cluster.history.disturbed(consumer.name());
                firstDeliveryNanos.clear();
                long killNanos = System.nanoTime();
                consumer.process().kill();
                Await.waitUntil(
                        "the survivor owns every partition",
                        () -> firstDeliveryNanos.size() == BenchmarkCluster.PARTITION_COUNT);
                takeover.add((firstDeliveryNanos.values().stream().reduce(killNanos, Math::max) - killNanos) / 1e9);
            }
            takeover.print(TAKEOVER_TARGET_SECONDS);
            SampleSet.ofCounts("duplicate deliveries")
                    .add(cluster.verifyGuarantees().duplicated())
                    .print();
        }
    }

    /**
     * Measures the latency from publish to handler. Each round starts a new JVM, and closes the oldest consumer once
     * the new one owns partitions.
     */
    static void measureRollingRestart(BenchmarkScale scale) {
        try (BenchmarkCluster cluster = new BenchmarkCluster(NetworkMode.DIRECT, 1)) {
            Deque<WorkerProcess> instances = new ArrayDeque<>();
            Stream.generate(() -> startConsumer(cluster)).limit(INSTANCE_COUNT).forEach(instances::add);
            cluster.warmUp(scale);
            instances.forEach(instance -> instance.sendCommand("max-latency"));
            long metadataCountBefore = countMetadataEntries(cluster);
            SampleSet latency = SampleSet.ofSeconds("max latency from publish to handler");
            for (int round = 0; round < scale.roundCount(); round++) {
                instances.add(startConsumer(cluster));
                instances.element().sendCommand("close");
                Await.sleepWithJitter();
                latency.add(instances.stream()
                                .mapToLong(instance -> instance.sendCommand("max-latency"))
                                .max()
                                .orElseThrow()
                        / 1e3);
                instances.remove().process().close();
            }
            latency.print(LATENCY_TARGET_SECONDS);
            SampleSet.ofCounts("Redis keys and metadata fields added")
                    .add(countMetadataEntries(cluster) - metadataCountBefore)
                    .print(0);
            SampleSet.ofCounts("duplicate deliveries")
                    .add(cluster.verifyGuarantees().duplicated())
                    .print(0);
        }
    }

    private static WorkerProcess startConsumer(BenchmarkCluster cluster) {
        WorkerProcess consumer = cluster.startWorker();
        consumer.sendCommand("subscribe");
        Await.waitUntil("a new consumer owns partitions", () -> consumer.sendCommand("partitions") > 0);
        return consumer;
    }

    /** Counts the keys, hash fields and sorted-set members on all nodes. Stream entries are excluded. */
    private static long countMetadataEntries(BenchmarkCluster cluster) {
        long count = 0;
        for (RedisServer server : cluster.servers) {
            for (String key : server.callForList("KEYS", "*")) {
                count += 1
                        + switch (server.call("TYPE", key)) {
                            case "hash" -> Long.parseLong(server.call("HLEN", key));
                            case "zset" -> Long.parseLong(server.call("ZCARD", key));
                            default -> 0;
                        };
            }
        }
        return count;
    }
}
