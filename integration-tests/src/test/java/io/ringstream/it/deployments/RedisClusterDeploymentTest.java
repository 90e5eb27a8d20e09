package io.ringstream.it.deployments;

import static io.ringstream.it.Await.await;
import static io.ringstream.it.TestCluster.awaitFullReplication;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.ringstream.ClusterStatus;
import io.ringstream.Credentials;
import io.ringstream.Pem;
import io.ringstream.Ringstream;
import io.ringstream.RingstreamException;
import io.ringstream.it.DocumentedAcl;
import io.ringstream.it.Workload;
import io.ringstream.testkit.CertificateAuthority;
import io.ringstream.testkit.RedisCluster;
import io.ringstream.testkit.RedisServer;
import io.ringstream.testkit.ReplicationGroup;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** The guarantees under load on a Redis Cluster, through failovers and resharding. */
class RedisClusterDeploymentTest extends DeploymentTest {
    /** A shard with this weight gets about 16 slots, which move quickly. */
    private static final double SMALL_WEIGHT = 0.003;

    /** The default of Redis, which prevents a failover that a test does not request. */
    private static final Duration DEFAULT_NODE_TIMEOUT = Duration.ofSeconds(15);

    private RedisCluster redis;

    @AfterEach
    void closeClientsAndServers() {
        try (var _ = redis) {
            cluster.close();
        }
    }

    @Test
    void streamSpreadsOverAllShardsAndSurvivesFailovers() {
        startWorkloadOn(RedisCluster.builder().replicas(1));
        assertEvenSpread();

        ReplicationGroup shard = redis.getShard(0);
        killPrimaryWithLaggingReplica(shard);
        shard.awaitPromotion();
        awaitOneNodePerShard();

        redis.failOver(redis.getShard(1));
        awaitOneNodePerShard();

        assertEvenSpread();
        assertNothingLost();
    }

    @Test
    void addedShardTakesWritesAndRemovedShardIsRepairedAway() {
        startWorkloadOn(RedisCluster.builder().nodeTimeout(DEFAULT_NODE_TIMEOUT));

        ReplicationGroup addedShard = redis.addShard();
        redis.rebalance(Map.of(addedShard, SMALL_WEIGHT));
        awaitOneNodePerShard();
        assertEvenSpread();

        int slot = redis.getSlots(addedShard).length() - 1;
        List<String> foreignKeys = writeForeignKeys(slot);
        redis.removeShard(addedShard);
        awaitOneNodePerShard();

        assertEvenSpread();
        assertNothingLost();
        assertForeignKeysUnchanged(slot, foreignKeys);
    }

    @Test
    void tlsAclAndHostNamesWorkWhileAllTagsMove(@TempDir Path directory) throws IOException {
        CertificateAuthority authority = CertificateAuthority.create(directory);
        redis = RedisCluster.builder()
                .nodeTimeout(DEFAULT_NODE_TIMEOUT)
                .tls(authority.issue("DNS:localhost"), authority)
                .hostname("localhost")
                .password("admin")
                .options(("--user app on >secret " + DocumentedAcl.readRules() + " +cluster|slots +exists")
                        .split(" ", -1))
                .start();
        startWorkload(() -> Ringstream.builder()
                .redis(redis.getAddress(redis.getShard(1).getPrimary()))
                .tls(Pem.trust(authority.certificate()), null)
                .credentials(() -> new Credentials("app", "secret")));

        moveAllTags(redis::moveSlots);

        clientA.status().nodes().forEach(node -> assertTrue(node.address().startsWith("localhost:"), node::address));
        workload.assertAllStoredAndDelivered();
        // A move counts as a restart if the primaries cannot be queried in time, which TLS handshakes on a loaded
        // machine can cause. Only a notice of possible loss may follow.
        clientA.stream(STREAM).listLosses().forEach(notice -> assertContains(notice, "no loss was detected"));
        redis.getServers().forEach(server -> assertEquals("", server.call("ACL", "LOG")));
    }

    @Test
    @EnabledIfSystemProperty(named = FULL_RUN_PROPERTY, matches = "true")
    void atomicMigrationOfAllTagsLosesNothing() {
        startWorkloadOn(RedisCluster.builder().replicas(1));
        assumeTrue(redis.supportsAtomicMigration(), "the server has no atomic slot migration");

        moveAllTags(redis::moveSlotsAtomically);

        assertNothingLost();
    }

    @Test
    @EnabledIfSystemProperty(named = FULL_RUN_PROPERTY, matches = "true")
    void fullRebalanceAndRemovalOfSeedShardLoseNothing() {
        startWorkloadOn(RedisCluster.builder().replicas(1).nodeTimeout(DEFAULT_NODE_TIMEOUT));

        redis.addShard();
        redis.rebalance();
        awaitOneNodePerShard();
        assertEvenSpread();
        redis.removeShard(redis.getShard(0));
        awaitOneNodePerShard();

        assertNothingLost();
    }

    @Test
    @EnabledIfSystemProperty(named = FULL_RUN_PROPERTY, matches = "true")
    void writesResumeBeforeReplicaIsPromoted() {
        startWorkloadOn(RedisCluster.builder().replicas(1).nodeTimeout(Duration.ofMinutes(10)));
        ReplicationGroup shard = redis.getShard(0);

        RedisServer killedPrimary = killPrimaryWithLaggingReplica(shard);
        workload.awaitProgress();
        assertEquals(killedPrimary, shard.getPrimary());

        redis.failOver(shard);
        awaitOneNodePerShard();
        assertNothingLost();
    }

    @Test
    @EnabledIfSystemProperty(named = FULL_RUN_PROPERTY, matches = "true")
    void pausedPrimaryThatWasReplacedAcknowledgesNoStaleWrite() {
        startWorkloadOn(RedisCluster.builder().replicas(1));
        ReplicationGroup shard = redis.getShard(0);
        RedisServer primary = shard.getPrimary();

        primary.freeze();
        shard.awaitPromotion();
        workload.awaitProgress();
        primary.thaw();
        redis.awaitStable();
        awaitOneNodePerShard();

        assertNothingLost();
    }

    @Test
    @EnabledIfSystemProperty(named = FULL_RUN_PROPERTY, matches = "true")
    void stalledMigrationOfOneTagBlocksNoWrite() {
        startWorkloadOn(RedisCluster.builder().replicas(1));
        int slot = redis.getSlots(redis.getShard(0)).length() - 1;

        redis.beginMigration(slot, redis.getShard(1));
        workload.publish(clientA, 200, 8000).awaitProgress();
        redis.moveSlots(slot, slot, redis.getShard(1));
        awaitOneNodePerShard();

        assertNothingLost();
    }

    /** The seed is the last server of the first shard, which is a replica if the shard has one. */
    private void startWorkloadOn(RedisCluster.Builder builder) {
        redis = builder.start();
        String seedUri = redis.getUri(redis.getShard(0).getServers().getLast());
        startWorkload(() -> Ringstream.builder().redis(seedUri));
        awaitOneNodePerShard();
    }

    /** Moves the slot of each node to the next shard, without waiting for a repair in between. */
    private void moveAllTags(SlotMigration migration) {
        List<ReplicationGroup> shards = redis.getShards();
        for (ClusterStatus.Node node : clientA.status().nodes()) {
            int slot = parseSlot(node.address());
            migration.moveSlots(slot, slot, shards.get((shards.indexOf(redis.findShard(slot)) + 1) % shards.size()));
        }
        awaitOneNodePerShard();
    }

    /** Waits until each shard has exactly one node, all are up and fully replicated, and the workload progresses. */
    private void awaitOneNodePerShard() {
        workload.awaitProgress();
        await("one node per shard")
                .ignoreExceptionsInstanceOf(RingstreamException.class)
                .untilAsserted(() -> {
                    ClusterStatus status = clientA.status();
                    assertEquals(redis.getShards().size(), status.nodes().size(), status::toString);
                    assertEquals(
                            Set.copyOf(redis.getShards()),
                            status.nodes().stream()
                                    .map(node -> redis.findShard(parseSlot(node.address())))
                                    .collect(Collectors.toSet()),
                            status::toString);
                });
        awaitFullReplication(clientA, redis.getShards().size());
        workload.awaitProgress();
    }

    /** Asserts that the shards have equal shares and take writes, and that a key's replicas are on different nodes. */
    private void assertEvenSpread() {
        double expectedHeadCount = (double) PARTITION_COUNT / redis.getShards().size();
        for (ClusterStatus.Node node : clientA.status().nodes()) {
            assertEquals(expectedHeadCount, node.heads(), 1, node::toString);
            assertEquals(2 * expectedHeadCount, node.copies(), 2, node::toString);
            RedisServer primary = redis.findPrimary(parseSlot(node.address()));
            primary.call("CONFIG", "RESETSTAT");
            await("appends on " + primary)
                    .until(() -> primary.call("INFO", "commandstats").contains("cmdstat_xadd"));
        }
        for (int i = 0; i < Workload.KEY_COUNT; i++) {
            List<String> replicas = clientA.stream(STREAM).locate("key-" + i).nodes();
            assertEquals(2, Set.copyOf(replicas).size(), replicas::toString);
        }
    }

    /** Writes keys of another application into a node's slot, one of which differs from the node's only by prefix. */
    private List<String> writeForeignKeys(int slot) {
        RedisServer primary = redis.findPrimary(slot);
        String nodeKey = primary.call("CLUSTER", "GETKEYSINSLOT", Integer.toString(slot), "1");
        String tag = nodeKey.substring(nodeKey.indexOf('{'), nodeKey.indexOf('}') + 1);
        List<String> keys = List.of(tag, "session:" + tag, "other-" + nodeKey, "ringstream:other:" + tag + ":node");
        keys.forEach(key -> primary.call("SET", key, "value of " + key));
        return keys;
    }

    /** Also asserts that all other keys have the prefix of this Ringstream cluster. */
    private void assertForeignKeysUnchanged(int slot, List<String> foreignKeys) {
        foreignKeys.forEach(
                key -> assertEquals("value of " + key, redis.findPrimary(slot).call("GET", key)));
        List<String> keys = new ArrayList<>();
        redis.getShards().forEach(shard -> keys.addAll(shard.getPrimary().callForList("KEYS", "*")));
        keys.removeIf(key -> key.startsWith("ringstream:ringstream:{"));
        assertEquals(Set.copyOf(foreignKeys), Set.copyOf(keys));
    }

    private static int parseSlot(String nodeAddress) {
        return Integer.parseInt(nodeAddress.substring(nodeAddress.indexOf('#') + 1));
    }

    private interface SlotMigration {
        void moveSlots(int firstSlot, int lastSlot, ReplicationGroup target);
    }
}
