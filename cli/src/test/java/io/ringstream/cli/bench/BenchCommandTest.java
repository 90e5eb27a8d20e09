package io.ringstream.cli.bench;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.Ringstream;
import io.ringstream.StreamInfo;
import io.ringstream.cli.CommandResult;
import io.ringstream.cli.Main;
import io.ringstream.testkit.RedisServer;
import io.ringstream.testkit.RedisServers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class BenchCommandTest {
    @RegisterExtension
    final RedisServers servers = RedisServers.start(3, "--maxmemory", "16mb");

    private final String uris = String.join(",", servers.uris());
    private final Ringstream cluster = Ringstream.connect(uris);

    @AfterEach
    void disconnect() {
        cluster.close();
    }

    @Test
    void runsOnSmallNodesAndPreservesExistingStreams() {
        cluster.stream("orders").add("key", Map.of("item", "tea"));

        CommandResult result = CommandResult.execute("bench", "--redis", uris, "--seconds", "1", "--json");

        assertEquals(0, result.status(), result.err());
        assertTrue(
                result.out().matches("\\{\"writePerSecond\":[1-9]\\d*,\"readPerSecond\":[1-9]\\d*,.*}\n"),
                result.out());
        assertEquals(
                List.of("orders"),
                cluster.streams().stream().map(StreamInfo::name).toList());
        assertEquals(1, cluster.stream("orders").length());
        assertEquals(2, countSegmentReplicas());
    }

    @Test
    void sigtermDeletesTemporaryStreamBeforeExit(@TempDir Path directory) throws Exception {
        Path logFile = directory.resolve("log");
        Process bench = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Main.class.getName(),
                        "bench",
                        "--redis=" + uris,
                        "--seconds=300")
                .redirectError(logFile.toFile())
                .start();
        try {
            await().atMost(Duration.ofMinutes(1))
                    .pollInterval(Duration.ofMillis(20))
                    .until(() -> countSegmentReplicas() > 0);
            bench.destroy();
            assertTrue(bench.waitFor(2, TimeUnit.MINUTES));
        } finally {
            bench.destroyForcibly();
        }
        assertEquals(1, bench.exitValue());
        assertTrue(Files.readString(logFile).contains("Stopped before completion"), Files.readString(logFile));
        assertEquals(List.of(), cluster.streams());
        assertEquals(0, countSegmentReplicas());
    }

    private long countSegmentReplicas() {
        long replicaCount = 0;
        for (RedisServer server : servers) {
            // The reply starts with the cursor.
            replicaCount += server.callForList("SCAN", "0", "COUNT", "100000", "TYPE", "stream")
                            .size()
                    - 1;
        }
        return replicaCount;
    }
}
