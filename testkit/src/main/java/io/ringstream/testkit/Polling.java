package io.ringstream.testkit;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;

/** Waits for a condition on servers whose state changes asynchronously. */
final class Polling {
    private static final Duration TIMEOUT = Duration.ofSeconds(60);
    private static final Duration INTERVAL = Duration.ofMillis(50);

    private Polling() {}

    /** Waits like the other overload, and runs {@code action} once per {@code retryInterval} while it waits. */
    static void waitUntil(String description, Duration retryInterval, Runnable action, BooleanSupplier condition) {
        AtomicLong nextAttemptNanos = new AtomicLong(System.nanoTime());
        waitUntil(description, () -> {
            if (condition.getAsBoolean()) {
                return true;
            }
            if (System.nanoTime() - nextAttemptNanos.get() >= 0) {
                action.run();
                nextAttemptNanos.set(System.nanoTime() + retryInterval.toNanos());
            }
            return false;
        });
    }

    /** Retries {@code condition} while it is false or a command fails, and throws after 60 s. */
    static void waitUntil(String description, BooleanSupplier condition) {
        long deadline = System.nanoTime() + TIMEOUT.toNanos();
        while (true) {
            IllegalStateException failure = null;
            try {
                if (condition.getAsBoolean()) {
                    return;
                }
            } catch (IllegalStateException e) {
                failure = e;
            }
            if (System.nanoTime() - deadline > 0) {
                throw new IllegalStateException(
                        "Timed out after " + TIMEOUT.toSeconds() + " s waiting until " + description, failure);
            }
            try {
                Thread.sleep(INTERVAL);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new IllegalStateException("Interrupted while waiting until " + description, e);
            }
        }
    }
}
