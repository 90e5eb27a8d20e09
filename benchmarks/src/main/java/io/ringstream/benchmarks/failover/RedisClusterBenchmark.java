package io.ringstream.benchmarks.failover;

import static org.awaitility.Awaitility.await;

import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.SlotHash;
import io.ringstream.RecordStream;
import io.ringstream.Ringstream;
import io.ringstream.Subscription;
import io.ringstream.testkit.RedisCluster;
import io.ringstream.testkit.RedisServer;
import io.ringstream.testkit.RedisServers;
import io.ringstream.testkit.ReplicationGroup;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;

/** Measures Ringstream on a Redis Cluster: a failover beside a plain cluster client, and throughput beside standalone nodes. */
final class RedisClusterBenchmark {
    private static final Duration DEFAULT_NODE_TIMEOUT = Duration.ofSeconds(15);
    private static final Duration WRITE_INTERVAL = Duration.ofMillis(5);
    private static final Duration REJOIN_PERIOD = Duration.ofSeconds(3);
    private static final String PLAIN_STREAM = "plain";
    private static final double LATENCY_RATIO_TARGET = 0.1;
    private static final double TIME_RATIO_TARGET = 1.1;
    private static final int KEY_COUNT = 100_000;
    private static final int WARM_UP_ROUNDS = 3;

    /** The seconds that one bulk load took to write, and to read. */
    private record BulkTimes(double writeSeconds, double readSeconds) {}

    /** Records the longest time from the start of a write to its outcome. */
    private static final class WriteTimer {
        private final List<CompletableFuture<?>> writes = new ArrayList<>();
        private final AtomicLong maxNanos = new AtomicLong();
        private final AtomicLong failureCount = new AtomicLong();

        void start(Supplier<CompletionStage<?>> write) {
            long startNanos = System.nanoTime();
            writes.add(write.get()
                    .handle((_, failure) -> {
                        failureCount.addAndGet(failure == null ? 0 : 1);
                        return maxNanos.accumulateAndGet(System.nanoTime() - startNanos, Math::max);
                    })
                    .toCompletableFuture());
        }

        double awaitMaxSeconds() {
            writes.forEach(CompletableFuture::join);
            return maxNanos.get() / 1e9;
        }
    }

    private RedisClusterBenchmark() {}

    /** Kills a primary while both clients write. Redis and both clients have their default settings. */
    static void measurePrimaryKill(BenchmarkScale scale) {
        SampleSet ringstreamLatency = SampleSet.ofSeconds("max write latency, Ringstream");
        SampleSet lettuceLatency = SampleSet.ofSeconds("max write latency, Lettuce cluster client");
        SampleSet promotionDelay = SampleSet.ofSeconds("time until Redis has promoted the replica");
        SampleSet ratio = new SampleSet("Ringstream / Lettuce", "%.3f");
        SampleSet ringstreamFailures = SampleSet.ofCounts("failed writes, Ringstream");
        SampleSet lettuceFailures = SampleSet.ofCounts("failed writes, Lettuce cluster client");
        for (int round = 0; round < (scale.roundCount() + 1) / 2; round++) {
            var ringstream = new WriteTimer();
            var lettuce = new WriteTimer();
            promotionDelay.add(runKillRound(ringstream, lettuce));
            ringstreamLatency.add(ringstream.awaitMaxSeconds());
            lettuceLatency.add(lettuce.awaitMaxSeconds());
            ratio.add(ringstream.awaitMaxSeconds() / lettuce.awaitMaxSeconds());
            ringstreamFailures.add(ringstream.failureCount.get());
            lettuceFailures.add(lettuce.failureCount.get());
        }
        ringstreamLatency.print();
        lettuceLatency.print();
        promotionDelay.print();
        ratio.print(LATENCY_RATIO_TARGET);
        ringstreamFailures.print(0);
        lettuceFailures.print();
    }

    /** Alternates bulk loads between three shards without Redis replicas and three standalone servers. */
    static void measureThroughput(BenchmarkScale scale) {
        var writeRatio = new SampleSet("bulk write time, shards / standalone", "%.2f");
        var readRatio = new SampleSet("bulk read time, shards / standalone", "%.2f");
        int recordCount = 1000 * scale.backlogMegabytes();
        try (RedisCluster shards = RedisCluster.start(BenchmarkCluster.NODE_COUNT, 0);
                RedisServers servers = RedisServers.start(BenchmarkCluster.NODE_COUNT)) {
            String standaloneUris = String.join(",", servers.uris());
            for (int round = -WARM_UP_ROUNDS; round < 2 * scale.roundCount(); round++) {
                boolean shardsFirst = round % 2 == 0;
                BulkTimes first = runBulkLoad(shardsFirst ? shards.getUri() : standaloneUris, recordCount);
                BulkTimes second = runBulkLoad(shardsFirst ? standaloneUris : shards.getUri(), recordCount);
                if (round >= 0) {
                    int exponent = shardsFirst ? 1 : -1;
                    writeRatio.add(Math.pow(first.writeSeconds() / second.writeSeconds(), exponent));
                    readRatio.add(Math.pow(first.readSeconds() / second.readSeconds(), exponent));
                }
            }
        }
        writeRatio.printWithMedianTarget(TIME_RATIO_TARGET);
        readRatio.printWithMedianTarget(TIME_RATIO_TARGET);
    }

    /**
     * Writes until the Redis replica has been promoted and has rejoined, so that the time for which the Redis Cluster is down counts
     * too. Returns the seconds until the promotion, before which no plain client can write.
     */
    private static double runKillRound(WriteTimer ringstreamTimer, WriteTimer lettuceTimer) {
        try (RedisCluster cluster = RedisCluster.builder()
                        .shards(BenchmarkCluster.NODE_COUNT)
                        .replicas(1)
                        .nodeTimeout(DEFAULT_NODE_TIMEOUT)
                        .start();
                Ringstream client = Ringstream.connect(cluster.getUri());
                RedisClusterClient lettuce = RedisClusterClient.create(cluster.getUri());
                var connection = lettuce.connect();
                var scheduler = Executors.newSingleThreadScheduledExecutor()) {
            RecordStream stream = client.stream(BenchmarkCluster.STREAM);
            Map<String, String> fields = Map.of("body", "x".repeat(100));
            for (int index = 0; index < 2000; index++) {
                stream.add("key-" + index, fields);
                connection.sync().xadd(PLAIN_STREAM, fields);
            }
            ReplicationGroup shard = cluster.findShard(SlotHash.getSlot(PLAIN_STREAM));
            RedisServer replica = shard.getReplicas().getFirst();
            var keyIndex = new AtomicLong();
            var _ = scheduler.scheduleAtFixedRate(
                    () -> {
                        ringstreamTimer.start(() -> stream.addAsync("key-" + keyIndex.incrementAndGet(), fields));
                        lettuceTimer.start(() -> connection.async().xadd(PLAIN_STREAM, fields));
                    },
                    0,
                    WRITE_INTERVAL.toMillis(),
                    TimeUnit.MILLISECONDS);
            Await.sleepWithJitter();
            shard.getPrimary().kill();
            long killNanos = System.nanoTime();
            Await.waitUntil(
                    "the replica is promoted",
                    () -> replica.call("INFO", "replication").contains("role:master"));
            double promotionSeconds = (System.nanoTime() - killNanos) / 1e9;
            Await.sleep(REJOIN_PERIOD);
            CompletableFuture.runAsync(scheduler::shutdown, scheduler).join();
            ringstreamTimer.awaitMaxSeconds();
            lettuceTimer.awaitMaxSeconds();
            return promotionSeconds;
        }
    }

    private static BulkTimes runBulkLoad(String uris, int recordCount) {
        try (Ringstream client = Ringstream.connect(uris)) {
            RecordStream stream = client.stream(BenchmarkCluster.STREAM);
            Map<String, byte[]> fields = Map.of("body", new byte[100]);
            stream.add("key-0", fields);
            System.gc();
            long startNanos = System.nanoTime();
            for (int index = 1; index < recordCount; index++) {
                var _ = stream.submit("key-" + index % KEY_COUNT, fields);
            }
            client.flush();
            long writtenNanos = System.nanoTime();
            var handledCount = new LongAdder();
            try (Subscription _ = stream.group(BenchmarkCluster.GROUP).subscribe(_ -> handledCount.increment())) {
                await().pollInSameThread()
                        .pollInterval(Duration.ofMillis(1))
                        .atMost(Duration.ofMinutes(1))
                        .until(() -> handledCount.sum() == recordCount);
            }
            var times = new BulkTimes((writtenNanos - startNanos) / 1e9, (System.nanoTime() - writtenNanos) / 1e9);
            stream.delete();
            return times;
        }
    }
}
