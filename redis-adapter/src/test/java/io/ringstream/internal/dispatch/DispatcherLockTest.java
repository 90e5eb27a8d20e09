package io.ringstream.internal.dispatch;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class DispatcherLockTest {
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    private final DispatcherLock lock = new DispatcherLock();

    @Test
    void platformThreadOvertakesAVirtualWaiterThatHasNoCarrier() throws InterruptedException {
        int carrierCount = Runtime.getRuntime().availableProcessors();
        var carriersOccupied = new CountDownLatch(carrierCount);
        var testEnded = new AtomicBoolean();
        lock.acquire();
        waitUntilParked(Thread.startVirtualThread(this::acquireAndRelease));
        Thread platformThread = Thread.ofPlatform().daemon().start(this::acquireAndRelease);
        waitUntilParked(platformThread);
        try {
            for (int i = 0; i < carrierCount; i++) {
                Thread.startVirtualThread(() -> {
                    carriersOccupied.countDown();
                    while (!testEnded.get()) {
                        Thread.onSpinWait();
                    }
                });
            }
            assertTrue(carriersOccupied.await(TIMEOUT.toSeconds(), SECONDS));

            lock.release();

            assertTrue(platformThread.join(TIMEOUT));
        } finally {
            testEnded.set(true);
        }
    }

    @Test
    void contendedAcquirePreservesTheInterruptStatus() throws Exception {
        var interrupted = new FutureTask<>(() -> {
            Thread.currentThread().interrupt();
            acquireAndRelease();
            return Thread.interrupted();
        });
        lock.acquire();
        waitUntilParked(Thread.ofPlatform().daemon().start(interrupted));

        lock.release();

        assertTrue(interrupted.get(TIMEOUT.toSeconds(), SECONDS));
    }

    private void acquireAndRelease() {
        lock.acquire();
        lock.release();
    }

    private static void waitUntilParked(Thread thread) {
        await().pollInterval(Duration.ofMillis(1))
                .atMost(TIMEOUT)
                .until(() ->
                        Set.of(Thread.State.WAITING, Thread.State.TIMED_WAITING).contains(thread.getState()));
    }
}
