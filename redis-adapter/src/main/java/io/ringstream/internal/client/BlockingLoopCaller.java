package io.ringstream.internal.client;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.stream.Collectors.joining;

import io.ringstream.PublishException;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.concurrent.RateLimitedLogger;
import io.ringstream.internal.concurrent.Throwables;
import io.ringstream.internal.transport.lettuce.NettyEventLoop;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs operations on the event loop for application threads, and fails their waits when the loop stops. Thread-safe. */
final class BlockingLoopCaller {
    private static final long QUERY_TIMEOUT_MILLIS = 3000;

    /** The query timeout is counted in intervals of this length, so a pause of the whole process uses up only one. */
    private static final long WAIT_INTERVAL_MILLIS = 100;

    private static final int REPORTED_STACK_FRAMES = 8;

    private final NettyEventLoop loop;

    /** Guarded by itself. */
    private final RateLimitedLogger rateLimitedLog;

    private final Set<CompletableFuture<?>> awaitedFutures = ConcurrentHashMap.newKeySet();
    private final AtomicReference<@Nullable RingstreamException> stopCause = new AtomicReference<>();

    BlockingLoopCaller(NettyEventLoop loop) {
        this.loop = loop;
        this.rateLimitedLog = new RateLimitedLogger(Client.class, loop);
    }

    static void requireNotInterrupted() {
        if (Thread.currentThread().isInterrupted()) {
            throw new RingstreamException(Reason.INTERRUPTED, "the thread was interrupted before the call began");
        }
    }

    /**
     * Creates the exception for the thread that waited for a failed future, so that the stack trace shows the caller. Its
     * cause is the original failure's cause, or the original failure if that has none.
     */
    static RingstreamException toCallerException(ExecutionException wrapper) {
        Throwable thrown = requireNonNull(wrapper.getCause());
        if (!(thrown instanceof RingstreamException failure)) {
            return new RingstreamException(
                    Reason.INTERNAL, "unexpected failure: " + Throwables.describe(thrown), thrown);
        }
        String message = String.valueOf(failure.getMessage());
        Throwable cause = requireNonNullElse(failure.getCause(), failure);
        return failure instanceof PublishException publishFailure
                ? new PublishException(publishFailure.outcome(), failure.reason(), message, cause)
                : new RingstreamException(failure.reason(), message, cause);
    }

    /** @param discardResult receives the result if the caller has stopped waiting for it */
    <T> T callOnLoop(Supplier<CompletableFuture<T>> operation, Consumer<T> discardResult) {
        CompletableFuture<T> result = submitOperation(operation);
        try {
            return awaitResult(result);
        } catch (RuntimeException | Error failure) {
            Futures.addCallbacks(result, discardResult, _ -> {});
            throw failure;
        }
    }

    /** @param fallback computes the result from a description of the problem if the loop is blocked or has terminated */
    <T> T queryLoop(Supplier<T> query, Function<String, T> fallback) {
        RingstreamException cause = stopCause.get();
        if (cause != null && cause.reason() == Reason.INTERNAL) {
            return fallback.apply(cause.getMessage() + "; this client has stopped, so restart it");
        }
        return awaitResult(
                submitOperation(() -> completedFuture(query.get())), () -> fallback.apply(reportBlockedLoop()));
    }

    <T> T awaitResult(CompletableFuture<T> future) {
        return awaitResult(future, null);
    }

    /** @param timeoutResult supplies the result after {@code QUERY_TIMEOUT_MILLIS}; null to wait indefinitely */
    @SuppressWarnings("CollectionUndefinedEquality") // Futures are compared by identity.
    private <T> T awaitResult(CompletableFuture<T> future, @Nullable Supplier<T> timeoutResult) {
        // failAll completes only this copy, because the original future belongs to the event loop.
        CompletableFuture<T> awaited = future.copy();
        awaitedFutures.add(awaited);
        try {
            RingstreamException cause = stopCause.get();
            if (cause != null) {
                awaited.completeExceptionally(cause);
            }
            return timeoutResult == null || awaitWithQueryTimeout(awaited) ? awaited.get() : timeoutResult.get();
        } catch (ExecutionException e) {
            throw toCallerException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new RingstreamException(
                    Reason.INTERRUPTED, "the thread was interrupted; the operation may still take effect", e);
        } finally {
            awaitedFutures.remove(awaited);
        }
    }

    /** Fails all current waits with {@code cause}, and all later waits with the first cause passed to this method. */
    void failAll(RingstreamException cause) {
        stopCause.compareAndSet(null, cause);
        awaitedFutures.forEach(future -> future.completeExceptionally(cause));
    }

    private <T> CompletableFuture<T> submitOperation(Supplier<CompletableFuture<T>> operation) {
        requireNotInterrupted();
        var result = new CompletableFuture<T>();
        loop.execute(() ->
                Futures.addCallbacks(Futures.invokeSafely(operation), result::complete, result::completeExceptionally));
        return result;
    }

    /** Returns false if the timeout expires before {@code future} completes. */
    private static boolean awaitWithQueryTimeout(CompletableFuture<?> future)
            throws ExecutionException, InterruptedException {
        for (long waitedMillis = 0; waitedMillis < QUERY_TIMEOUT_MILLIS; waitedMillis += WAIT_INTERVAL_MILLIS) {
            try {
                future.get(WAIT_INTERVAL_MILLIS, TimeUnit.MILLISECONDS);
                return true;
            } catch (TimeoutException _) {
                // Only one interval has expired.
            }
        }
        return false;
    }

    /** Logs that the event loop is blocked, and returns the problem for the client's health. */
    private String reportBlockedLoop() {
        String problem = "the event loop has not responded for " + QUERY_TIMEOUT_MILLIS / 1000
                + " s, so nothing is published or consumed; its thread is in "
                + loop.getStackTrace().stream()
                        .limit(REPORTED_STACK_FRAMES)
                        .map(frame -> frame.getClassName() + "." + frame.getMethodName())
                        .collect(joining(", called by "));
        synchronized (rateLimitedLog) {
            rateLimitedLog.warn("blocked", "The client is down: {}", problem);
        }
        return problem;
    }
}
