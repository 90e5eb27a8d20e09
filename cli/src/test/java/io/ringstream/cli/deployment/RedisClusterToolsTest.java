package io.ringstream.cli.deployment;

import static io.ringstream.Finding.Check.CLUSTER;
import static io.ringstream.Finding.Check.PERMISSIONS;
import static io.ringstream.Finding.Check.REACHABILITY;
import static io.ringstream.Finding.Check.TOPOLOGY;
import static io.ringstream.Finding.Level.ERROR;
import static io.ringstream.Finding.Level.OK;
import static io.ringstream.Finding.Level.WARNING;
import static io.ringstream.cli.ClusterTestBase.assertSucceeds;
import static io.ringstream.cli.ClusterTestBase.parseJson;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import io.ringstream.Range;
import io.ringstream.RecordStream;
import io.ringstream.RedisStream;
import io.ringstream.Ringstream;
import io.ringstream.StreamOptions;
import io.ringstream.cli.CommandResult;
import io.ringstream.cli.doctor.DoctorResult;
import io.ringstream.testkit.RedisCluster;
import io.ringstream.testkit.RedisServer;
import io.ringstream.testkit.ReplicationGroup;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;

/** Status, doctor, import and export on one Redis Cluster. The tests that change it for good run last. */
@Timeout(120)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class RedisClusterToolsTest {
    private static final String LEAST_ACL =
            "~ringstream:* -@all +eval +evalsha +info +time +get +set +del +unlink +hget +hmget +hgetall"
                    + " +hkeys +hset +hdel +xadd +xlen +xrange +xrevrange +xread +xtrim +xsetid +renamenx +multi +exec";

    /** The node timeout is long, so that the Redis Cluster stays up while a server is down. */
    @AutoClose
    static final RedisCluster redisCluster = RedisCluster.builder()
            .replicas(1)
            .nodeTimeout(Duration.ofSeconds(60))
            .options(DoctorResult.getRecommendedArgs())
            .start();

    /** A member lists a replica only after it has learned by gossip that the replica's offset is positive. */
    @BeforeAll
    static void waitUntilAllReplicasAreListed() {
        List<RedisServer> servers = redisCluster.getServers();
        await().atMost(Duration.ofSeconds(60))
                .until(() -> servers.stream()
                        .allMatch(server -> Collections.frequency(server.callForList("CLUSTER", "SLOTS"), "127.0.0.1")
                                == servers.size()));
    }

    @Test
    @Order(1)
    void doctorChecksEveryShardThroughOneReplica() {
        DoctorResult result = DoctorResult.diagnose(
                        redisCluster.getShard(1).getReplicas().getFirst().uri())
                .assertFinding(REACHABILITY, OK, "3 servers")
                .assertFinding(TOPOLOGY, OK, "3 shards with 3 Redis replicas")
                .assertFinding(CLUSTER, OK, "no cluster 'ringstream' yet");

        assertEquals(List.of(), result.getProblems());
        redisCluster.getServers().forEach(server -> assertEquals("0", server.call("DBSIZE")));
    }

    @Test
    @Order(2)
    void doctorNamesMissingClusterPermissions() {
        String uri = createAclUser(LEAST_ACL + " +cluster|slots +exists");
        assertSucceeds(CommandResult.execute("streams", "create", "orders", "--partitions", "4", "--redis", uri));

        createAclUser(LEAST_ACL);
        String fix = DoctorResult.diagnose(uri)
                .assertFinding(PERMISSIONS, ERROR, "cluster|slots")
                .getProblems()
                .getFirst()
                .fix();
        assertTrue(fix.endsWith("+cluster|slots +exists"), fix);

        createAclUser(LEAST_ACL + " +cluster|slots");
        DoctorResult.diagnose(uri).assertFinding(PERMISSIONS, ERROR, "denies EXISTS");

        createAclUser(LEAST_ACL + " +cluster|slots +exists");
        redisCluster.getServers().forEach(server -> server.call("ACL", "LOG", "RESET"));
        DoctorResult.diagnose(uri)
                .assertFinding(PERMISSIONS, OK, "3 servers")
                .assertFinding(TOPOLOGY, OK, "migrations are unknown");
        redisCluster.getServers().forEach(server -> assertEquals(List.of(), server.callForList("ACL", "LOG")));

        RedisServer replica = redisCluster.getShard(2).getReplicas().getFirst();
        replica.call("ACL", "DELUSER", "app");
        DoctorResult.diagnose(uri).assertFinding(PERMISSIONS, WARNING, "replica " + replica.address() + " rejected");
    }

    @Test
    @Order(3)
    void statusShowsPrimariesAndDoctorFindsNodesAfterSlotMove() {
        String uri = redisCluster.getUri();
        assertSucceeds(CommandResult.execute("streams", "create", "orders", "--partitions", "4", "--redis", uri));
        String firstPrimary = redisCluster.getShard(0).getPrimary().address();
        String secondPrimary = redisCluster.getShard(1).getPrimary().address();
        int slot = redisCluster.getSlots(redisCluster.getShard(0)).length() - 1;
        String node = firstPrimary + "#" + slot;
        DoctorResult.diagnose(uri)
                .assertFinding(CLUSTER, OK, "3 nodes and 1 stream")
                .assertFinding(TOPOLOGY, OK, "3 shards");

        redisCluster.beginMigration(slot, redisCluster.getShard(1));
        DoctorResult.diagnose(uri).assertFinding(TOPOLOGY, WARNING, "slot " + slot + " is being migrated");
        redisCluster.moveSlots(slot, slot, redisCluster.getShard(1));

        DoctorResult.diagnose(uri)
                .assertFinding(REACHABILITY, OK, "3 servers")
                .assertFinding(TOPOLOGY, WARNING, "are on one server, " + secondPrimary)
                .assertFinding(TOPOLOGY, WARNING, "the shard of " + firstPrimary + " has no node");
        JsonNode nodes = parseJson(assertSucceeds(CommandResult.execute("status", "--json", "--redis", uri)))
                .get("nodes");
        assertEquals(3, nodes.size());
        assertEquals(node, nodes.at("/0/address").asText());
        assertEquals(secondPrimary, nodes.at("/0/primary").asText());
        String table = assertSucceeds(CommandResult.execute("status", "--redis", uri));
        assertTrue(table.lines().anyMatch(line -> line.startsWith(node) && line.endsWith(secondPrimary)), table);
    }

    @Test
    @Order(4)
    void exportAndImportFollowSlotMoveAndFailover() {
        int slot = Integer.parseInt(redisCluster.getShard(0).getPrimary().call("CLUSTER", "KEYSLOT", "events"));
        ReplicationGroup source = redisCluster.findShard(slot);
        ReplicationGroup target =
                redisCluster.getShard((redisCluster.getShards().indexOf(source) + 1) % 3);
        var externalStream = new RedisStream(target.getPrimary().uri(), "events", "key");
        try (RedisServer node = RedisServer.builder().password("secret").start();
                Ringstream client = Ringstream.connect(node.uri())) {
            RecordStream original = LargeRecords.publish(client, "original");

            // The key does not exist yet, so the source answers ASK until the migration is complete.
            source.getPrimary().call("CONFIG", "RESETSTAT");
            redisCluster.beginMigration(slot, target);
            var migration = CompletableFuture.runAsync(() -> {
                await().until(() ->
                        source.getPrimary().call("INFO", "errorstats").contains("errorstat_ASK"));
                redisCluster.moveSlots(slot, slot, target);
            });
            original.exportTo(externalStream, Range.all(), LargeRecords.runBeforeSecondPage(() -> {
                migration.join();
                redisCluster.moveSlots(slot, slot, source);
            }));
            redisCluster.moveSlots(slot, slot, target);
            target.awaitReplication();
            RecordStream imported =
                    client.stream("imported", StreamOptions.defaults().withPartitions(1));
            imported.importFrom(externalStream, false, LargeRecords.runBeforeSecondPage(() -> {
                target.getPrimary().kill();
                redisCluster.failOver(target);
            }));

            LargeRecords.assertComplete(imported);
        }
    }

    @Test
    @Order(5)
    void doctorReportsUnreachableMembersAndFullCoverageWithoutReplicas() {
        ReplicationGroup shard = redisCluster.getShards().stream()
                .filter(candidate -> candidate.getServers().stream().allMatch(RedisServer::isAlive))
                .findFirst()
                .orElseThrow();
        RedisServer primary = shard.getPrimary();
        RedisServer replica = shard.getReplicas().getFirst();
        replica.kill();

        DoctorResult.diagnose(primary.uri(), replica.uri())
                .assertFinding(REACHABILITY, WARNING, "the Redis replica " + replica.address() + " refuses")
                .assertFinding(REACHABILITY, WARNING, "the listed server " + replica.address() + " refuses")
                .assertFinding(TOPOLOGY, WARNING, "cluster-require-full-coverage is yes");
        DoctorResult.diagnose("redis://app:secret@" + primary.address())
                .assertFinding(TOPOLOGY, WARNING, "cluster-require-full-coverage is unknown");

        primary.kill();
        RedisServer survivor = redisCluster.getServers().stream()
                .filter(RedisServer::isAlive)
                .findFirst()
                .orElseThrow();
        assertTrue(DoctorResult.diagnose(survivor.uri()).getProblems().stream()
                .anyMatch(finding -> finding.level() == ERROR
                        && finding.message().contains(primary.address())
                        && finding.fix().contains("cluster-announce-ip")));
    }

    @Test
    @Order(6)
    void doctorReportsSingleShardAndUnassignedSlots() {
        // The stopped server reserves a port for the cluster bus, whose default port could be in use.
        try (RedisServer reserved = RedisServer.start()) {
            reserved.kill();
            assertPartialCoverageIsReported(reserved.port());
        }
    }

    private static void assertPartialCoverageIsReported(int busPort) {
        try (RedisServer server =
                RedisServer.start("--cluster-enabled", "yes", "--cluster-port", Integer.toString(busPort))) {
            server.call("CLUSTER", "ADDSLOTSRANGE", "0", "99");

            DoctorResult.diagnose(server.uri())
                    .assertFinding(TOPOLOGY, WARNING, "only 1 shard")
                    .assertFinding(TOPOLOGY, ERROR, "no shard owns 16284 slots");
        }
    }

    private static String createAclUser(String rules) {
        redisCluster
                .getServers()
                .forEach(server -> server.call(("ACL SETUSER app reset on >secret " + rules).split(" ", -1)));
        return "redis://app:secret@" + redisCluster.getShard(0).getPrimary().address();
    }
}
