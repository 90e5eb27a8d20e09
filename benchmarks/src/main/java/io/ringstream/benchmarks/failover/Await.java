package io.ringstream.benchmarks.failover;

import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;

/** Waits for a condition or a duration. */
final class Await {
    private static final Duration TIMEOUT = Duration.ofMinutes(3);

    private Await() {}

    static void waitUntil(String description, Callable<Boolean> condition) {
        await(description)
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(200))
                .atMost(TIMEOUT)
                .until(condition);
    }

    static void sleep(Duration duration) {
        try {
            Thread.sleep(duration.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }

    /** Sleeps for 750 to 1,250 ms, so that rounds do not synchronize with periodic probes and lease renewals. */
    static void sleepWithJitter() {
        sleep(Duration.ofMillis(750 + ThreadLocalRandom.current().nextInt(500)));
    }
}
