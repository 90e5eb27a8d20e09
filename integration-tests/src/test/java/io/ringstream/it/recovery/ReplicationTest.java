package io.ringstream.it.recovery;

import static io.ringstream.it.Await.await;
import static io.ringstream.it.TestCluster.awaitFullReplication;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.StreamOptions;
import io.ringstream.StreamOptions.Format;
import io.ringstream.Subscription;
import io.ringstream.it.ClusterTest;
import io.ringstream.it.RedisInspector;
import io.ringstream.testkit.RedisServer;
import java.time.Duration;
import java.util.concurrent.CompletionException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class ReplicationTest extends ClusterTest {
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void replicaCountMatchesReplicationFactorBeforeAndAfterDrain(int replicationFactor) {
        clientA = cluster.start(4).connect("a");
        clientA.stream(STREAM, new StreamOptions(16, replicationFactor, Format.PLAIN));
        workload.publish(clientA, 500, 0);
        assertEquals(500L * replicationFactor, countAllEntries());

        clientA.nodes().remove(cluster.getServer(0).uri());

        await("no stale replica").untilAsserted(() -> assertEquals(500L * replicationFactor, countAllEntries()));
        workload.assertAllStoredAndDelivered();
    }

    @ParameterizedTest
    @EnumSource
    void replicationFactorThreeSurvivesTwoSimultaneousFailures(Format format) {
        cluster.start(5);
        startWorkload(new StreamOptions(64, 3, format));

        cluster.getServer(0).kill();
        cluster.getServer(1).kill();

        awaitFullReplication(clientA, 3);
        workload.awaitProgress();
        workload.assertAllStoredAndDelivered();
    }

    @Test
    void unreplicatedPartitionBlocksAndIsReportedWhileOthersContinue() {
        clientA = cluster.start(3).connect("a", builder -> builder.publishTimeout(SHORT_TIMEOUT));
        clientA.stream(STREAM, new StreamOptions(3, 1, Format.PACKED));
        workload.publish(clientA, 300, 0);
        RedisServer node = cluster.getServer(0);
        String blockedKey = findKeyByReplicas(clientA, nodes -> nodes.contains(node.address()));
        String availableKey = findKeyByReplicas(clientA, nodes -> !nodes.contains(node.address()));
        String partition =
                "partition " + clientA.stream(STREAM).locate(blockedKey).partition();

        node.freeze();
        await("the reported problem")
                .untilAsserted(
                        () -> assertContains(clientA.status().problems(), STREAM, partition, "no reachable replica"));
        Subscription subscription = workload.consume(clientA, GROUP);

        workload.publish(clientA, availableKey, "").join();
        assertContains(
                assertThrows(CompletionException.class, workload.publish(clientA, blockedKey, "")::join),
                partition,
                node.address());
        await("the subscription's problem")
                .untilAsserted(() -> assertContains(subscription.health().problems(), partition));
        node.thaw();
        awaitFullReplication(clientA, 3);
        workload.awaitRecovery();
        workload.assertGuaranteesHeld();
    }

    @ParameterizedTest
    @EnumSource
    void repairRestartsWhenTargetIsFlushed(Format format) {
        clientA = cluster.start(3).connect("a");
        clientA.stream(STREAM, new StreamOptions(16, 2, format));
        workload.publish(clientA, 4000, 2000);
        RedisServer node = cluster.getServer(0);
        cluster.network.delay("a", node.address(), Duration.ofMillis(10));

        node.call("FLUSHALL");
        await("the first copied entries").until(() -> RedisInspector.countEntries(node) > 0);
        node.call("FLUSHALL");

        awaitFullReplication(clientA, 3);
        cluster.network.heal();
        cluster.getServer(1).kill();
        workload.assertAllStoredAndDelivered();
    }

    @Test
    void externallyDeletedReplicasAreRepaired() {
        cluster.start(3);
        startWorkload(Format.PACKED);
        RedisServer node = cluster.getServer(0);

        node.call("EVAL", """
                for _, key in ipairs(redis.call('KEYS', '*')) do
                  if redis.call('TYPE', key).ok == 'stream' then redis.call('DEL', key) end
                end""", "0");

        awaitFullReplication(clientA, 3);
        cluster.getServer(1).kill();
        workload.assertAllStoredAndDelivered();
    }

    @Test
    void resumedNodeDeletesStaleReplicasAndDeletedStreams() {
        clientA = cluster.start(3).connect("a");
        clientA.stream(STREAM, new StreamOptions(16, 2, Format.PLAIN));
        workload.publish(clientA, 500, 0);
        cluster.createWorkload("deleted").publish(clientA, 500, 0);
        RedisServer node = cluster.getServer(0);

        node.freeze();
        workload.publish(clientA, 500, 0);
        clientA.stream("deleted").delete();
        awaitFullReplication(clientA, 2);
        node.thaw();

        awaitFullReplication(clientA, 3);
        await("no stale replica").untilAsserted(() -> assertEquals(2000, countAllEntries()));
        workload.assertAllStoredAndDelivered();
    }

    @Test
    void streamDeletionDoesNotScanOtherStreams() {
        clientA = cluster.start(1).connect("a");
        clientA.stream(STREAM, new StreamOptions(1024, 1, Format.PACKED));
        for (int i = 0; i < 20; i++) {
            clientA.stream("small-" + i, new StreamOptions(1, 1, Format.PACKED)).delete();
        }

        // Garbage collection lists each partition once after its creation, and then once every 30 s.
        long listCallCount = Long.parseLong(cluster.getServer(0)
                .call("INFO", "commandstats")
                .replaceAll("(?s).*cmdstat_hkeys:calls=(\\d+).*", "$1"));
        assertTrue(listCallCount < 5 * 1024, listCallCount + " partitions were listed");
    }

    private long countAllEntries() {
        return cluster.servers.stream().mapToLong(RedisInspector::countEntries).sum();
    }
}
