package io.ringstream.it.processes;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.ringstream.Group;
import io.ringstream.Ringstream;
import io.ringstream.testkit.RedisServer;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** A consumer closes while its node rejects writes, as when a deployment coincides with a slow failover. */
class CloseDuringOutageTest {
    /** Longer than the lease duration. */
    private static final long OUTAGE_MILLIS = 4500;

    @Test
    void closeWaitsForFinalCommitWithinItsTimeout() {
        try (RedisServer server = RedisServer.start();
                Ringstream operator = Ringstream.connect(server.uri())) {
            operator.stream("orders").add("k", Map.of("item", "tea"));
            var handled = new CompletableFuture<Void>();
            CompletableFuture<Void> outage = handled.thenRunAsync(() -> {
                Fault.sleepMillis(OUTAGE_MILLIS);
                server.call("CONFIG", "SET", "min-replicas-to-write", "0");
            });
            try (Ringstream closingClient = Ringstream.connect(server.uri())) {
                closingClient.stream("orders").group("billing").subscribe(record -> {
                    // Writes are rejected because a paused server would execute the commit when it resumed.
                    server.call("CONFIG", "SET", "min-replicas-to-write", "1");
                    handled.complete(null);
                });
                handled.join();
            }
            outage.join();

            Group billing = operator.stream("orders").group("billing");
            assertEquals(0, billing.describe().lag());
        }
    }
}
