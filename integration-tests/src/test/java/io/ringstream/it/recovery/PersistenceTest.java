package io.ringstream.it.recovery;

import static io.ringstream.it.Await.await;
import static io.ringstream.it.TestCluster.awaitFullReplication;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.ringstream.Credentials;
import io.ringstream.Finding;
import io.ringstream.RecordStream;
import io.ringstream.Retention;
import io.ringstream.Ringstream;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.StreamOptions;
import io.ringstream.StreamOptions.Format;
import io.ringstream.internal.transport.lettuce.ServerInfo;
import io.ringstream.it.ClusterTest;
import io.ringstream.it.RedisInspector;
import io.ringstream.testkit.Ledger;
import io.ringstream.testkit.RedisServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Persisted data either loads correctly or is rejected with the cause. */
class PersistenceTest extends ClusterTest {
    @TempDir
    Path directory;

    /** Redis skips the truncated transaction at the first start, and executes its first part at the second. */
    @ParameterizedTest
    @CsvSource({
        "PACKED, 2000, NOMKSTREAM",
        "PLAIN, 2000, NOMKSTREAM",
        "PACKED, 0, HSET",
        "PLAIN, 0, HSET",
    })
    void appendOnlyFileTruncatedInAppendLosesNothingAndLeavesNoKey(
            Format format, int paddingBytes, String truncatedCommand) throws IOException {
        RedisServer node = cluster.start(1, RedisServer.builder().appendOnly()).getServer(0);
        clientA = cluster.connect("a");
        RecordStream stream = clientA.stream(
                STREAM, StreamOptions.defaults().withPartitions(1).withFormat(format));
        workload.publish(clientA, 200, paddingBytes);
        Path file = findAppendOnlyFile(node);
        int ledgerEndIndex = (int) Files.size(file);
        // The truncation can remove these records. A large record is staged only if the head accepts its timestamp, so
        // several attempts can be necessary.
        for (int sequence = 0;
                sequence < 100
                        && (sequence == 0
                                || !Files.readString(file, ISO_8859_1)
                                        .substring(ledgerEndIndex)
                                        .contains(truncatedCommand));
                sequence++) {
            workload.ledger.published("cut", sequence, "cut");
            stream.add(
                    "cut",
                    Map.of(
                            "producer",
                            "cut",
                            "n",
                            Integer.toString(sequence),
                            "padding",
                            "x".repeat(5 * paddingBytes)));
            workload.ledger.outcome("cut", sequence, Ledger.Outcome.UNKNOWN);
        }
        workload.closeClient(clientA);
        node.kill();
        String logged = Files.readString(file, ISO_8859_1);
        int recordIndex = logged.lastIndexOf("cut");
        int commandIndex =
                paddingBytes > 0 ? logged.lastIndexOf(truncatedCommand) : logged.indexOf(truncatedCommand, recordIndex);
        assertTrue(commandIndex > ledgerEndIndex, "the append was not logged with " + truncatedCommand);
        Files.writeString(file, logged.substring(0, commandIndex + 2), ISO_8859_1);

        node.restart();
        clientB = cluster.connect("b");
        workload.publish(clientB, 200, paddingBytes).closeClient(clientB);
        node.restart();
        Ringstream last = cluster.connect("c");
        workload.publish(last, 200, paddingBytes);

        awaitFullReplication(last, 1);
        workload.assertAllStoredAndDelivered();
        last.stream(STREAM).delete();
        assertEquals(
                List.of(),
                node.callForList("KEYS", "*:s:*").stream()
                        .filter(key -> !key.endsWith(":meta"))
                        .toList());
    }

    @Test
    void appendOnlyFileTruncatedInTrimKeepsRemainingRecords() throws IOException {
        RedisServer node = cluster.start(1, RedisServer.builder().appendOnly()).getServer(0);
        clientA = cluster.connect("a");
        RecordStream stream = clientA.stream(
                STREAM, StreamOptions.defaults().withPartitions(1).withFormat(Format.PLAIN));
        workload.publish(clientA, 100, 0);
        stream.retain(Retention.keepAll().withMaxRecords(40));
        await("the trim").until(() -> RedisInspector.countEntries(node) == 40);
        clientA.close();
        node.kill();
        Path file = findAppendOnlyFile(node);
        String logged = Files.readString(file, ISO_8859_1);
        Files.writeString(file, logged.substring(0, logged.indexOf("HSET", logged.lastIndexOf("XTRIM"))), ISO_8859_1);

        // Only an unrelated transaction runs between the restarts, so nothing overwrites the partial trim.
        node.restart();
        node.call("EVAL", "redis.call('SET', 'other', 1) redis.call('SET', 'other', 2)", "0");
        node.restart();

        clientB = cluster.connect("b");
        awaitFullReplication(clientB, 1);
        assertEquals(40, clientB.stream(STREAM).length());
    }

    @Test
    void appendOnlyFileTruncatedInFirstAppendLeavesNoStream() throws IOException {
        RedisServer node = cluster.start(1, RedisServer.builder().appendOnly()).getServer(0);
        clientA = cluster.connect("a");
        clientA.stream(STREAM, StreamOptions.defaults().withPartitions(1)).add("key", Map.of("cut", ""));
        clientA.close();
        node.kill();
        Path file = findAppendOnlyFile(node);
        String logged = Files.readString(file, ISO_8859_1);
        Files.writeString(file, logged.substring(0, logged.indexOf("HSET", logged.lastIndexOf("cut"))), ISO_8859_1);

        node.restart();
        clientB = cluster.connect("b");
        awaitFullReplication(clientB, 1);
        clientB.stream(STREAM).delete();
        clientB.close();
        node.restart();

        assertEquals(0, RedisInspector.countEntries(node));
    }

    @Test
    void cleanRestartOfAllNodesReportsOneNoticeWithoutDetectedLoss() {
        clientA = cluster.start(3, RedisServer.builder().appendOnly()).connect("a");
        workload.publish(clientA, 300, 0).closeClient(clientA);
        cluster.servers.forEach(RedisServer::restart);

        clientB = cluster.connect("b");
        List<String> problems = awaitFullReplication(clientB, 3).problems();

        assertEquals(1, problems.size(), problems::toString);
        assertContains(
                problems,
                "no loss was detected",
                "cannot be proved",
                "stream 'orders' partition 0 after",
                "61 more partitions");
        assertEquals(List.of(), log.findLines(" ERROR "));
        clientB.stream(STREAM).dismissLosses();
        assertEquals(List.of(), clientB.status().problems());
    }

    @Test
    void clusterCreationOnEmptiedNodesIsLogged() {
        cluster.start(3).connect("a").close();
        cluster.servers.forEach(RedisServer::restartEmpty);

        String id = cluster.connect("b").status().clusterId();

        assertEquals(2, log.findLines("Created the new, empty cluster").size());
        assertContains(
                log.findLines("(id " + id + ")"), " WARN ", cluster.getServer(0).address());
    }

    @Test
    void serverThatSkippedTransactionsIsRejectedUntilItLoadsThem() throws IOException {
        Path users = Files.writeString(directory.resolve("users.acl"), createUsers("~* &* +@all"));
        RedisServer node = cluster.start(1, RedisServer.builder().appendOnly().options("--aclfile", users.toString()))
                .getServer(0);
        UnaryOperator<Ringstream.Builder> withCredentials =
                builder -> builder.credentials(() -> new Credentials("app", "secret"));
        clientA = cluster.connect("a", withCredentials);
        workload.publish(clientA, 300, 0).closeClient(clientA);

        // The default user keeps only the permissions that the testkit needs to ping the server.
        Files.writeString(users, createUsers("+ping +info"));
        node.restart();
        assumeFalse(
                ServerInfo.parse(node.call("INFO", "server")).replaysAofWithoutAclCheck(),
                "this server loads its append-only file without checking permissions");
        assertFails(
                Reason.UNSUITABLE,
                () -> cluster.connect("b", withCredentials),
                "dropped the transactions",
                "user default off ~* &* +@all");

        Files.writeString(users, createUsers("~* &* +@all"));
        node.restart();
        workload.publish(cluster.connect("c", withCredentials), 100, 0).assertAllStoredAndDelivered();
    }

    @Test
    void restoredSnapshotIsRejectedAndOriginalIsUnchanged() throws IOException {
        clientA = cluster.start(3).connect("a");
        workload.publish(clientA, 100, 0);
        RedisServer restored = restoreOnNewServer(cluster.getServer(0));
        Ringstream.Builder staging = Ringstream.builder().redis(restored.uri());
        String expectedMessage = restored + " is a restored copy of " + cluster.getServer(0);

        assertFails(Reason.CONFLICT, staging::connect, expectedMessage);
        assertFails(Reason.CONFLICT, () -> clientA.nodes().add(restored.uri()), expectedMessage);
        assertContains(
                staging.diagnose().stream()
                        .filter(finding -> finding.level() == Finding.Level.ERROR)
                        .toList(),
                expectedMessage);
        cluster.connect(
                "b",
                Ringstream.builder().redis(restored.uri(), cluster.getServer(1).uri()));
        await("the rejection").untilAsserted(() -> assertContains(log, "has not joined: " + expectedMessage));

        assertEquals(3, clientA.status().nodes().size());
        cluster.getServer(0).kill();
        assertFails(Reason.CONFLICT, staging::connect, expectedMessage);
        workload.assertAllStoredAndDelivered();
    }

    @Test
    void restartedNodeIsAcceptedUnderAlias() {
        clientA = cluster.start(1, RedisServer.builder().appendOnly()).connect("a");
        workload.publish(clientA, 100, 0).closeClient(clientA);
        cluster.getServer(0).restart();
        cluster.addAlias(new InetSocketAddress("127.0.0.9", 1), cluster.getServer(0));

        clientB = cluster.connect("b", Ringstream.builder().redis("127.0.0.9:1"));

        workload.publish(clientB, 100, 0).assertAllStoredAndDelivered();
    }

    private RedisServer restoreOnNewServer(RedisServer original) throws IOException {
        original.call("SAVE");
        RedisServer restored = cluster.addServer();
        Files.copy(original.folder().resolve("dump.rdb"), restored.folder().resolve("dump.rdb"));
        restored.restart();
        return restored;
    }

    private static String createUsers(String defaultPermissions) {
        return "user default on nopass " + defaultPermissions
                + "\nuser app on >secret ~* +@all -@admin -@dangerous +info\n";
    }

    private static Path findAppendOnlyFile(RedisServer node) throws IOException {
        try (Stream<Path> files = Files.list(node.folder().resolve("appendonlydir"))) {
            return files.filter(file -> file.toString().endsWith("incr.aof"))
                    .findFirst()
                    .orElseThrow();
        }
    }
}
