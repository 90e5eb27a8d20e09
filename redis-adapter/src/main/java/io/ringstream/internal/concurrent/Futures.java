package io.ringstream.internal.concurrent;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Combinators for the futures of the event loop. An expected failure is a {@link RingstreamException}. Any other throwable is
 * reported to the {@link FailureLog}, and reaches callbacks as a failure with the reason {@code INTERNAL}.
 */
public final class Futures {
    private Futures() {}

    /** {@return a future that has already succeeded} */
    public static CompletableFuture<Void> completedVoid() {
        return completedFuture(null);
    }

    /**
     * Ends a chain of futures. What a callback throws is reported to the {@link FailureLog}.
     *
     * @param future the last future of the chain
     * @param onSuccess receives its result
     * @param onFailure receives its failure
     */
    @SuppressWarnings("FutureReturnValueIgnored") // The handler catches every throwable.
    public static <T> void addCallbacks(
            CompletableFuture<T> future, Consumer<T> onSuccess, Consumer<RingstreamException> onFailure) {
        future.whenComplete((value, error) -> {
            try {
                if (error == null) {
                    onSuccess.accept(value);
                } else {
                    onFailure.accept(toRingstreamException(error));
                }
            } catch (Throwable uncaught) {
                FailureLog.getCurrent().reportUncaught(uncaught);
            }
        });
    }

    /**
     * Ends a chain of futures with one callback for success and failure.
     *
     * @param future the last future of the chain
     * @param action runs when it completes
     */
    public static void runOnCompletion(CompletableFuture<?> future, Runnable action) {
        addCallbacks(future, _ -> action.run(), _ -> action.run());
    }

    /**
     * Ends a chain of futures whose expected failures need no handling, because it is retried or they are reported elsewhere.
     *
     * @param future the last future of the chain
     */
    public static void ignoreResult(CompletableFuture<?> future) {
        runOnCompletion(future, () -> {});
    }

    /**
     * Handles an expected failure. An internal failure bypasses the fallback, so that a bug is not treated as an outage.
     *
     * @param future the operation
     * @param fallback starts the replacement for a failed operation
     * @return the result of {@code future}, or else of the fallback
     */
    public static <T> CompletableFuture<T> recover(
            CompletableFuture<T> future, Function<RingstreamException, CompletableFuture<T>> fallback) {
        return future.exceptionallyCompose(error -> {
            RingstreamException failure = toRingstreamException(error);
            return failure.reason() == Reason.INTERNAL ? failedFuture(failure) : fallback.apply(failure);
        });
    }

    /**
     * Waits for all futures, even if one fails.
     *
     * @param futures the operations
     * @return their results in the same order, or one of their failures
     */
    public static <T> CompletableFuture<List<T>> collectAll(List<CompletableFuture<T>> futures) {
        return CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new))
                .thenApply(_ -> futures.stream().map(CompletableFuture::join).toList());
    }

    /**
     * Sends a request to each target, and waits for all of them.
     *
     * @param targets distinct targets
     * @param sendRequest starts the request to one target
     * @return the results of the requests that succeeded, in order of arrival
     */
    public static <K, T> CompletableFuture<Map<K, T>> collectSuccesses(
            Collection<K> targets, Function<K, CompletableFuture<T>> sendRequest) {
        return QuorumResponses.collectAll(targets, sendRequest).thenApply(QuorumResponses::values);
    }

    /**
     * Runs a step for each item, each after the previous one has succeeded.
     *
     * @param loop runs the steps after the first
     * @param items the items, in order
     * @param step starts the step for one item
     * @return completes after the last step, or fails with the first failure
     */
    public static <T> CompletableFuture<Void> runSequentially(
            EventLoop loop, Iterable<T> items, Function<T, CompletableFuture<?>> step) {
        Iterator<T> remaining = items.iterator();
        return repeatWhileTrue(
                loop,
                () -> remaining.hasNext() ? step.apply(remaining.next()).thenApply(_ -> true) : completedFuture(false));
    }

    /**
     * Repeats an asynchronous step. The stack does not grow, even if the steps complete synchronously.
     *
     * @param loop runs the iterations after the first
     * @param step starts one iteration, whose result is true if another should follow
     * @return completes after the first false result, or fails with the first failure
     */
    public static CompletableFuture<Void> repeatWhileTrue(EventLoop loop, Supplier<CompletableFuture<Boolean>> step) {
        var result = new CompletableFuture<Void>();
        runIteration(loop, step, result);
        return result;
    }

    /**
     * Discards a result.
     *
     * @param future the operation
     * @return a future that succeeds or fails with it
     */
    public static CompletableFuture<Void> toVoid(CompletableFuture<?> future) {
        return future.thenApply(_ -> null);
    }

    /**
     * Starts an operation that may also fail synchronously.
     *
     * @param operation starts the operation
     * @return its result, or a failed future if {@code operation} throws
     */
    public static <T> CompletableFuture<T> invokeSafely(Supplier<CompletableFuture<T>> operation) {
        return completedVoid().thenCompose(_ -> operation.get());
    }

    private static void runIteration(
            EventLoop loop, Supplier<CompletableFuture<Boolean>> step, CompletableFuture<Void> result) {
        addCallbacks(
                invokeSafely(step),
                shouldRepeat -> {
                    if (shouldRepeat) {
                        loop.execute(() -> runIteration(loop, step, result));
                    } else {
                        result.complete(null);
                    }
                },
                result::completeExceptionally);
    }

    private static RingstreamException toRingstreamException(Throwable error) {
        Throwable cause = error instanceof CompletionException && error.getCause() != null ? error.getCause() : error;
        return cause instanceof RingstreamException expected
                ? expected
                : FailureLog.getCurrent().report("the protocol", cause);
    }
}
