package io.ringstream.internal.concurrent;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;

/** Waits on the event loop for a condition that has no listener. */
public final class Polling {
    private Polling() {}

    /**
     * Tests a condition at once, and then periodically until it holds or the timeout has passed.
     *
     * @param loop the clock and the executor
     * @param intervalMillis the delay between two tests
     * @param timeoutMillis the time after which no further test is scheduled
     * @param condition starts one test
     * @return the result of the last test, which is false after a timeout; or the failure of a test
     */
    public static CompletableFuture<Boolean> waitUntil(
            EventLoop loop, long intervalMillis, long timeoutMillis, Supplier<CompletableFuture<Boolean>> condition) {
        long deadlineMillis = loop.nowMillis() + timeoutMillis;
        var satisfied = new AtomicBoolean();
        return Futures.repeatWhileTrue(
                        loop,
                        () -> condition.get().thenCompose(result -> {
                            satisfied.set(result);
                            return result || loop.nowMillis() >= deadlineMillis
                                    ? completedFuture(false)
                                    : loop.sleep(intervalMillis).thenApply(_ -> true);
                        }))
                .thenApply(_ -> satisfied.get());
    }
}
