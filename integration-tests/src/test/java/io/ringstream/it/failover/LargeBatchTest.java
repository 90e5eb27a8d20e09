package io.ringstream.it.failover;

import static io.ringstream.it.Await.await;
import static io.ringstream.it.TestCluster.awaitFullReplication;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.RecordId;
import io.ringstream.Ringstream;
import io.ringstream.StreamOptions;
import io.ringstream.StreamOptions.Format;
import io.ringstream.it.ClusterTest;
import io.ringstream.testkit.RedisServer;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Large batches are written to a staging key in a transaction, and must have the same guarantees as inline batches. */
class LargeBatchTest extends ClusterTest {
    private static final int PADDING_BYTES = 8000;
    private static final StreamOptions OPTIONS = StreamOptions.defaults().withPartitions(4);

    @ParameterizedTest
    @EnumSource
    void concurrentProducersLoseNothingThroughScriptFlushAndNodeFailure(Format format) {
        cluster.start(3);
        startWorkload(OPTIONS.withFormat(format));
        publishUntilStagingIsUsed();

        publishFromBothClients(() -> cluster.servers.forEach(server -> server.call("SCRIPT", "FLUSH")));
        publishFromBothClients(cluster.getServer(0)::kill);
        cluster.getServer(0).restartEmpty();
        awaitFullReplication(clientA, 3);

        workload.assertAllStoredAndDelivered();
        cluster.servers.forEach(server -> assertFalse(server.call("KEYS", "*").contains(":door:")));
    }

    /** Uses several clients because each one estimates the nodes' clocks with a different sub-millisecond offset. */
    @Test
    void recordTimestampIsBetweenCallAndOutcome() {
        cluster.start(2);
        for (int clientIndex = 0; clientIndex < 15; clientIndex++) {
            Ringstream client = cluster.connect("client" + clientIndex);
            client.stream(STREAM, OPTIONS);
            for (int i = 0; i < 100; i++) {
                String padding = "x".repeat(i % 4 == 0 ? PADDING_BYTES : 1);
                long startMillis = System.currentTimeMillis();
                RecordId id =
                        workload.publish(client, "key" + clientIndex, padding).join();
                long endMillis = System.currentTimeMillis();

                assertTrue(
                        startMillis <= id.millis() && id.millis() <= endMillis,
                        id + " is not from " + startMillis + " to " + endMillis);
            }
            client.close();
        }
        assertTrue(wasStagingUsed());
    }

    @Test
    void stagedBatchesSurviveRestartFromAppendOnlyFile() {
        cluster.start(2, RedisServer.builder().appendOnly());
        startWorkload(OPTIONS);
        publishUntilStagingIsUsed();
        workload.stopPublishing();
        await("every outcome").until(() -> workload.ledger.pending() == 0);

        cluster.servers.forEach(RedisServer::kill);
        cluster.servers.forEach(RedisServer::restart);

        awaitFullReplication(clientA, 2);
        assertEquals(
                workload.ledger.acknowledged(), clientA.stream(STREAM).range().count());
    }

    @ParameterizedTest
    @ValueSource(strings = {"MULTI", "XSETID"})
    void serverWithoutStagingCommandsAcceptsLargeBatchesInline(String command) {
        cluster.start(2, "--rename-command", command, "hidden");
        startWorkload(OPTIONS);

        publishFromBothClients(() -> {});

        workload.assertAllStoredAndDelivered();
        assertFalse(wasStagingUsed());
    }

    private void publishUntilStagingIsUsed() {
        await("a transaction").untilAsserted(() -> {
            publishFromBothClients(() -> {});
            assertTrue(wasStagingUsed());
        });
    }

    private void publishFromBothClients(Runnable concurrentFault) {
        var publishes = CompletableFuture.allOf(
                CompletableFuture.runAsync(
                        () -> workload.publish(clientA, 300, PADDING_BYTES), task -> new Thread(task).start()),
                CompletableFuture.runAsync(
                        () -> workload.publish(clientB, 300, PADDING_BYTES), task -> new Thread(task).start()));
        await("in-flight publishes").until(() -> publishes.isDone() || workload.ledger.pending() > 50);
        concurrentFault.run();
        publishes.join();
    }

    private boolean wasStagingUsed() {
        return cluster.servers.stream()
                .anyMatch(server -> server.call("INFO", "commandstats").contains("cmdstat_renamenx"));
    }
}
