package io.ringstream.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(60)
class RedisServerTest {
    @Test
    void callReturnsReplyAsTextAndThrowsOnErrorReply() {
        try (RedisServer server = RedisServer.start("--maxmemory", "8mb")) {
            assertEquals("redis://127.0.0.1:" + server.port(), server.uri());
            assertEquals(List.of("maxmemory", "8388608"), server.callForList("CONFIG", "GET", "maxmemory"));
            assertEquals("OK", server.call("SET", "é a", "\r\n"));
            assertEquals("é a", server.call("KEYS", "*"));
            assertEquals("0", server.call("XLEN", "none"));
            assertEquals("", server.call("GET", "none"));
            assertEquals(List.of(), server.callForList("KEYS", "none"));
            Exception error = assertThrows(IllegalStateException.class, () -> server.call("XLEN", "é a"));
            assertTrue(error.getMessage().contains("WRONGTYPE"), error.getMessage());
        }
    }

    @Test
    void killedServerRefusesConnectionsAndRestartsFromSnapshot() {
        try (RedisServer server = RedisServer.start()) {
            server.call("SET", "saved", "1");
            server.call("SAVE");
            server.call("SET", "unsaved", "1");
            server.kill();
            assertFalse(server.isAlive());
            assertThrows(ConnectException.class, () -> new TestSocket(server.socketAddress()));
            server.restart();
            assertEquals("saved", server.call("KEYS", "*"));
        }
    }

    @Test
    void appendOnlyServerRetainsDataUnlessRestartedEmpty() {
        try (RedisServer server = RedisServer.builder().appendOnly().start()) {
            server.call("SET", "a", "1");
            server.restart();
            assertEquals("1", server.call("DBSIZE"));
            server.restartEmpty();
            assertEquals("0", server.call("DBSIZE"));
        }
    }

    @Test
    void pausedServerRepliesOnlyAfterResume() throws IOException {
        try (RedisServer server = RedisServer.start()) {
            server.freeze();
            try (TestSocket client = new TestSocket(server.socketAddress())) {
                client.send("PING\r\n");
                client.assertNoData();
                server.thaw();
                client.assertReceives("+PONG");
            }
        }
    }

    @Test
    void passwordWithSpecialCharactersAppearsOnlyInUri() throws IOException {
        String password = "p@ss #+/\"$x";
        try (RedisServer server = RedisServer.builder().password(password).start();
                TestSocket unauthenticatedClient = new TestSocket(server.socketAddress())) {
            assertEquals("PONG", server.call("PING"));
            assertEquals(":" + password, URI.create(server.uri()).getUserInfo());
            assertEquals(server.address(), server.toString());
            unauthenticatedClient.send("PING\r\n");
            unauthenticatedClient.assertReceives("-NOAUTH");
        }
    }

    @Test
    void rejectsInvalidOptions() {
        Exception error = assertThrows(IllegalStateException.class, () -> RedisServer.start("--no-such-option", "1"));
        assertTrue(error.getMessage().contains("no-such-option"), error.getMessage());
        assertThrows(IllegalArgumentException.class, () -> RedisServer.start("--daemonize", "yes"));
        assertThrows(IllegalArgumentException.class, () -> RedisServer.start("--maxmemory 8mb"));
    }

    @Test
    void closeCleansUpPausedServerWhenInterrupted() {
        RedisServer server = RedisServer.start();
        long pid = server.pid();
        server.freeze();
        Thread.currentThread().interrupt();
        server.close();
        assertTrue(Thread.interrupted());
        assertTrue(ProcessHandle.of(pid).isEmpty());
        assertFalse(Files.exists(server.folder()));
        server.close();
        assertThrows(IllegalStateException.class, server::restart);
    }

    @Test
    void watchdogCleansUpAfterJvmWithoutJunitIsKilled() throws IOException {
        String classPath = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                .filter(entry -> !new File(entry).getName().startsWith("junit"))
                .collect(Collectors.joining(File.pathSeparator));
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        Process jvm = new ProcessBuilder(java, "-cp", classPath, PausedServerMain.class.getName()).start();
        try {
            int port = Integer.parseInt(jvm.inputReader(UTF_8).readLine());
            Path directory = Path.of(jvm.inputReader(UTF_8).readLine());
            assertTrue(Files.exists(directory));
            jvm.destroyForcibly();
            await().until(() -> !Files.exists(directory)
                    && ClosedPort.refusesConnections(new InetSocketAddress(InetAddress.getLoopbackAddress(), port)));
        } finally {
            jvm.destroyForcibly();
        }
    }

    @Test
    void reserveSkipsReservedAndListeningPorts() throws IOException {
        try (ServerSocket listener = new ServerSocket()) {
            int port;
            try (ReservedPort first = ReservedPort.reserve();
                    ReservedPort second =
                            ReservedPort.reserveFrom(first.getAddress().getPort())) {
                port = first.getAddress().getPort();
                assertNotEquals(port, second.getAddress().getPort());
                listener.bind(first.getAddress());
            }
            try (ReservedPort third = ReservedPort.reserveFrom(port)) {
                assertNotEquals(port, third.getAddress().getPort());
            }
        }
    }

    @Test
    void serverSetUsesListedBinariesRoundRobin(@TempDir Path directory) throws IOException {
        Path serverBinary = RedisBinaries.fromEnvironment().selectBinary(0);
        Path a = Files.createSymbolicLink(directory.resolve("a-server"), serverBinary);
        Path b = Files.createSymbolicLink(directory.resolve("b server"), serverBinary);
        RedisBinaries binaries = new RedisBinaries(Map.of("REDIS_SERVER", a + File.pathSeparator + b));
        try (RedisServers servers = new RedisServers(binaries, RedisServer.builder())) {
            String[] uris = {
                servers.add().uri(),
                servers.add("--hz", "20").uri(),
                servers.add().uri()
            };
            assertArrayEquals(uris, servers.uris());
            assertEquals(
                    List.of(a, b, a), servers.stream().map(RedisServer::binary).toList());
        }
    }

    @Test
    void binaryLookupPrefersRedisToValkeyAndReportsMissingBinary(@TempDir Path directory) throws IOException {
        RedisBinaries binaries = new RedisBinaries(Map.of("PATH", directory.toString()));
        Exception notFound = assertThrows(IllegalStateException.class, () -> binaries.selectBinary(0));
        assertTrue(notFound.getMessage().contains("REDIS_SERVER"));
        for (String name : List.of("valkey-server", "redis-server")) {
            Path executable = Files.createSymbolicLink(directory.resolve(name), Path.of("/bin/sh"));
            assertEquals(executable, binaries.selectBinary(0));
        }
        RedisBinaries misconfigured =
                new RedisBinaries(Map.of("REDIS_SERVER", "/no/such", "PATH", directory.toString()));
        Exception invalidPath = assertThrows(IllegalStateException.class, () -> misconfigured.selectBinary(0));
        assertTrue(invalidPath.getMessage().contains("/no/such"));
    }

    static final class PausedServerMain {
        public static void main(String[] args) throws InterruptedException {
            RedisServer server = RedisServer.start();
            server.restart();
            server.freeze();
            System.out.println(server.port() + "\n" + server.folder());
            Thread.sleep(60_000);
        }

        private PausedServerMain() {}
    }
}
