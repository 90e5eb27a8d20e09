package io.ringstream;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.testkit.RedisServers;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Opens snapshots that a release wrote, and that are never written again. Format 1 has two nodes, on ports 1 and 2, and
 * a stream in each entry format. Records 0 to 39 have the key "k" + n % 5; the second node joined after record 19. Group
 * "g" had by then finished all but those with the key "k3".
 */
class StoredFormatTest {
    private static final int RECORD_COUNT = 40;

    @RegisterExtension
    final RedisServers servers = RedisServers.start(2);

    @BeforeEach
    void loadFormat1() throws IOException {
        for (int node = 0; node < 2; node++) {
            try (InputStream snapshot = getClass().getResourceAsStream("format-1-node-" + (node + 1) + ".rdb")) {
                Files.copy(snapshot, servers.get(node).folder().resolve("dump.rdb"));
            }
            servers.get(node).restart();
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void format1DataIsCompleteBeforeAndAfterUpgrade(int formatVersion) {
        try (Ringstream cluster = createBuilder().connect()) {
            awaitRecovery(cluster);
            if (formatVersion == 2) {
                cluster.nodes().upgradeFormat();
            }
            for (String name : List.of("packed", "plain")) {
                RecordStream stream = cluster.stream(name);
                assertEquals(
                        Retention.keepAll().withMaxRecords(1000),
                        stream.describe().retention());
                stream.add("k0", Map.of("n", Integer.toString(RECORD_COUNT)));

                assertDelivers(stream.group("new"), n -> true);
                assertDelivers(stream.group("g"), n -> n >= RECORD_COUNT / 2 || n % 5 == 3);
            }
            assertEquals(formatVersion, cluster.nodes().fetchFormatVersion());
        }
    }

    @Test
    void upgradeIsBlockedByOlderAgentAndThenChangesNodeMarkers() {
        try (Ringstream cluster = createBuilder().connect()) {
            awaitRecovery(cluster);
            servers.get(1)
                    .call(
                            "HSET",
                            "ringstream:ringstream:agents",
                            "old",
                            (System.currentTimeMillis() + 60_000) + " 127.0.0.1:3 1 0 1");

            var failure = assertThrows(RingstreamException.class, cluster.nodes()::upgradeFormat);

            assertTrue(
                    failure.getMessage().contains("agent old at 127.0.0.1:3 runs an older release"),
                    failure::getMessage);
            assertTrue(createBuilder().diagnose().stream()
                    .anyMatch(finding -> finding.fix().contains("ringstream upgrade")));
            assertMarkersStartWith(cluster.status().clusterId());

            servers.get(1).call("HDEL", "ringstream:ringstream:agents", "old");
            cluster.nodes().upgradeFormat();
            assertMarkersStartWith("v2/" + cluster.status().clusterId());

            servers.get(0).restartEmpty();
            awaitRecovery(cluster);
            assertMarkersStartWith("v2/" + cluster.status().clusterId());
        }
    }

    private Ringstream.Builder createBuilder() {
        return Ringstream.builder()
                .redis("127.0.0.1:1")
                .router(address -> address.getPort() <= 2
                        ? servers.get(address.getPort() - 1).socketAddress()
                        : address)
                .createCluster(false);
    }

    private static void awaitRecovery(Ringstream cluster) {
        await().atMost(Duration.ofSeconds(60)).until(() -> cluster.status().underReplicated() == 0);
    }

    private void assertMarkersStartWith(String prefix) {
        servers.forEach(server ->
                assertTrue(server.call("GET", "ringstream:ringstream:node").startsWith(prefix + " ")));
    }

    /** Each key must also have stayed in one partition, which pins the hash. */
    private static void assertDelivers(Group group, IntPredicate isExpected) {
        List<Integer> expected = IntStream.rangeClosed(0, RECORD_COUNT)
                .filter(isExpected)
                .boxed()
                .toList();
        List<Delivery> delivered = new CopyOnWriteArrayList<>();
        Subscription subscription = group.subscribe(delivered::add);
        await().atMost(Duration.ofSeconds(60)).until(() -> delivered.size() >= expected.size());
        subscription.close();

        assertEquals(
                expected.stream().collect(Collectors.groupingBy(n -> "k" + n % 5)),
                delivered.stream()
                        .collect(Collectors.groupingBy(
                                Delivery::key,
                                Collectors.mapping(record -> Integer.valueOf(record.get("n")), Collectors.toList()))));
        assertEquals(
                5,
                delivered.stream()
                        .map(record -> record.key() + " " + record.id().partition())
                        .distinct()
                        .count());
    }
}
