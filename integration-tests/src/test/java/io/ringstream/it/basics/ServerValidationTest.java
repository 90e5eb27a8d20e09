package io.ringstream.it.basics;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.ringstream.Ringstream;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.it.ClusterTest;
import io.ringstream.testkit.RedisServer;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ServerValidationTest extends ClusterTest {
    private static final String SECRET = "s3cret#/@ word";

    @Test
    void connectErrorNamesEveryUnreachableAddress() {
        cluster.start(2).servers.forEach(RedisServer::kill);

        assertFails(
                Reason.UNREACHABLE,
                () -> cluster.connect("a", builder -> builder.redis("no-such-name.invalid:1")),
                cluster.getServer(0) + " refuses connections",
                cluster.getServer(1) + " refuses connections",
                "no-such-name.invalid:1 has a host name that does not resolve");
    }

    @Test
    void connectErrorNamesUnresponsiveServer() {
        cluster.start(1).getServer(0).freeze();

        assertFails(Reason.UNREACHABLE, () -> cluster.connect("a"), cluster.getServer(0) + " does not answer");
    }

    @Test
    void clusterIsNotCreatedWhileListedServerIsDown() {
        cluster.start(3).getServer(2).kill();

        assertFails(
                Reason.UNREACHABLE,
                () -> cluster.connect("a"),
                "needs every listed server",
                cluster.getServer(2).address());
        assertEquals("0", cluster.getServer(0).call("DBSIZE"));
    }

    @Test
    void clusterIsNotCreatedWhenCreationIsDisabled() {
        cluster.start(1);

        assertFails(
                Reason.NOT_FOUND, () -> cluster.connect("a", builder -> builder.createCluster(false)), "no cluster");
        assertEquals("0", cluster.getServer(0).call("DBSIZE"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "http://:hunter2@localhost:1",
                "redis://:hunter2@localhost:99999",
                "redis://:hunter2@localhost:port",
                "redis://:hunter2@",
                "redis:/:hunter2@localhost:1/x",
                "redis://user:hunter2",
                "redis://:hunter2,x@localhost:1"
            })
    void malformedUriIsRejectedWithoutExposingPassword(String uri) {
        var failure = assertThrows(
                IllegalArgumentException.class, () -> Ringstream.builder().redis(uri));

        assertContains(failure.getMessage(), "redis://");
        assertFalse(failure.getMessage().contains("hunter2"), failure::getMessage);
    }

    @Test
    void authenticationErrorsAreReportedWithoutExposingPassword() {
        RedisServer server = cluster.addServer(RedisServer.builder().password(SECRET));

        var wrongPasswordFailure =
                assertFails(Reason.DENIED, () -> connectTo("redis://:hunter2@" + server), server.address(), "password");
        assertFails(Reason.DENIED, () -> connectTo(server.address()), server.address(), "needs a password");
        clientA = cluster.connect("a");
        workload.publish(clientA, 10, 0).assertAllStoredAndDelivered();

        String output = wrongPasswordFailure.getMessage() + log + clientA.status() + clientA.health();
        assertFalse(output.contains("hunter2") || output.contains("s3cret"), output);
    }

    @Test
    void passwordForServerWithoutPasswordIsReported() {
        RedisServer server = cluster.addServer();

        assertFails(Reason.DENIED, () -> connectTo("redis://:hunter2@" + server), "has no password");
    }

    @Test
    void serverWithDifferentCredentialsCannotJoin() {
        clientA = cluster.start(1).connect("a");
        RedisServer protectedServer = cluster.addServer(RedisServer.builder().password(SECRET));

        assertFails(
                Reason.DENIED,
                () -> clientA.nodes().add(protectedServer.address()),
                protectedServer.address(),
                "password");
        assertContains(
                assertThrows(
                        IllegalArgumentException.class, () -> clientA.nodes().add(protectedServer.uri())),
                "all nodes must share the same");
        assertEquals(1, clientA.status().nodes().size());
    }

    @Test
    void redisClusterNodeIsRejected() {
        RedisServer portHolder = cluster.addServer();
        portHolder.kill();

        assertRejected(
                cluster.addServer("--cluster-enabled", "yes", "--cluster-port", "" + portHolder.port())
                        .address(),
                "Redis Cluster");
    }

    @Test
    void redisReplicaIsRejected() {
        RedisServer primary = cluster.addServer();

        assertRejected(
                cluster.addServer("--replicaof", "127.0.0.1", "" + primary.port())
                        .address(),
                "is a replica");
    }

    @Test
    void writableRedisReplicaIsRejected() {
        RedisServer primary = cluster.addServer();

        assertRejected(
                cluster.addServer("--replicaof", "127.0.0.1", "" + primary.port(), "--replica-read-only", "no")
                        .address(),
                "is a replica");
    }

    @Test
    void serverWithAllKeysEvictionPolicyIsRejected() {
        assertRejected(
                cluster.addServer("--maxmemory", "64mb", "--maxmemory-policy", "allkeys-lru")
                        .address(),
                "maxmemory-policy");
    }

    @Test
    void serverOlderThanRedis7IsRejected() throws IOException {
        try (var oldServer = FakeServer.ofVersion("6.2.14")) {
            assertRejected(oldServer.address(), "runs Redis 6.2.14; Redis 7");
        }
    }

    @Test
    void nonRedisServerIsReported() throws IOException {
        try (var httpServer = new FakeServer("HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\n\r\n")) {
            assertFails(Reason.UNREACHABLE, () -> connectTo(httpServer.address()), httpServer.address(), "is it Redis");
        }
    }

    @Test
    void tlsConnectionToPlaintextServerIsReported() {
        RedisServer server = cluster.addServer();

        assertContains(
                assertThrows(RingstreamException.class, () -> connectTo("rediss://" + server)),
                server.address(),
                "TLS");
    }

    @Test
    void nodeOfAnotherClusterIsRejectedAndNotOverwritten() {
        clientA = connectTo(cluster.addServer().uri());
        RedisServer foreignNode = cluster.addServer();
        clientB = connectTo(foreignNode.uri());
        workload.publish(clientB, 100, 0);

        assertFails(
                Reason.CONFLICT,
                () -> clientA.nodes().add(foreignNode.uri()),
                foreignNode + " belongs to another cluster");
        assertFails(Reason.CONFLICT, () -> cluster.connect("c"), "different clusters");
        workload.assertAllStoredAndDelivered();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", ":hunter2@"})
    void maxClientsErrorIsReported(String userInfo) throws IOException {
        try (var saturatedServer = new FakeServer("-ERR max number of clients reached\r\n")) {
            assertFails(
                    Reason.UNREACHABLE,
                    () -> connectTo(userInfo + saturatedServer.address()),
                    saturatedServer.address(),
                    "maxclients");
        }
    }

    @Test
    void invalidDatabaseIndexIsReported() {
        RedisServer server = cluster.addServer();

        assertContains(assertThrows(RingstreamException.class, () -> connectTo(server.uri() + "/99")), "database");
    }

    /** Asserts that the server can neither create a cluster nor join one, and that the cluster remains usable. */
    private void assertRejected(String address, String expectedMessage) {
        assertFails(Reason.UNSUITABLE, () -> connectTo(address), address, expectedMessage);

        clientA = connectTo(cluster.addServer().uri());
        assertFails(Reason.UNSUITABLE, () -> clientA.nodes().add(address), address, expectedMessage);
        assertEquals(1, clientA.status().nodes().size());
        workload.publish(clientA, 10, 0).assertAllStoredAndDelivered();
    }

    private Ringstream connectTo(String uri) {
        return cluster.connect("app", Ringstream.builder().redis(uri));
    }
}
