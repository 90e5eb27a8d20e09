package io.ringstream.internal.transport.lettuce;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.transport.Address;
import io.ringstream.internal.transport.SlotMap;
import io.ringstream.testkit.RedisServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class SlotMapClientTest {
    private final ConnectionFactory connectionFactory = createConnectionFactory();

    @AfterEach
    void closeConnections() {
        connectionFactory.close();
    }

    @Test
    void seedsOfAnotherRedisClusterAreUsedOnlyIfNoKnownMemberAnswers() throws IOException {
        try (RedisServer original = startRedisCluster();
                RedisServer other = startRedisCluster()) {
            fetchSlotMap(Address.parse(original.address()));

            // Two seeds would outvote the only member of the original.
            SlotMap slotMap = fetchSlotMap(Address.parse(other.address()), new Address("localhost", other.port(), 0));
            assertDescribes(original, slotMap);

            original.kill();
            assertDescribes(other, fetchSlotMap());
        }
    }

    @Test
    void firstSeedsOfTwoRedisClustersAreRefused() throws IOException {
        try (RedisServer first = startRedisCluster();
                RedisServer second = startRedisCluster()) {
            Address[] seeds = {Address.parse(first.address()), Address.parse(second.address())};

            // A seed that replies after the grace period is not compared, so a loaded machine may need further
            // attempts.
            await().untilAsserted(() -> {
                try (var factory = createConnectionFactory()) {
                    assertRefused("belong to different Redis Clusters", factory, seeds);
                }
            });
        }
    }

    @Test
    void seedWithDatabaseIsRefused() throws IOException {
        try (RedisServer server = startRedisCluster()) {
            assertRefused("only database 0", connectionFactory, Address.parse(server.address() + "/3"));
        }
    }

    @Test
    void shardWhosePrimaryHasNoAddressIsOmitted() {
        List<Object> reply = List.of(createRange(0, 99, "10.0.0.1", 6379), createRange(100, 16_383, "", 0));

        SlotMap slotMap = SlotMapDecoder.decode(Address.parse("10.0.0.1"), reply);

        assertEquals(List.of(Address.parse("10.0.0.1")), slotMap.listMembers());
        assertNull(slotMap.findShard(100));
        assertTrue(slotMap.omitsShards());
    }

    private SlotMap fetchSlotMap(Address... seeds) {
        return fetchSlotMap(connectionFactory, seeds);
    }

    private static SlotMap fetchSlotMap(ConnectionFactory factory, Address... seeds) {
        return Futures.completedVoid()
                .thenComposeAsync(_ -> factory.getSlotMapClient().fetchSlotMap(List.of(seeds)), factory.getLoop())
                .join();
    }

    private static ConnectionFactory createConnectionFactory() {
        return new ConnectionFactory(
                new ConnectionConfig(() -> null, false, null, null, UnaryOperator.identity(), 10_000));
    }

    private static void assertRefused(String expectedProblem, ConnectionFactory factory, Address... seeds) {
        String message = String.valueOf(assertThrows(CompletionException.class, () -> fetchSlotMap(factory, seeds))
                .getMessage());
        assertTrue(message.contains(expectedProblem), message);
    }

    private static void assertDescribes(RedisServer server, SlotMap slotMap) {
        assertEquals(
                Set.of(server.call("CLUSTER", "MYID")),
                slotMap.shards().getFirst().memberIds());
    }

    private static List<Object> createRange(long firstSlot, long lastSlot, String host, long port) {
        return List.of(firstSlot, lastSlot, List.of(host.getBytes(UTF_8), port, ("id" + firstSlot).getBytes(UTF_8)));
    }

    /** Starts the only member of a Redis Cluster. It reports its slots at once, whereas it serves keys only after two seconds. */
    private static RedisServer startRedisCluster() throws IOException {
        int busPort;
        try (var socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            busPort = socket.getLocalPort();
        }
        RedisServer server = RedisServer.start("--cluster-enabled", "yes", "--cluster-port", Integer.toString(busPort));
        server.call("CLUSTER", "ADDSLOTSRANGE", "0", "16383");
        return server;
    }
}
