package io.ringstream.it.security;

import static io.ringstream.it.Await.await;
import static io.ringstream.it.TestCluster.awaitFullReplication;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.ringstream.Credentials;
import io.ringstream.Ringstream;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.it.ClusterTest;
import io.ringstream.testkit.RedisServer;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class AuthenticationTest extends ClusterTest {
    /** A substring of every password in this class. */
    private static final String SECRET = "hunter2";

    private static final String PASSWORD = SECRET + "#p@ss/w:rd";

    private final AtomicReference<String> token = new AtomicReference<>(SECRET + "-first");

    @AfterEach
    void assertNoPasswordLogged() {
        assertNoSecret(log.toString());
    }

    @Test
    void reconnectUsesRotatedPassword() {
        Ringstream client = connectWithTokens();
        workload.consume(client, GROUP);
        workload.publishFrom(client).awaitProgress();

        token.set(SECRET + "-second");
        cluster.servers.forEach(this::requireCurrentToken);
        workload.awaitProgress();

        awaitFullReplication(client, 3);
        workload.assertAllStoredAndDelivered();
    }

    @Test
    void temporaryProviderFailureLosesNothingAndHidesItsMessage() {
        Ringstream client = connectWithTokens();
        workload.consume(client, GROUP);
        workload.publishFrom(client).awaitProgress();

        String valid = token.getAndSet(null);
        cluster.servers.forEach(server -> server.call("CLIENT", "KILL", "USER", "app"));
        await("the reported problem")
                .until(() -> client.health().problems().toString().contains("credentials provider"));
        assertNoSecret(client.health().toString());
        token.set(valid);
        workload.awaitProgress();

        awaitFullReplication(client, 3);
        workload.assertAllStoredAndDelivered();
    }

    @Test
    void providerFailureAtConnectIsDenied() {
        token.set(null);
        var builder = Ringstream.builder().redis(cluster.addServer().address()).credentials(this::getCredentials);

        assertNoSecret(assertFails(Reason.DENIED, builder::connect, "credentials provider", "IllegalStateException"));
    }

    @Test
    void providerIsNotCalledPerRecord() {
        RedisServer server = cluster.addServer("--requirepass", PASSWORD);
        var callCount = new AtomicInteger();
        Ringstream client = cluster.connect(
                "app", Ringstream.builder().redis(server.address()).credentials(() -> {
                    callCount.incrementAndGet();
                    return new Credentials(null, PASSWORD);
                }));

        for (int i = 0; i < 50; i++) {
            client.stream(STREAM).add("key", Map.of());
        }

        assertFalse(callCount.get() > 10, callCount::toString);
    }

    @Test
    void authenticationErrorsNameCauseWithoutPassword() {
        String withPassword = cluster.addServer("--requirepass", PASSWORD).address();
        String withoutPassword = cluster.addServer().address();
        String withoutAuth = cluster.addServer("--rename-command", "AUTH", "").address();

        assertDenied("redis://" + withPassword, "needs a password");
        assertDenied("redis://:" + SECRET + "@" + withPassword, "rejected the user name or password");
        assertDenied("redis://" + SECRET + ":" + PASSWORD + "@" + withPassword, "rejected the user name or password");
        assertDenied("redis://:" + PASSWORD + "@" + withPassword + "/99", "database");
        assertDenied("redis://:" + PASSWORD + "@" + withoutPassword, "has no password");
        assertDenied("redis://:" + PASSWORD + "@" + withoutAuth, "rejected the credentials");
    }

    @Test
    void uriWithPasswordInOtherSettingIsNotQuoted() {
        String uri = "redis://:" + PASSWORD + "@127.0.0.1:1";

        assertNoSecret(assertThrows(
                IllegalArgumentException.class, () -> Ringstream.builder().gossipSeeds(uri)));
        assertNoSecret(assertThrows(
                IllegalArgumentException.class, () -> Ringstream.builder().cluster(uri)));
        assertNoSecret(assertThrows(
                IllegalArgumentException.class, () -> Ringstream.builder().gossipKey(uri)));
        assertNoSecret(
                assertThrows(IllegalArgumentException.class, () -> Ringstream.connect(uri, "redis://:x@127.0.0.1:2")));
    }

    @Test
    void serverWithDifferentCredentialsCannotJoin() {
        cluster.start(1, "--requirepass", PASSWORD);
        Ringstream client = cluster.connect("app");
        RedisServer other = cluster.addServer("--requirepass", SECRET + "-other");

        assertNoSecret(assertFails(Reason.DENIED, () -> client.nodes().add(other.address()), other.address()));
        assertNoSecret(assertThrows(
                IllegalArgumentException.class, () -> client.nodes().add(other.uri())));
        assertEquals(1, client.status().nodes().size());
    }

    @Test
    void gossipProvidesNodeAddressesButNoCredentials() {
        cluster.start(1, "--requirepass", PASSWORD);
        Ringstream first = cluster.connect("first");
        var fromGossip = Ringstream.builder().gossipSeeds(first.gossipAddress()).gossipKey(first.gossipKey());

        assertNoSecret(assertFails(Reason.DENIED, fromGossip::connect, "needs a password"));
        try (Ringstream second =
                fromGossip.credentials(() -> new Credentials(null, PASSWORD)).connect()) {
            assertEquals(first.status().clusterId(), second.status().clusterId());
        }
    }

    @Test
    void passwordIsNeverStoredOrReported() throws IOException {
        cluster.start(2, "--requirepass", PASSWORD, "--rdbcompression", "no");
        Ringstream client = cluster.connect("app");
        client.nodes()
                .add(cluster.addServer("--requirepass", PASSWORD, "--rdbcompression", "no")
                        .uri());
        workload.consume(client, GROUP);
        workload.publishFrom(client).awaitProgress();

        for (RedisServer server : cluster.servers) {
            server.call("SAVE");
            String stored = Files.readString(server.folder().resolve("dump.rdb"), ISO_8859_1);
            assertContains(stored, cluster.getServer(2).address());
            assertNoSecret(stored);
        }
        assertNoSecret(client.status() + " " + client.health());
    }

    private Ringstream connectWithTokens() {
        cluster.start(3, "--requirepass", "admin");
        var builder = Ringstream.builder().credentials(this::getCredentials);
        for (RedisServer server : cluster.servers) {
            requireCurrentToken(server);
            builder.redis(server.address());
        }
        return cluster.connect("app", builder);
    }

    private Credentials getCredentials() {
        String current = token.get();
        if (current == null) {
            throw new IllegalStateException("could not renew " + SECRET);
        }
        return new Credentials("app", current);
    }

    private void requireCurrentToken(RedisServer server) {
        server.call("ACL", "SETUSER", "app", "on", "resetpass", ">" + token.get(), "~*", "+@all");
        server.call("CLIENT", "KILL", "USER", "app");
    }

    private static void assertDenied(String uri, String expectedMessage) {
        assertNoSecret(assertFails(Reason.DENIED, () -> Ringstream.connect(uri), expectedMessage));
    }

    private static void assertNoSecret(Throwable failure) {
        var trace = new StringWriter();
        failure.printStackTrace(new PrintWriter(trace));
        assertNoSecret(trace.toString());
    }

    private static void assertNoSecret(String text) {
        assertFalse(text.contains(SECRET), text);
    }
}
