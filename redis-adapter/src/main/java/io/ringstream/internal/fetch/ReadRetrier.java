package io.ringstream.internal.fetch;

import static java.util.concurrent.CompletableFuture.failedFuture;

import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.consensus.ClusterStateStore;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;

/** Retries a read whose nodes are unreachable, for as long as a failover can take. Confined to the event loop. */
public final class ReadRetrier {
    private static final long BACKOFF_MILLIS = 100;
    private static final long TIMEOUT_MILLIS = 10_000;

    private final EventLoop loop;
    private final ClusterStateStore stateStore;

    ReadRetrier(EventLoop loop, ClusterStateStore stateStore) {
        this.loop = loop;
        this.stateStore = stateStore;
    }

    /**
     * Runs a read, and repeats it after each failure with {@code UNREACHABLE} until the timeout.
     *
     * @param read starts one attempt, given the number of earlier attempts
     * @return the result of the last attempt
     */
    public <T> CompletableFuture<T> retry(IntFunction<CompletableFuture<T>> read) {
        return runAttempt(read, 0, loop.nowMillis() + TIMEOUT_MILLIS);
    }

    private <T> CompletableFuture<T> runAttempt(
            IntFunction<CompletableFuture<T>> read, int attempt, long deadlineMillis) {
        return Futures.recover(Futures.invokeSafely(() -> read.apply(attempt)), failure -> {
            // One attempt on an unresponsive node can take the whole timeout, so there is always a second attempt.
            if (failure.reason() != Reason.UNREACHABLE || (attempt > 0 && loop.nowMillis() >= deadlineMillis)) {
                return failedFuture(failure);
            }
            stateStore.scheduleRefresh();
            return loop.sleep(BACKOFF_MILLIS).thenCompose(_ -> runAttempt(read, attempt + 1, deadlineMillis));
        });
    }
}
