package io.ringstream.benchmarks.failover;

import static io.ringstream.testkit.FaultNetwork.ANYONE;

import io.ringstream.benchmarks.failover.BenchmarkCluster.NetworkMode;
import io.ringstream.benchmarks.failover.BenchmarkCluster.WorkerProcess;
import io.ringstream.testkit.RedisServer;
import java.time.Duration;
import java.util.stream.IntStream;

/** Injects transient faults that must not evict a healthy node. An eviction is detected as a view change. */
final class FalsePositiveBenchmark {
    private static final Duration NODE_PAUSE = Duration.ofMillis(500);
    private static final Duration AGENT_PAUSE = Duration.ofSeconds(5);
    private static final double PACKET_LOSS_RATE = 0.05;

    private FalsePositiveBenchmark() {}

    static void measureNodePause(BenchmarkScale scale) {
        try (BenchmarkCluster cluster = BenchmarkCluster.startWithConsumers(NetworkMode.DIRECT, scale)) {
            measureFault(cluster, scale.roundCount() + " pauses of a node for 0.5 s", () -> {
                for (int round = 0; round < scale.roundCount(); round++) {
                    RedisServer node = cluster.servers.get(round % BenchmarkCluster.NODE_COUNT);
                    node.freeze();
                    Await.sleep(NODE_PAUSE);
                    node.thaw();
                    Await.sleepWithJitter();
                }
            });
        }
    }

    static void measureAgentPause(BenchmarkScale scale) {
        try (BenchmarkCluster cluster = BenchmarkCluster.startWithConsumers(NetworkMode.DIRECT, scale)) {
            WorkerProcess worker = cluster.startWorker();
            worker.sendCommand("subscribe");
            cluster.history.disturbed(worker.name());
            int pauseCount = (scale.roundCount() + 1) / 2;
            measureFault(cluster, pauseCount + " pauses of an agent for 5 s", () -> {
                for (int round = 0; round < pauseCount; round++) {
                    Await.waitUntil("the agent owns partitions", () -> worker.sendCommand("partitions") > 0);
                    worker.process().pause(AGENT_PAUSE);
                    Await.sleepWithJitter();
                }
            });
        }
    }

    /** The proxies simulate TCP retransmission delays; {@code scripts/fault-run namespaces} drops real packets. */
    static void measurePacketLoss(BenchmarkScale scale) {
        try (BenchmarkCluster cluster = BenchmarkCluster.startWithConsumers(NetworkMode.PROXIED, scale)) {
            // Retransmissions can delay a lease renewal beyond the lease's expiry.
            cluster.clients.forEach(client -> cluster.history.disturbed(client.agentId()));
            measureFault(cluster, scale.phaseDuration().toSeconds() + " s of 5% packet loss on every link", () -> {
                cluster.network.loss(ANYONE, ANYONE, PACKET_LOSS_RATE);
                Await.sleep(scale.phaseDuration());
                cluster.network.heal();
            });
        }
    }

    static void measureCpuContention(BenchmarkScale scale) {
        try (BenchmarkCluster cluster = BenchmarkCluster.startWithConsumers(NetworkMode.DIRECT, scale)) {
            measureFault(cluster, scale.phaseDuration().toSeconds() + " s with two spinning threads per core", () -> {
                long endNanos = System.nanoTime() + scale.phaseDuration().toNanos();
                IntStream.range(0, 2 * Runtime.getRuntime().availableProcessors())
                        .forEach(i -> new Thread(() -> spinUntil(endNanos)).start());
                Await.sleep(scale.phaseDuration());
            });
        }
    }

    private static void spinUntil(long endNanos) {
        while (System.nanoTime() - endNanos < 0) {
            Thread.onSpinWait();
        }
    }

    private static void measureFault(BenchmarkCluster cluster, String description, Runnable injectFault) {
        long initialEpoch = cluster.fetchStatus().epoch();
        double maxWriteSeconds = cluster.load.measureMaxWriteSeconds(injectFault);
        Await.sleepWithJitter();
        SampleSet.ofCounts("view changes in " + description)
                .add(cluster.fetchStatus().epoch() - initialEpoch)
                .print(0);
        SampleSet.ofSeconds("max write latency").add(maxWriteSeconds).print();
        SampleSet.ofCounts("duplicate deliveries")
                .add(cluster.verifyGuarantees().duplicated())
                .print();
    }
}
