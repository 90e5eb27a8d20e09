package io.ringstream.it.resize;

import static io.ringstream.it.Await.await;
import static io.ringstream.it.TestCluster.awaitFullReplication;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.StreamOptions;
import io.ringstream.StreamOptions.Format;
import io.ringstream.it.ClusterTest;
import io.ringstream.it.RedisInspector;
import io.ringstream.testkit.RedisServer;
import java.util.LongSummaryStatistics;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ResizeTest extends ClusterTest {
    @ParameterizedTest
    @EnumSource
    void clusterGrowsAndShrinksUnderLoad(Format format) {
        cluster.start(1);
        startWorkload(format);

        for (int nodeCount = 2; nodeCount <= 4; nodeCount++) {
            clientA.nodes().add(cluster.addServer().uri());
            workload.awaitProgress();
        }
        assertTrue(awaitFullReplication(clientB, 4).nodes().stream()
                .allMatch(node -> node.heads() == 16 && node.copies() == 32));
        for (int i = 0; i < 3; i++) {
            clientB.nodes().remove(cluster.getServer(i).uri());
            cluster.getServer(i).kill();
            workload.awaitProgress();
        }

        workload.assertAllStoredAndDelivered();
        assertEquals(1, awaitFullReplication(clientA, 1).nodes().size());
    }

    @ParameterizedTest
    @EnumSource
    void joinBalancesDataAndDeletesStaleReplicas(Format format) {
        clientA = cluster.start(3).connect("a");
        clientA.stream(STREAM, StreamOptions.defaults().withFormat(format));
        IntStream.range(0, 5000).forEach(i -> {
            var _ = workload.publish(clientA, "key-" + i, "x".repeat(2000));
        });
        clientA.flush();
        long initialEntryCount =
                cluster.servers.stream().mapToLong(RedisInspector::countEntries).sum();

        clientA.nodes().add(cluster.addServer().uri());

        await("balanced memory usage").untilAsserted(() -> {
            assertEquals(
                    initialEntryCount,
                    cluster.servers.stream()
                            .mapToLong(RedisInspector::countEntries)
                            .sum());
            LongSummaryStatistics bytes = cluster.servers.stream()
                    .mapToLong(RedisInspector::countBytes)
                    .summaryStatistics();
            assertTrue(bytes.getMax() < 1.2 * bytes.getMin(), bytes::toString);
        });
        workload.assertAllStoredAndDelivered();
    }

    @Test
    void serverListedByNewClientJoins() {
        clientA = cluster.start(2).connect("a");
        workload.publish(clientA, 300, 0);
        cluster.addServer();

        clientB = cluster.connect("b");

        assertEquals(
                awaitFullReplication(clientA, 3).ringChecksum(),
                awaitFullReplication(clientB, 3).ringChecksum());
        workload.assertAllStoredAndDelivered();
    }

    @Test
    void concurrentJoinsFromTwoAgentsBothSucceed() {
        cluster.start(2);
        startWorkload(Format.PACKED);
        RedisServer third = cluster.addServer();
        RedisServer fourth = cluster.addServer();

        var concurrentJoin =
                CompletableFuture.runAsync(() -> clientB.nodes().add(third.uri()), task -> new Thread(task).start());
        clientA.nodes().add(fourth.uri());
        concurrentJoin.join();

        awaitFullReplication(clientA, 4);
        workload.assertAllStoredAndDelivered();
    }

    @Test
    void nodeFailureDirectlyAfterJoinLosesNothing() {
        cluster.start(3);
        startWorkload(Format.PACKED);
        workload.publish(clientA, 5000, 2000);

        clientA.nodes().add(cluster.addServer().uri());
        cluster.getServer(0).kill();

        awaitFullReplication(clientA, 3);
        workload.assertAllStoredAndDelivered();
    }

    @Test
    void isolatedAgentFindsReplacementNodesThroughGossip() {
        clientA = cluster.start(1).connect("a");
        clientB = cluster.connect("b");
        workload.publish(clientB, 100, 0);
        await("gossip").until(() -> clientB.health().agents() == 2);
        cluster.network.isolate("b");

        clientA.nodes().add(cluster.addServer().uri());
        clientA.nodes().remove(cluster.getServer(0).uri());
        cluster.getServer(0).kill();
        cluster.network.reset("b", cluster.getServer(0).address());
        cluster.network.heal();

        workload.awaitProgress();
        workload.assertAllStoredAndDelivered();
    }

    @Test
    void clusterStateSizeIsBoundedAcrossViews() {
        clientA = cluster.start(3).connect("a");
        clientA.stream(STREAM, StreamOptions.defaults().withPartitions(8));
        Supplier<Long> stateBytes =
                () -> Long.parseLong(cluster.getServer(0).call("HSTRLEN", "ringstream:ringstream:state", "chosen"));
        long initialBytes = stateBytes.get();

        for (int view = 0; view < 30; view++) {
            workload.publish(clientA, 50, 0);
            clientA.nodes().add(cluster.getServer(view % 3).uri(), view % 2 == 0 ? 10 : 1, "");
        }

        await("a small state")
                .untilAsserted(() -> assertTrue(
                        stateBytes.get() < 3 * initialBytes,
                        () -> initialBytes + " bytes grew to " + stateBytes.get()));
        workload.assertAllStoredAndDelivered();
    }
}
