package io.ringstream.it.failover;

import static io.ringstream.it.Await.await;
import static io.ringstream.it.TestCluster.awaitFullReplication;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.ringstream.StreamOptions.Format;
import io.ringstream.it.ClusterTest;
import io.ringstream.testkit.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A node returns errors until it is evicted. None of them may reach the application. */
class ErrorReplyTest extends ClusterTest {
    private RedisServer node;

    @BeforeEach
    void startThreeNodes() {
        node = cluster.start(3, "--enable-debug-command", "yes", "--loading-process-events-interval-bytes", "1024")
                .getServer(0);
        startWorkload(Format.PACKED);
    }

    @Test
    void loadingErrorCausesFailover() {
        node.call("DEBUG", "POPULATE", "5000", "filler", "1000");
        node.call("CONFIG", "SET", "rdbcompression", "no", "key-load-delay", "10000");
        CompletableFuture<String> reload = callAsync("DEBUG", "RELOAD");

        assertFailoverAndRejoin("LOADING", "is still loading", () -> node.call("CONFIG", "SET", "key-load-delay", "0"));
        await("the reload").until(reload::isDone);
    }

    @Test
    void readOnlyErrorCausesFailover() {
        RedisServer deadPrimary = cluster.addServer();
        deadPrimary.kill();
        node.call("REPLICAOF", "127.0.0.1", "" + deadPrimary.port());

        assertFailoverAndRejoin("READONLY", "is a replica", () -> node.call("REPLICAOF", "NO", "ONE"));
    }

    @Test
    void busyErrorCausesFailover() {
        node.call("CONFIG", "SET", "busy-reply-threshold", "10");
        CompletableFuture<String> script = callAsync(
                "EVAL", "local start = redis.call('TIME')[1] while redis.call('TIME')[1] - start < 60 do end", "0");

        assertFailoverAndRejoin("BUSY", "is busy", () -> node.call("SCRIPT", "KILL"));
        await("the script").until(script::isDone);
    }

    @Test
    void diskErrorCausesFailover() throws IOException {
        // BGSAVE fails because it cannot rename its file onto a directory.
        Files.createDirectory(node.folder().resolve("dump.rdb"));
        node.call("CONFIG", "SET", "save", "3600 1");
        node.call("BGSAVE");

        assertFailoverAndRejoin("MISCONF", "cannot write to its disk", () -> node.call("CONFIG", "SET", "save", ""));
    }

    @Test
    void nodeIsEvictedWhileItsMaxmemoryPolicyIsUnsafe() {
        node.call("CONFIG", "SET", "maxmemory-policy", "allkeys-random");

        awaitEviction(clientA, node);
        assertContains(clientA.status().problems(), "maxmemory-policy");
        node.call("CONFIG", "SET", "maxmemory-policy", "noeviction");

        awaitFullReplication(clientA, 3);
        workload.assertAllStoredAndDelivered();
    }

    @Test
    void flushedScriptsAreReloadedWithoutViewChange() {
        long epoch = clientA.status().epoch();
        cluster.servers.forEach(server -> server.call("CONFIG", "RESETSTAT"));

        for (int i = 0; i < 5; i++) {
            cluster.servers.forEach(server -> server.call("SCRIPT", "FLUSH"));
            workload.awaitProgress();
        }

        workload.assertAllStoredAndDelivered();
        assertContains(node.call("INFO", "errorstats"), "errorstat_NOSCRIPT");
        assertEquals(epoch, clientA.status().epoch());
    }

    private void assertFailoverAndRejoin(String errorCode, String expectedProblem, Runnable recovery) {
        awaitEviction(clientA, node);
        workload.awaitProgress();
        await("the reported problem")
                .untilAsserted(() -> assertContains(clientA.status().problems(), node + " " + expectedProblem));
        recovery.run();

        awaitFullReplication(clientA, 3);
        workload.awaitProgress();
        workload.assertAllStoredAndDelivered();
        assertContains(node.call("INFO", "errorstats"), "errorstat_" + errorCode);
    }

    private CompletableFuture<String> callAsync(String... command) {
        return CompletableFuture.supplyAsync(() -> node.call(command), task -> new Thread(task).start());
    }
}
