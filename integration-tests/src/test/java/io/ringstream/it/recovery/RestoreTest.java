package io.ringstream.it.recovery;

import static io.ringstream.it.Await.await;
import static io.ringstream.it.TestCluster.awaitFullReplication;
import static java.util.stream.Collectors.toSet;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.Finding;
import io.ringstream.Range;
import io.ringstream.RecordId;
import io.ringstream.RecordStream;
import io.ringstream.RestoreReport;
import io.ringstream.Retention;
import io.ringstream.Ringstream;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.StreamOptions;
import io.ringstream.StreamRecord;
import io.ringstream.Subscription;
import io.ringstream.internal.transport.lettuce.ServerInfo;
import io.ringstream.it.ClusterTest;
import io.ringstream.testkit.RedisCluster;
import io.ringstream.testkit.RedisServer;
import io.ringstream.testkit.ReplicationGroup;
import io.ringstream.testkit.SentinelGroup;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.RepetitionInfo;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** Follows "Backup and restore" in docs/operations.md. */
class RestoreTest extends ClusterTest {
    private static final int PARTITION_COUNT = 8;
    private static final String MARKER_KEY = "ringstream:ringstream:node";

    @TempDir
    Path directory;

    @Test
    void restoredClusterHasRecordsAndPositionsAndIsIndependent() {
        clientA = cluster.start(3).connect("a");
        Set<RecordId> handledIds = publishAndConsume(clientA, 100);
        Set<RecordId> unhandledIds = publishRecords(clientA, 50);
        List<RedisServer> originals = cluster.servers.stream().toList();
        List<RedisServer> copies = startServers(takeBackups(originals));
        assertFails(Reason.CONFLICT, createBuilder(copies)::connect, "restored copy", "'ringstream restore'");

        Set<InetSocketAddress> contactedAddresses = ConcurrentHashMap.newKeySet();
        Ringstream.Builder builder = createRecordingBuilder(contactedAddresses).redis(listUris(copies));
        List<Long> changeCounts = readInfoField(copies, "rdb_changes_since_last_save");
        RestoreReport plan = builder.planRestore();
        assertEquals(changeCounts, readInfoField(copies, "rdb_changes_since_last_save"));
        RestoreReport report = builder.restore();

        assertNull(plan.clusterId());
        assertEquals(plan.nodes(), report.nodes());
        assertEquals(
                originals.stream().map(RedisServer::address).toList(),
                report.nodes().stream().map(RestoreReport.Node::originalAddress).toList());
        assertEquals(clientA.status().clusterId(), report.sourceClusterId());
        assertEquals(150, report.recordCount());
        assertEquals(List.of(), report.losses());
        assertEquals(List.of(), report.warnings());
        try (Ringstream observer = createBuilder(copies).observer().connect()) {
            assertEquals(listRecords(clientA), listRecords(observer));
            assertEquals(List.of(), observer.status().agents());
        }
        try (Ringstream restored = builder.connect()) {
            assertEquals(report.clusterId(), restored.status().clusterId());
            assertNotEquals(report.sourceClusterId(), report.clusterId());
            assertNotEquals(clientA.gossipKey(), restored.gossipKey());
            assertEquals(PARTITION_COUNT, restored.stream(STREAM).listLosses().size());
            assertResumesAndAcceptsWrites(restored, 3, handledIds, unhandledIds);
        }
        assertEquals(copies.stream().map(RedisServer::socketAddress).collect(toSet()), contactedAddresses);
        assertEquals(150, clientA.stream(STREAM).length());
        assertEquals(List.of(), clientA.status().agents());
        assertFails(Reason.CONFLICT, builder::restore, "is a current node", "already restored");
    }

    @Test
    void originalsSeeNoConnectionAndInvalidServersAreRefused() {
        clientA = cluster.start(2).connect("a");
        publishRecords(clientA, 10);
        clientA.close();
        List<RedisServer> originals = cluster.servers.stream().toList();
        List<Path> backups = takeBackups(originals);
        RedisServer copy = startServer(backups.getFirst());
        RedisServer secondCopy = startServer(backups.getFirst());
        RedisServer other = cluster.addServer();

        assertRefused(Reason.NOT_FOUND, "there is no backup of cluster 'ringstream'", other);
        assertRefused(Reason.CONFLICT, originals.getLast() + " is a current node", copy, originals.getLast());
        assertRefused(Reason.CONFLICT, "backups of the same node, " + originals.getFirst(), copy, secondCopy);
        Ringstream.connect(other.uri()).close();
        other.call("SAVE");
        other.restart();
        assertRefused(Reason.CONFLICT, "backups of different clusters", copy, other);
        other.kill();
        assertRefused(Reason.UNREACHABLE, "needs every listed server", copy, other);

        List<Long> connectionCounts = countConnections(originals);
        createBuilder(List.of(copy)).restore();
        try (Ringstream restored = Ringstream.connect(copy.uri())) {
            assertEquals(10, restored.stream(STREAM).length());
        }
        // Reading the counter is itself one connection.
        assertEquals(connectionCounts.stream().map(count -> count + 1).toList(), countConnections(originals));
    }

    @Test
    void appendOnlyFilesOfFormat1AreRestoredWithOneMissing() throws IOException {
        clientA = cluster.start(3, "--appendonly", "yes").connect("a");
        Set<RecordId> handledIds = publishAndConsume(clientA, 100);
        Set<RecordId> unhandledIds = publishRecords(clientA, 50);
        clientA.close();
        List<RedisServer> copies = new ArrayList<>();
        for (RedisServer original : List.of(cluster.getServer(0), cluster.getServer(1))) {
            convertToFormat1(original);
            RedisServer copy = cluster.addServer("--appendonly", "yes");
            copy.kill();
            try (Stream<Path> files = Files.list(original.folder().resolve("appendonlydir"))) {
                files.forEach(file ->
                        copyFile(file, copy.folder().resolve("appendonlydir").resolve(file.getFileName())));
            }
            copy.restart();
            copies.add(copy);
        }
        copies.add(cluster.addServer());

        RestoreReport report = createBuilder(copies).restore();

        assertEquals(List.of(cluster.getServer(2).address()), report.missingNodes());
        assertNull(report.nodes().getLast().originalAddress());
        assertEquals(List.of(), report.losses());
        assertTrue(copies.getLast().call("GET", MARKER_KEY).startsWith(report.clusterId()));
        try (Ringstream restored = createBuilder(copies).connect()) {
            assertEquals(1, restored.nodes().fetchFormatVersion());
            assertResumesAndAcceptsWrites(restored, 3, handledIds, unhandledIds);
        }
    }

    @Test
    void backupsFromBeforeAndAfterViewChangeRepairAndRetentionAreCombined() {
        clientA = cluster.start(3).connect("a");
        Set<RecordId> earlyIds = publishAndConsume(clientA, 200);
        RecordStream trimmed =
                clientA.stream("trimmed", StreamOptions.defaults().withPartitions(1));
        IntStream.range(0, 20).forEach(index -> trimmed.add("key", Map.of("n", Integer.toString(index))));
        List<Path> backups =
                new ArrayList<>(takeBackups(cluster.servers.stream().toList()));

        // Each join seals segments, which repair then copies and merges under ids that the early backups lack.
        List<RedisServer> joinedServers = List.of(cluster.addServer(), cluster.addServer());
        for (RedisServer server : joinedServers) {
            publishAndConsume(clientA, 100);
            clientA.nodes().add(server.uri());
        }
        publishAndConsume(clientA, 100);
        trimmed.retain(Retention.keepAll().withMaxRecords(5));
        await("the trim").until(() -> trimmed.length() == 5);
        awaitFullReplication(clientA, 5);
        backups.addAll(takeBackups(joinedServers.subList(1, 2)));
        List<RedisServer> copies = startServers(backups);

        RestoreReport report = createBuilder(copies).restore();

        assertEquals(List.of(joinedServers.getFirst().address()), report.missingNodes());
        assertContains(report.losses(), "stream 'orders' partition");
        try (Ringstream restored = createBuilder(copies).connect()) {
            awaitFullReplication(restored, 4);
            List<String> records = listRecords(restored);
            assertTrue(listRecords(clientA).containsAll(records));
            assertTrue(listIds(restored).containsAll(earlyIds));
            assertEquals(5, restored.stream("trimmed").range().count());
            assertEquals(records.size() + 5, report.recordCount());

            Set<RecordId> newIds = publishRecords(restored, 50);
            Set<RecordId> deliveredIds = consumeAll(restored);
            assertTrue(deliveredIds.containsAll(newIds));
            assertFalse(deliveredIds.removeAll(earlyIds), "records were redelivered");
        }
    }

    @Test
    void interruptedRestoreIsCompletedByTheNext() {
        clientA = cluster.start(3).connect("a");
        Set<RecordId> handledIds = publishAndConsume(clientA, 100);
        Set<RecordId> unhandledIds = publishRecords(clientA, 50);
        List<RedisServer> copies =
                startServers(takeBackups(cluster.servers.stream().toList()));
        // Servers are restored in the order of their run ids.
        RedisServer lastServer = copies.stream()
                .max(Comparator.comparing(server -> readInfoText(server, "run_id")))
                .orElseThrow();
        lastServer.call("ACL", "SETUSER", "default", "-set");
        assertFails(Reason.DENIED, createBuilder(copies)::restore, "the restore is incomplete", "run it again");
        lastServer.call("ACL", "SETUSER", "default", "+set");
        // This server loses its part of the restore, because it loads the backup again.
        copies.stream()
                .filter(server -> !server.equals(lastServer))
                .findFirst()
                .orElseThrow()
                .restart();

        RestoreReport report = createBuilder(copies).restore();

        assertTrue(report.resumed());
        assertEquals(2, report.nodes().size());
        try (Ringstream restored = createBuilder(copies).connect()) {
            assertEquals(report.clusterId(), restored.status().clusterId());
            assertResumesAndAcceptsWrites(restored, 3, handledIds, unhandledIds);
        }
    }

    @Test
    void format1BackupIsRestoredOnSentinelGroupWithFormat2() {
        clientA = cluster.start(1).connect("a");
        Set<RecordId> handledIds = publishAndConsume(clientA, 20);
        Set<RecordId> unhandledIds = publishRecords(clientA, 10);
        clientA.close();
        convertToFormat1(cluster.getServer(0));
        try (SentinelGroup sentinels = SentinelGroup.builder()
                .sentinels(1)
                .failureTimeout(Duration.ofMinutes(1))
                .start()) {
            loadBackup(sentinels.getMaster(0).getPrimary(), takeBackup(cluster.getServer(0)));
            Ringstream.Builder builder = Ringstream.builder().redis(sentinels.getUris());
            assertFails(Reason.CONFLICT, builder::connect, "'ringstream restore'");

            assertContains(builder.restore().warnings(), "the storage format is raised to 2");

            try (Ringstream restored = builder.connect()) {
                assertResumesAndAcceptsWrites(restored, 1, handledIds, unhandledIds);
            }
        }
    }

    @Test
    void copyOfRedisClusterIsRefusedUntilItIsRestored() {
        try (RedisCluster original = RedisCluster.start(3, 0);
                RedisCluster copy = RedisCluster.start(3, 0)) {
            Set<RecordId> handledIds;
            Set<RecordId> unhandledIds;
            try (Ringstream client = Ringstream.connect(original.getUri())) {
                handledIds = publishAndConsume(client, 100);
                unhandledIds = publishRecords(client, 50);
            }
            List<Path> backups = takeBackups(original.getShards().stream()
                    .map(ReplicationGroup::getPrimary)
                    .toList());
            List<RedisServer> copies = copy.getServers();
            IntStream.range(0, 3).forEach(index -> loadBackup(copies.get(index), backups.get(index)));
            Ringstream.Builder builder = Ringstream.builder().redis(copy.getUri());
            assertFails(Reason.CONFLICT, builder::connect, "is a restored copy of the one at", "'ringstream restore'");
            assertTrue(builder.diagnose().stream()
                    .anyMatch(finding -> finding.level() == Finding.Level.ERROR
                            && finding.message().contains("is a restored copy of the one at")));
            assertFails(Reason.CONFLICT, Ringstream.builder().redis(original.getUri())::restore, "is a current node");

            List<Long> connectionCounts = countConnections(original.getServers());
            RestoreReport report = builder.restore();
            try (Ringstream restored = builder.connect()) {
                assertEquals(report.clusterId(), restored.status().clusterId());
                assertResumesAndAcceptsWrites(restored, 3, handledIds, unhandledIds);
            }
            assertEquals(
                    connectionCounts.stream().map(count -> count + 1).toList(),
                    countConnections(original.getServers()));

            // Once the recorded members are gone, the same data is that Redis Cluster after all its addresses have
            // changed.
            original.getServers().forEach(RedisServer::kill);
            IntStream.range(0, 3).forEach(index -> loadBackup(copies.get(index), backups.get(index)));
            try (Ringstream moved = builder.connect()) {
                assertEquals(report.sourceClusterId(), moved.status().clusterId());
                assertResumesAndAcceptsWrites(moved, 3, handledIds, unhandledIds);
            }
        }
    }

    /** Takes each backup after another view change, while two clients publish and consume. */
    @RepeatedTest(5)
    @EnabledIfSystemProperty(named = "restore.long", matches = "true")
    void backupsUnderLoadLackOnlyNewerOrReportedRecords(RepetitionInfo repetition) {
        var random = new Random(repetition.getCurrentRepetition());
        cluster.start(4);
        startWorkload(StreamOptions.defaults().withPartitions(PARTITION_COUNT));
        Set<RecordId> earlyIds = listIds(clientA);
        List<Path> backups = new ArrayList<>();
        for (RedisServer server : cluster.servers.stream().toList()) {
            backups.add(takeBackup(server));
            clientA.nodes().add(cluster.getServer(random.nextInt(4)).uri(), 1 + random.nextInt(4), "");
            workload.runFor(Duration.ofMillis(random.nextInt(1500)));
        }
        workload.stopPublishing();
        List<RedisServer> copies = startServers(backups);

        RestoreReport report = createBuilder(copies).restore();

        try (Ringstream restored = createBuilder(copies).connect()) {
            List<String> records = listRecords(restored);
            assertEquals(report.recordCount(), Set.copyOf(records).size());
            assertTrue(Set.copyOf(listRecords(clientA)).containsAll(records));
            earlyIds.removeAll(listIds(restored));
            earlyIds.forEach(id -> assertContains(report.losses(), "partition " + id.partition() + " may lack"));
            awaitFullReplication(restored, 4);
            assertEquals(records, listRecords(restored));
            Set<RecordId> newIds = publishRecords(restored, 50);
            assertTrue(consumeAll(restored).containsAll(newIds));
        }
    }

    private static List<Long> countConnections(List<RedisServer> servers) {
        return readInfoField(servers, "total_connections_received");
    }

    private static void assertResumesAndAcceptsWrites(
            Ringstream restored, int nodeCount, Set<RecordId> handledIds, Set<RecordId> unhandledIds) {
        awaitFullReplication(restored, nodeCount);
        Set<RecordId> expectedIds = new HashSet<>(unhandledIds);
        expectedIds.addAll(publishRecords(restored, 20));
        assertEquals(expectedIds, consumeAll(restored));
        expectedIds.addAll(handledIds);
        assertEquals(expectedIds, listIds(restored));
    }

    private static void assertRefused(Reason reason, String expectedText, RedisServer... servers) {
        assertFails(reason, createBuilder(List.of(servers))::restore, expectedText);
    }

    private static Set<RecordId> publishRecords(Ringstream client, int recordCount) {
        RecordStream stream = client.stream(STREAM, StreamOptions.defaults().withPartitions(PARTITION_COUNT));
        List<CompletableFuture<RecordId>> ids = IntStream.range(0, recordCount)
                .mapToObj(index -> stream.submit("key-" + index, Map.of("n", Integer.toString(index))))
                .toList();
        return ids.stream().map(CompletableFuture::join).collect(toSet());
    }

    private static Set<RecordId> publishAndConsume(Ringstream client, int recordCount) {
        Set<RecordId> ids = publishRecords(client, recordCount);
        consumeAll(client);
        return ids;
    }

    private static Set<RecordId> consumeAll(Ringstream client) {
        Set<RecordId> ids = ConcurrentHashMap.newKeySet();
        try (Subscription _ = client.stream(STREAM).group(GROUP).subscribe(record -> ids.add(record.id()))) {
            await("no lag")
                    .ignoreExceptionsInstanceOf(RingstreamException.class)
                    .until(() -> client.stream(STREAM).group(GROUP).describe().lag() == 0);
        }
        return ids;
    }

    private static Set<RecordId> listIds(Ringstream client) {
        return client.stream(STREAM)
                .range(Range.all().onGap(_ -> {}))
                .map(StreamRecord::id)
                .collect(toSet());
    }

    private static List<String> listRecords(Ringstream client) {
        return client.stream(STREAM)
                .range(Range.all().onGap(_ -> {}))
                .map(record -> record.id() + " " + record.key() + " " + record.get("n"))
                .toList();
    }

    private static Ringstream.Builder createBuilder(List<RedisServer> servers) {
        return Ringstream.builder().redis(listUris(servers));
    }

    /** The builder's clients record the address of each connection to a server or an agent in {@code contactedAddresses}. */
    private static Ringstream.Builder createRecordingBuilder(Set<InetSocketAddress> contactedAddresses) {
        return Ringstream.builder().router(address -> {
            contactedAddresses.add(address);
            return address;
        });
    }

    private static String[] listUris(List<RedisServer> servers) {
        return servers.stream().map(RedisServer::uri).toArray(String[]::new);
    }

    private List<Path> takeBackups(List<RedisServer> servers) {
        return servers.stream().map(this::takeBackup).toList();
    }

    private Path takeBackup(RedisServer server) {
        server.call("BGSAVE");
        await("the snapshot")
                .until(() -> readInfoText(server, "rdb_bgsave_in_progress").equals("0"));
        Path backup = directory.resolve(server.port() + ".rdb");
        copyFile(server.folder().resolve("dump.rdb"), backup);
        return backup;
    }

    private List<RedisServer> startServers(List<Path> backups) {
        return backups.stream().map(this::startServer).toList();
    }

    private RedisServer startServer(Path backup) {
        RedisServer server = cluster.addServer();
        loadBackup(server, backup);
        return server;
    }

    private static void loadBackup(RedisServer server, Path backup) {
        server.kill();
        copyFile(backup, server.folder().resolve("dump.rdb"));
        server.restart();
    }

    private static void copyFile(Path source, Path target) {
        try {
            Files.copy(source, target, StandardCopyOption.REPLACE_EXISTING);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The format version is the state's first field: tag 8, and then its value. */
    private static void convertToFormat1(RedisServer server) {
        server.call("EVAL", """
                redis.call('HSET', KEYS[1], 'chosen', '\\8\\1' .. string.sub(redis.call('HGET', KEYS[1], 'chosen'), 3))
                redis.call('SET', KEYS[2], string.sub(redis.call('GET', KEYS[2]), 4))""", "2", "ringstream:ringstream:state", MARKER_KEY);
    }

    private static List<Long> readInfoField(List<RedisServer> servers, String fieldName) {
        return servers.stream()
                .map(server -> Long.parseLong(readInfoText(server, fieldName)))
                .toList();
    }

    private static String readInfoText(RedisServer server, String fieldName) {
        return ServerInfo.parse(server.call("INFO")).getString(fieldName);
    }
}
