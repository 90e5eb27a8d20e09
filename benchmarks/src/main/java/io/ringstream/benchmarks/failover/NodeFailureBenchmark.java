package io.ringstream.benchmarks.failover;

import io.ringstream.Ringstream;
import io.ringstream.benchmarks.failover.BenchmarkCluster.NetworkMode;
import io.ringstream.testkit.RedisServer;
import java.util.function.Consumer;

/**
 * Measures the maximum write latency during a node failure. Each round fails the next node, and restores it after the
 * affected writes complete.
 */
final class NodeFailureBenchmark {
    private static final double KILL_TARGET_SECONDS = 0.4;
    private static final double UNRESPONSIVE_TARGET_SECONDS = 2;

    private NodeFailureBenchmark() {}

    static void measureKill(BenchmarkScale scale) {
        try (BenchmarkCluster cluster = BenchmarkCluster.startWithConsumers(NetworkMode.DIRECT, scale)) {
            runFaultRounds(cluster, scale, RedisServer::kill, RedisServer::restart)
                    .print(KILL_TARGET_SECONDS);
            cluster.verifyGuarantees();
        }
    }

    static void measurePause(BenchmarkScale scale) {
        try (BenchmarkCluster cluster = BenchmarkCluster.startWithConsumers(NetworkMode.DIRECT, scale)) {
            runFaultRounds(cluster, scale, RedisServer::freeze, RedisServer::thaw)
                    .print(UNRESPONSIVE_TARGET_SECONDS);
            cluster.verifyGuarantees();
        }
    }

    static void measureNetworkPartition(BenchmarkScale scale) {
        try (BenchmarkCluster cluster = BenchmarkCluster.startWithConsumers(NetworkMode.PROXIED, scale)) {
            runFaultRounds(
                            cluster,
                            scale,
                            node -> cluster.network.isolate(node.address()),
                            node -> cluster.network.heal())
                    .print(UNRESPONSIVE_TARGET_SECONDS);
            cluster.verifyGuarantees();
        }
    }

    /**
     * Kills nodes after many view changes. Each changes a node's weight, which moves partitions of every stream under
     * load.
     */
    static void measureKillAfterViewChanges(BenchmarkScale scale) {
        try (BenchmarkCluster cluster = new BenchmarkCluster(NetworkMode.DIRECT, scale.streamCount())) {
            Ringstream adminClient = cluster.connect();
            cluster.warmUp(scale);
            SampleSet.ofCounts("bytes of cluster state with " + scale.streamCount() + " streams")
                    .add(cluster.fetchStateBytes())
                    .print();
            long firstEpoch = cluster.fetchStatus().epoch();
            for (int change = 0; change < scale.viewChangeCount(); change++) {
                adminClient
                        .nodes()
                        .add(
                                cluster.servers
                                        .get(change / 2 % BenchmarkCluster.NODE_COUNT)
                                        .uri(),
                                2 - change % 2,
                                "");
            }
            cluster.awaitFullReplication();
            SampleSet.ofCounts("bytes of cluster state after "
                            + (cluster.fetchStatus().epoch() - firstEpoch) + " view changes")
                    .add(cluster.fetchStateBytes())
                    .print();
            runFaultRounds(cluster, scale, RedisServer::kill, RedisServer::restart)
                    .print(KILL_TARGET_SECONDS);
            cluster.load.close();
            cluster.streams.forEach(stream -> cluster.subscribe(adminClient, stream.name()));
            cluster.verifyGuarantees();
        }
    }

    private static SampleSet runFaultRounds(
            BenchmarkCluster cluster,
            BenchmarkScale scale,
            Consumer<RedisServer> injectFault,
            Consumer<RedisServer> clearFault) {
        SampleSet maxLatency = SampleSet.ofSeconds("max write latency");
        for (int round = 0; round < scale.roundCount(); round++) {
            RedisServer node = cluster.servers.get(round % BenchmarkCluster.NODE_COUNT);
            Await.sleepWithJitter();
            maxLatency.add(cluster.load.measureMaxWriteSeconds(() -> {
                injectFault.accept(node);
                Await.sleepWithJitter();
            }));
            clearFault.accept(node);
            cluster.awaitFullReplication();
        }
        return maxLatency;
    }
}
