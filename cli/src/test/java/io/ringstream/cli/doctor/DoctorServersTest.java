package io.ringstream.cli.doctor;

import static io.ringstream.Finding.Check.CLUSTER;
import static io.ringstream.Finding.Check.EVICTION;
import static io.ringstream.Finding.Check.GOSSIP;
import static io.ringstream.Finding.Check.MAJORITY;
import static io.ringstream.Finding.Check.MEMORY;
import static io.ringstream.Finding.Check.PERMISSIONS;
import static io.ringstream.Finding.Check.PERSISTENCE;
import static io.ringstream.Finding.Check.REACHABILITY;
import static io.ringstream.Finding.Check.VERSION;
import static io.ringstream.Finding.Level.ERROR;
import static io.ringstream.Finding.Level.OK;
import static io.ringstream.Finding.Level.SKIPPED;
import static io.ringstream.Finding.Level.WARNING;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.Ringstream;
import io.ringstream.cli.CommandResult;
import io.ringstream.testkit.CertificateAuthority;
import io.ringstream.testkit.RedisServer;
import io.ringstream.testkit.RedisServers;
import io.ringstream.testkit.TlsServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Diagnostics of servers that do not belong to a cluster yet. */
@Timeout(120)
class DoctorServersTest {
    @RegisterExtension
    final RedisServers servers = RedisServers.start(1, DoctorResult.RECOMMENDED_ARGS);

    private final RedisServer firstServer = servers.get(0);

    @Test
    void correctlyConfiguredServersPassAndStayEmpty() {
        servers.add();
        servers.add();
        DoctorResult doctorResult = DoctorResult.diagnose(servers.uris())
                .assertFinding(REACHABILITY, OK, "3 servers")
                .assertFinding(PERMISSIONS, OK, "3 servers")
                .assertFinding(VERSION, OK, ".")
                .assertFinding(EVICTION, OK, "noeviction")
                .assertFinding(PERSISTENCE, OK, "3 servers")
                .assertFinding(MEMORY, OK, "% of its limit")
                .assertFinding(CLUSTER, OK, "no cluster 'ringstream' yet")
                .assertFinding(MAJORITY, OK, "with 1 down")
                .assertFinding(GOSSIP, SKIPPED, "no agents yet");
        assertEquals(List.of(), doctorResult.getProblems());
        servers.forEach(server -> assertEquals("0", server.call("DBSIZE")));
    }

    @Test
    void warnsThatFewerThanThreeServersTolerateNoFailure() {
        DoctorResult.diagnose(firstServer.uri(), firstServer.uri() + "/1")
                .assertFinding(CLUSTER, WARNING, "/1 is the same server as " + firstServer.address())
                .assertFinding(MAJORITY, WARNING, "one replica");
        DoctorResult.diagnose(firstServer.uri(), servers.add().uri())
                .assertFinding(MAJORITY, WARNING, "two nodes pause");
    }

    @Test
    void reportsKilledAndPausedServersAndChecksTheOthers() {
        RedisServer dead = servers.add();
        RedisServer paused = servers.add();
        dead.kill();
        paused.freeze();
        DoctorResult.diagnose(servers.uris())
                .assertFinding(REACHABILITY, ERROR, dead.address() + " refuses connections")
                .assertFinding(REACHABILITY, ERROR, paused.address() + " does not answer")
                .assertFinding(CLUSTER, ERROR, "needs every listed server")
                .assertFinding(EVICTION, OK, "noeviction");
    }

    @Test
    void checksOfUnreachableServerAreSkipped() {
        firstServer.kill();
        assertEquals(
                List.of(ERROR, SKIPPED),
                DoctorResult.diagnose(firstServer.uri()).findings().stream()
                        .map(finding -> finding.level())
                        .distinct()
                        .toList());
    }

    @Test
    void replicasAndSlotlessOrMixedRedisClusterMembersCannotBeNodes() {
        RedisServer replica = servers.add("--replicaof", "127.0.0.1", String.valueOf(firstServer.port()));
        // Reserves a port for the cluster bus, whose default port could be in use.
        RedisServer reserved = servers.add();
        reserved.kill();
        RedisServer sharded =
                servers.add("--cluster-enabled", "yes", "--cluster-port", String.valueOf(reserved.port()));
        DoctorResult.diagnose(replica.uri(), sharded.uri())
                .assertFinding(VERSION, ERROR, replica.address() + " is a replica")
                .assertFinding(VERSION, ERROR, sharded.address() + " is in cluster mode, but knows no slots");
        DoctorResult.diagnose(firstServer.uri(), sharded.uri())
                .assertFinding(VERSION, ERROR, sharded.address() + " is a Redis Cluster node");
    }

    @Test
    void onlyPoliciesThatCanEvictStreamsAreErrors() {
        firstServer.call("CONFIG", "SET", "maxmemory-policy", "volatile-lru");
        DoctorResult.diagnose(firstServer.uri()).assertFinding(EVICTION, OK, "volatile-lru");
        firstServer.call("CONFIG", "SET", "maxmemory-policy", "allkeys-lfu");
        DoctorResult.diagnose(firstServer.uri()).assertFinding(EVICTION, ERROR, "allkeys-lfu");
    }

    @Test
    void warnsAboutMissingMaxmemoryAndAppendOnlyFile() {
        DoctorResult.diagnose(servers.add(RedisServer.builder()).uri())
                .assertFinding(PERSISTENCE, WARNING, "no append-only file")
                .assertFinding(MEMORY, WARNING, "no memory limit");
    }

    @Test
    void failedSnapshotIsError() throws IOException {
        Files.createDirectory(firstServer.folder().resolve("dump.rdb"));
        firstServer.call("CONFIG", "SET", "save", "3600 1");
        firstServer.call("BGSAVE");
        await().until(() -> firstServer.call("INFO", "persistence").contains("rdb_last_bgsave_status:err"));
        DoctorResult.diagnose(firstServer.uri()).assertFinding(PERSISTENCE, ERROR, "failed its last write");
    }

    @Test
    void highMemoryUsageIsWarningAndOutOfMemoryIsError() {
        RedisServer server = servers.add("--maxmemory", "64mb");
        server.call("SETRANGE", "padding", String.valueOf(20 << 20), "x");
        long usedBytes =
                Long.parseLong(server.call("INFO", "memory").replaceFirst("(?s).*?used_memory:(\\d+).*", "$1"));
        server.call("CONFIG", "SET", "maxmemory", String.valueOf(usedBytes * 10 / 9));
        DoctorResult.diagnose(server.uri()).assertFinding(MEMORY, WARNING, "% full");
        server.call("CONFIG", "SET", "maxmemory", "8mb");
        DoctorResult.diagnose(server.uri())
                .assertFinding(MEMORY, ERROR, "is full")
                .assertFinding(PERMISSIONS, OK, "1 server");
    }

    @Test
    void recommendedAclPassesAndSufficesForCluster() {
        String uri = createAclUser("~ringstream:ringstream:* +@all -@admin -@dangerous +info");
        DoctorResult.diagnose(uri).assertFinding(PERMISSIONS, OK, "1 server").assertFinding(MEMORY, OK, "%");
        try (Ringstream client = Ringstream.connect(uri)) {
            client.stream("orders").add("key", Map.of("item", "tea"));
            DoctorResult.diagnose(uri).assertFinding(CLUSTER, OK, "1 stream");
        }
        assertEquals(List.of(), firstServer.callForList("ACL", "LOG"));
    }

    @Test
    void reportsMissingPermissions() {
        DoctorResult.diagnose(createAclUser("~* +@all -xtrim -unlink"))
                .assertFinding(PERMISSIONS, ERROR, "denies XTRIM, UNLINK on");
        DoctorResult.diagnose(createAclUser("~other:* +@all")).assertFinding(PERMISSIONS, ERROR, "XADD");
        DoctorResult.diagnose(createAclUser("%R~* +@all")).assertFinding(PERMISSIONS, ERROR, "HSET");
        DoctorResult.diagnose(createAclUser("~* +@all -@dangerous")).assertFinding(PERMISSIONS, ERROR, "'info'");
        DoctorResult.diagnose(createAclUser("~* +@all -@scripting")).assertFinding(PERMISSIONS, ERROR, "'eval'");
        DoctorResult.diagnose(servers.add("--rename-command", "XREAD", "").uri())
                .assertFinding(PERMISSIONS, ERROR, "denies XREAD on");
    }

    @Test
    void printedAclFixGrantsMissingPermissions() {
        String uri = createAclUser("~other:* -@all");
        for (int round = 0; round < 2; round++) {
            String fix = DoctorResult.diagnose(uri).getProblems().get(0).fix();
            firstServer.call(
                    fix.substring(fix.indexOf("ACL")).replace("<user>", "app").split(" ", -1));
        }
        DoctorResult.diagnose(uri).assertFinding(PERMISSIONS, OK, "1 server");
    }

    @Test
    void reportsUntrustedCertificate(@TempDir Path directory) {
        CertificateAuthority authority = CertificateAuthority.create(directory);
        try (TlsServer server =
                TlsServer.start(authority.issue("DNS:localhost"), authority, "--tls-auth-clients", "no")) {
            DoctorResult.diagnose(server.uri()).assertFinding(REACHABILITY, ERROR, "TLS handshake");
            String plaintextFix = DoctorResult.diagnose("localhost:" + server.port())
                    .getProblems()
                    .get(0)
                    .fix();
            assertTrue(plaintextFix.contains("write rediss://"), plaintextFix);
            CommandResult trusted = CommandResult.execute(
                    "doctor",
                    "--redis",
                    server.uri(),
                    "--tls-ca",
                    authority.certificate().toString());
            assertEquals(0, trusted.status(), trusted::toString);
        }
    }

    @Test
    void checksServersFromNodeList() {
        new DoctorResult(Ringstream.builder().nodeList(firstServer.uri()).diagnose())
                .assertFinding(REACHABILITY, OK, "1 server");
    }

    @Test
    void textAndJsonOutputOmitPassword() {
        RedisServer authenticatedServer = servers.add(RedisServer.builder().password("right-hunter2"));
        DoctorResult.diagnose(authenticatedServer.address()).assertFinding(PERMISSIONS, ERROR, "needs a password");
        for (String password : List.of("right-hunter2", "wrong-hunter2", "a#b/hunter2")) {
            String uris = "redis://:" + password + "@" + authenticatedServer.address() + "," + firstServer.address();
            for (CommandResult result : List.of(
                    CommandResult.execute("doctor", "--redis", uris),
                    CommandResult.execute("doctor", "--redis", uris, "--json"))) {
                assertEquals(1, result.status(), result::toString);
                assertTrue(result.out().contains("rejected the"), result::toString);
                assertFalse(result.toString().contains("hunter2"), result::toString);
            }
        }
    }

    @Test
    void warningsExitWithZeroAndSharedFixIsPrintedOnce() {
        String uris = servers.add(RedisServer.builder()).uri() + ","
                + servers.add(RedisServer.builder()).uri();
        CommandResult table = CommandResult.execute("doctor", "--redis", uris);
        assertEquals(0, table.status(), table::toString);
        assertEquals(
                1,
                table.out()
                        .lines()
                        .filter(line -> line.contains("Fix: Set appendonly yes"))
                        .count());
        assertTrue(table.out().endsWith("0 errors, 5 warnings\n"), table.out());
        String json = CommandResult.execute("doctor", "--redis", uris, "--json").out();
        assertTrue(
                json.startsWith("{\"errors\":0,\"warnings\":5,\"findings\":[{\"check\":\"reachability\","
                        + "\"level\":\"ok\",\"message\":\"2 servers answered\",\"fix\":null},"),
                json);
    }

    private String createAclUser(String rules) {
        firstServer.call(Stream.of(("ACL SETUSER app reset on >secret " + rules).split(" ", -1))
                .toArray(String[]::new));
        return "redis://app:secret@" + firstServer.address();
    }
}
