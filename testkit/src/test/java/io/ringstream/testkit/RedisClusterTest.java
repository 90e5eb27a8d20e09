package io.ringstream.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotSame;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** The integration tests cover the remaining operations in CI. {@code -Dtestkit.full=true} runs all tests here. */
class RedisClusterTest {
    private static final String KEY = "foo";
    private static final int KEY_SLOT = 12_182;

    @Test
    void migratesSlotsAndPromotesLaggingReplica() {
        try (RedisCluster cluster =
                RedisCluster.builder().replicas(1).password("p@ss word").start()) {
            assertTrue(cluster.getUri().startsWith("redis://:p%40ss%20word@127.0.0.1:"), cluster.getUri());
            RedisServer source = cluster.findPrimary(KEY_SLOT);
            assertSame(cluster.getShard(2).getServers().getFirst(), source);
            source.call("SET", KEY, "replicated");

            ReplicationGroup target = cluster.getShard(0);
            cluster.beginMigration(KEY_SLOT, target);
            assertTrue(assertThrows(IllegalStateException.class, () -> source.call("GET", "{foo}absent"))
                    .getMessage()
                    .contains("ASK"));
            cluster.moveSlots(KEY_SLOT, KEY_SLOT, target);
            assertTrue(assertThrows(IllegalStateException.class, () -> source.call("GET", KEY))
                    .getMessage()
                    .contains("MOVED"));

            if (cluster.supportsAtomicMigration()) {
                target = cluster.getShard(1);
                cluster.moveSlotsAtomically(KEY_SLOT - 1, KEY_SLOT + 1, target);
            } else {
                assertThrows(
                        UnsupportedOperationException.class,
                        () -> cluster.moveSlotsAtomically(0, 0, cluster.getShard(1)));
            }
            assertSame(target, cluster.findShard(KEY_SLOT));

            RedisServer primary = target.getPrimary();
            target.awaitReplication();
            target.pauseReplication();
            primary.call("SET", KEY, "lost");
            primary.kill();
            assertEquals("replicated", cluster.failOver(target).call("GET", KEY));
            assertEquals(List.of(primary), target.getReplicas());
        }
    }

    @Test
    @EnabledIfSystemProperty(named = "testkit.full", matches = "true")
    void failsOverAutomaticallyAndManually() {
        try (RedisCluster cluster = RedisCluster.builder()
                .replicas(1)
                .nodeTimeout(Duration.ofSeconds(1))
                .start()) {
            ReplicationGroup shard = cluster.findShard(KEY_SLOT);
            RedisServer primary = shard.getPrimary();
            shard.pauseReplication();
            primary.call("SET", KEY, "lost");
            primary.kill();
            assertNotSame(primary, shard.awaitPromotion());

            shard.resumeReplication();
            primary.restart();
            cluster.awaitStable();
            assertEquals("1", shard.getPrimary().call("SETNX", KEY, "kept"));
            assertSame(primary, cluster.failOver(shard));
            assertEquals("kept", primary.call("GET", KEY));
        }
    }

    @Test
    @EnabledIfSystemProperty(named = "testkit.full", matches = "true")
    void addsRebalancesAndRemovesShardsOverTls(@TempDir Path directory) {
        CertificateAuthority authority = CertificateAuthority.create(directory);
        try (RedisCluster cluster = RedisCluster.builder()
                .replicas(1)
                .tls(authority.issue("DNS:localhost", "IP:127.0.0.1"), authority)
                .hostname("localhost")
                .password("secret")
                .start()) {
            assertTrue(cluster.getUri().startsWith("rediss://:secret@localhost:"), cluster.getUri());
            cluster.findPrimary(KEY_SLOT).call("SET", KEY, "value");

            ReplicationGroup addedShard = cluster.addShard();
            assertEquals(0, cluster.getSlots(addedShard).cardinality());
            cluster.rebalance(Map.of(addedShard, 0.01));
            assertEquals(54, cluster.getSlots(addedShard).cardinality(), 3);
            cluster.rebalanceWithoutCli(Map.of(addedShard, 0.02));
            assertEquals(108, cluster.getSlots(addedShard).cardinality(), 3);

            cluster.moveSlots(KEY_SLOT, KEY_SLOT, addedShard);
            cluster.removeShard(addedShard);
            assertEquals("value", cluster.findPrimary(KEY_SLOT).call("GET", KEY));
            assertEquals(
                    6, cluster.findPrimary(0).call("CLUSTER", "NODES").lines().count());
        }
    }

    @Test
    void rejectsInvalidCounts() {
        assertEquals(
                "shardCount must be at least 1, but is 0",
                assertThrows(IllegalArgumentException.class, () -> RedisCluster.start(0, 0))
                        .getMessage());
        assertEquals(
                "replicasPerShard must be at least 0, but is -1",
                assertThrows(IllegalArgumentException.class, () -> RedisCluster.start(3, -1))
                        .getMessage());
    }
}
