package io.ringstream.internal.transport.lettuce;

import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.internal.transport.Address;
import io.ringstream.testkit.RedisServer;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ConnectionFactoryTest {
    private static final int BLOCKED_COUNT = 32;
    private static final long TIMEOUT_SECONDS = 30;

    private final List<Thread> lookupThreads = new CopyOnWriteArrayList<>();
    private final Semaphore blockedLookups = new Semaphore(0);
    private final CompletableFuture<Void> unblock = new CompletableFuture<>();
    private volatile boolean blocksLookups = true;

    @Test
    void blockedLookupsRunOnVirtualThreadsAndDelayNoOtherConnection() throws Exception {
        var config = new ConnectionConfig(() -> null, false, null, null, this::lookUp, 10_000);
        try (RedisServer server = RedisServer.start();
                var factory = new ConnectionFactory(config)) {
            Address address = Address.parse(server.address());
            var abandonedAttempts = Stream.generate(() -> factory.openConnection(address, () -> !unblock.isDone()))
                    .limit(BLOCKED_COUNT)
                    .toList();
            assertTrue(blockedLookups.tryAcquire(BLOCKED_COUNT, TIMEOUT_SECONDS, TimeUnit.SECONDS));
            blocksLookups = false;

            var connection = factory.openConnection(address, () -> true).get(TIMEOUT_SECONDS, TimeUnit.SECONDS);

            assertTrue(connection.isOpen());
            assertTrue(lookupThreads.stream().allMatch(Thread::isVirtual), lookupThreads::toString);
            unblock.complete(null);
            for (var attempt : abandonedAttempts) {
                var failure =
                        assertThrows(ExecutionException.class, () -> attempt.get(TIMEOUT_SECONDS, TimeUnit.SECONDS));
                assertInstanceOf(CancellationException.class, failure.getCause());
            }
        } finally {
            unblock.complete(null);
        }
    }

    /** The address mapper runs in the same task as name resolution, so it can stand for a slow DNS server. */
    private InetSocketAddress lookUp(InetSocketAddress address) {
        lookupThreads.add(Thread.currentThread());
        if (blocksLookups) {
            blockedLookups.release();
            unblock.join();
        }
        return address;
    }
}
