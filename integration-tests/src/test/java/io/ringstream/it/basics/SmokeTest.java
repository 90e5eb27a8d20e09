package io.ringstream.it.basics;

import static io.ringstream.it.Await.await;
import static io.ringstream.it.TestCluster.awaitFullReplication;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.ClientHealth;
import io.ringstream.ClusterStatus;
import io.ringstream.Delivery;
import io.ringstream.RecordId;
import io.ringstream.RecordStream;
import io.ringstream.Ringstream;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.StreamOptions;
import io.ringstream.StreamOptions.Format;
import io.ringstream.it.ClusterTest;
import io.ringstream.it.RedisInspector;
import io.ringstream.testkit.FaultNetwork;
import io.ringstream.testkit.RedisServer;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class SmokeTest extends ClusterTest {
    @ParameterizedTest
    @EnumSource
    void twoGroupsReceiveEveryRecordOnceInSameOrder(Format format) {
        cluster.start(3);
        startWorkload(format);
        workload.consume(clientB, "audit");
        workload.publish(clientA, 5000, 100);

        workload.assertAllStoredAndDelivered();
        assertEquals(workload.ledger.acknowledged(), clientB.stream(STREAM).length());
        assertEquals(List.of(), awaitFullReplication(clientA, 3).problems());
        assertEquals(ClientHealth.State.UP, clientA.health().state());
        assertEquals(log.findLines("Created the new, empty cluster"), log.findLines(" WARN "));
        assertEquals(List.of(), log.findLines(" ERROR "));
    }

    @ParameterizedTest
    @EnumSource
    void textAndBinaryFieldsRoundTrip(Format format) throws InterruptedException {
        RecordStream orders = cluster.start(2).connect("a").stream(
                "orders: {ü} *\r\n", StreamOptions.defaults().withFormat(format));
        byte[] allByteValues = new byte[256];
        IntStream.range(0, 256).forEach(i -> allByteValues[i] = (byte) i);
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("z", "tea ☕ 𝄞\r\n");
        fields.put("", "");
        fields.put("bytes", allByteValues);
        BlockingQueue<Delivery> received = new LinkedBlockingQueue<>();
        orders.group(GROUP).subscribe(received::add);

        RecordId id = orders.add(allByteValues, fields);

        Delivery record = received.take();
        assertEquals(id, record.id());
        assertArrayEquals(allByteValues, record.keyBytes());
        assertEquals(
                List.copyOf(fields.keySet()), List.copyOf(record.fieldBytes().keySet()));
        assertEquals(fields.get("z"), record.get("z"));
        assertEquals("", record.get(""));
        assertArrayEquals(allByteValues, record.getBytes("bytes"));
    }

    @Test
    void acknowledgedRecordIsStoredOnExactlyItsReplicas() {
        clientA = cluster.start(3).connect("a");
        clientA.stream(STREAM).add("customer-42", Map.of("item", "tea"));

        Set<String> replicas = cluster.servers.stream()
                .filter(server -> RedisInspector.countEntries(server) == 1)
                .map(RedisServer::address)
                .collect(Collectors.toSet());
        assertEquals(2, replicas.size());
        assertEquals(Set.copyOf(clientA.stream(STREAM).locate("customer-42").nodes()), replicas);
    }

    @Test
    void singleNodeClusterDeliversRecords() {
        cluster.start(1);
        startWorkload(Format.PACKED);

        workload.assertAllStoredAndDelivered();
        assertEquals(List.of(), awaitFullReplication(clientA, 1).problems());
    }

    @Test
    void concurrentClientsCreateOneClusterRegardlessOfAddressOrder() {
        cluster.start(3);
        List<CompletableFuture<Ringstream>> connecting = IntStream.range(0, 4)
                .mapToObj(i -> CompletableFuture.supplyAsync(
                        () -> {
                            List<String> uris = Arrays.asList(cluster.servers.uris());
                            Collections.rotate(uris, i);
                            return cluster.connect(
                                    "app-" + i, Ringstream.builder().redis(String.join(",", uris)));
                        },
                        task -> new Thread(task).start()))
                .toList();
        List<Ringstream> clients =
                connecting.stream().map(CompletableFuture::join).toList();

        ClusterStatus first = awaitFullReplication(clients.get(0), 3);
        for (Ringstream client : clients) {
            assertEquals(first.clusterId(), client.status().clusterId());
            assertEquals(first.ringChecksum(), client.status().ringChecksum());
            await("all agents").until(() -> client.health().agents() == 4);
            workload.publish(client, 100, 0);
        }
        workload.assertAllStoredAndDelivered();
    }

    @Test
    void clientDiscoversAllNodesFromOneAddress() {
        workload.publish(cluster.start(3).connect("a"), 200, 0);

        clientB = cluster.connect(
                "b", Ringstream.builder().redis(cluster.getServer(2).uri()));

        workload.consume(clientB, GROUP);
        workload.assertAllStoredAndDelivered();
        awaitFullReplication(clientB, 3);
    }

    @Test
    void clustersWithDifferentNamesAreIsolatedOnSharedServers() {
        clientA = cluster.start(2).connect("a");
        clientB = cluster.connect("b", builder -> builder.cluster("other"));

        workload.publish(clientA, 100, 0);
        clientB.stream(STREAM).add("key", Map.of("item", "tea"));

        workload.assertAllStoredAndDelivered();
        assertEquals(1, clientB.stream(STREAM).length());
        assertEquals(1, clientB.health().agents());
    }

    @Test
    void closeFlushesInFlightRecordsAndRejectsLaterOnes() {
        clientA = cluster.start(3).connect("a");
        cluster.network.delay("a", FaultNetwork.ANYONE, Duration.ofMillis(50));
        RecordStream orders = clientA.stream(STREAM);
        List<CompletableFuture<RecordId>> outcomes = IntStream.range(0, 500)
                .mapToObj(i -> orders.addAsync("key-" + i, Map.of("n", "" + i)))
                .toList();

        clientA.close();

        assertTrue(outcomes.stream().allMatch(record -> record.isDone() && !record.isCompletedExceptionally()));
        assertFails(Reason.CLOSED, () -> orders.add("late", Map.of("n", "0")), "closed");
        assertEquals(500, cluster.connect("b").stream(STREAM).length());
    }

    @Test
    void closedClientLeavesNoConnectionOrRegistration() {
        cluster.start(3);
        startWorkload(Format.PACKED);

        workload.closeClient(clientA);
        assertEquals(List.of(), clientB.status().agents());
        workload.closeClient(clientB);

        for (RedisServer server : cluster.servers) {
            await("no connection")
                    .untilAsserted(() -> assertContains(server.call("INFO", "clients"), "connected_clients:1\r"));
        }
    }
}
