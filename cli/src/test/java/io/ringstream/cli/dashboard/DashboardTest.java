package io.ringstream.cli.dashboard;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.Ringstream;
import io.ringstream.cli.BackgroundCommand;
import io.ringstream.cli.CommandResult;
import io.ringstream.testkit.RedisServer;
import io.ringstream.testkit.RedisServers;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The command and its server, without a browser. */
@Timeout(120)
class DashboardTest {
    @RegisterExtension
    final RedisServers servers = RedisServers.start(1, RedisServer.builder().password("hunter2"));

    private final RedisServer node = servers.get(0);

    @Test
    void servesOnlyReadsOfItsResourcesToLoopbackHosts() throws IOException {
        try (var server = new PageServer(0, () -> "{}".getBytes(UTF_8))) {
            String url = server.getUrl();
            for (String host : List.of("localhost", "LocalHost:8080", "127.0.0.1:1", "[::1]:7380")) {
                assertEquals(200, parseStatus(sendRequest(url, "GET /", "Host: " + host)), host);
            }
            for (String host : List.of("other.test", "localhost.other.test", "127.0.0.1.other.test:80", "")) {
                assertEquals(403, parseStatus(sendRequest(url, "GET /report.json", "Host: " + host)), host);
            }
            assertEquals(403, parseStatus(sendRequest(url, "GET /", "Accept: */*")));
            assertEquals(403, parseStatus(sendRequest(url, "GET /", "Host: localhost\r\nHost: other.test")));
            assertEquals(405, parseStatus(sendRequest(url, "POST /report.json", "Host: localhost")));
            assertEquals(404, parseStatus(sendRequest(url, "GET /PageServer.class", "Host: localhost")));
            assertEquals(404, parseStatus(sendRequest(url, "GET /../Main.class", "Host: localhost")));
            assertEquals(404, parseStatus(sendRequest(url, "GET /missing.js", "Host: localhost")));
            String head = sendRequest(url, "HEAD /", "Host: localhost");
            assertTrue(head.contains("default-src 'none'") && head.endsWith("\r\n\r\n"), head);
            assertFalse(head.contains("unsafe"), head);
        }
    }

    @Test
    void requestsNeverReachTheClusterAndSamplesWriteNothing() throws IOException {
        try (Ringstream client = Ringstream.connect(node.uri())) {
            client.stream("orders").add("key", Map.of("item", "tea"));
        }
        try (var command = new BackgroundCommand("dashboard", "--redis", node.uri(), "--port", "0")) {
            String url = command.awaitLines(1).get(0).replace("The dashboard is at ", "");
            long writes = readCounter("rdb_changes_since_last_save");
            long scripts = readCounter("cmdstat_evalsha:calls");
            long start = System.nanoTime();
            for (int i = 0; i < 300; i++) {
                assertTrue(fetchReport(url).contains("\"name\":\"orders\""));
            }
            long calls = readCounter("cmdstat_evalsha:calls") - scripts;
            long seconds = 1 + Duration.ofNanos(System.nanoTime() - start).toSeconds();
            assertTrue(calls <= 10 * seconds, calls + " calls in " + seconds + " s");
            assertEquals(writes, readCounter("rdb_changes_since_last_save"));

            CommandResult portInUse = CommandResult.execute(
                    "dashboard",
                    "--redis",
                    node.uri(),
                    "--port",
                    "" + URI.create(url).getPort());
            assertEquals(1, portInUse.status());
            assertTrue(portInUse.err().contains("choose another --port"), portInUse.err());

            node.restartEmpty();
            Ringstream.connect(node.uri()).close();
            await().atMost(Duration.ofSeconds(60)).until(() -> fetchReport(url).contains("Watching a new cluster"));
            assertEquals(0, command.stop().status());
        }
    }

    @Test
    void authenticationFailureIsShownWithoutThePassword() throws IOException {
        String uri = "redis://:not-hunter2@" + node.address();
        try (Dashboard dashboard = Dashboard.start("shop", Ringstream.builder().redis(uri), 0)) {
            String report = fetchReport(dashboard.getUrl());
            assertTrue(report.contains("\"health\":\"unreachable\"") && report.contains("rejected the"), report);
            assertFalse(report.contains("hunter2"), report);
        }
    }

    @Test
    void invalidSettingsAreAUsageError() {
        assertEquals(
                2,
                CommandResult.execute("dashboard", "--redis", node.uri(), "--port", "70000")
                        .status());
        String mixed = node.uri() + ",rediss://" + node.address();
        assertEquals(
                2,
                CommandResult.execute("dashboard", "--redis", mixed, "--port", "0")
                        .status());
    }

    private long readCounter(String name) {
        return Long.parseLong(node.call("INFO", "all").replaceFirst("(?s).*" + name + "[:=](\\d+).*", "$1"));
    }

    private static String fetchReport(String url) throws IOException {
        return sendRequest(url, "GET /report.json", "Host: localhost");
    }

    private static int parseStatus(String response) {
        return Integer.parseInt(response.split(" ", 3)[1]);
    }

    private static String sendRequest(String url, String request, String headers) throws IOException {
        URI server = URI.create(url);
        try (var socket = new Socket(InetAddress.getByName(server.getHost()), server.getPort())) {
            socket.getOutputStream()
                    .write((request + " HTTP/1.1\r\n" + headers + "\r\nConnection: close\r\n\r\n").getBytes(UTF_8));
            return new String(socket.getInputStream().readAllBytes(), UTF_8);
        }
    }
}
