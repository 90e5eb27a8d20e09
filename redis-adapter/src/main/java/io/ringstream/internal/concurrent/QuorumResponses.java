package io.ringstream.internal.concurrent;

import io.ringstream.RingstreamException;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * The responses to a request that was sent to several targets, at the time that they were sufficient. A target that had not
 * responded by then is in neither map. Both maps are in order of arrival.
 *
 * @param values the results of the requests that succeeded
 * @param failures the causes of those that failed
 * @param <K> the type of a target
 * @param <T> the type of a result
 */
public record QuorumResponses<K, T>(Map<K, T> values, Map<K, RingstreamException> failures) {
    /**
     * Sends a request to each target, and waits for all of them.
     *
     * @param targets distinct targets
     * @param sendRequest starts the request to one target
     * @return the responses, once every request has succeeded or failed
     */
    public static <K, T> CompletableFuture<QuorumResponses<K, T>> collectAll(
            Collection<K> targets, Function<K, CompletableFuture<T>> sendRequest) {
        return collectUntil(targets, sendRequest, _ -> false);
    }

    /**
     * Sends a request to each target, and waits only for sufficient responses, so that an unresponsive target causes no delay.
     *
     * @param targets distinct targets
     * @param sendRequest starts the request to one target
     * @param isSufficient tested after each response; what it throws fails the result
     * @return the responses, once they are sufficient or every request has completed
     */
    public static <K, T> CompletableFuture<QuorumResponses<K, T>> collectUntil(
            Collection<K> targets,
            Function<K, CompletableFuture<T>> sendRequest,
            Predicate<QuorumResponses<K, T>> isSufficient) {
        return collect(targets, sendRequest, isSufficient, Runnable::run);
    }

    /**
     * Works like {@link #collectUntil}, but waits a little longer for the remaining targets once the responses are sufficient.
     *
     * @param targets distinct targets
     * @param sendRequest starts the request to one target
     * @param isSufficient tested after each response; what it throws fails the result
     * @param loop supplies the timer
     * @param gracePeriodMillis the additional wait
     * @return the responses, once the grace period has ended or every request has completed
     */
    public static <K, T> CompletableFuture<QuorumResponses<K, T>> collectWithGracePeriod(
            Collection<K> targets,
            Function<K, CompletableFuture<T>> sendRequest,
            Predicate<QuorumResponses<K, T>> isSufficient,
            EventLoop loop,
            long gracePeriodMillis) {
        return collect(targets, sendRequest, isSufficient, complete -> loop.schedule(gracePeriodMillis, complete));
    }

    /**
     * Tests whether a target's request had completed.
     *
     * @param target one of the targets
     * @return true if it has a value or a failure
     */
    public boolean hasOutcome(K target) {
        return values.containsKey(target) || failures.containsKey(target);
    }

    /**
     * Counts results.
     *
     * @param filter selects the results to count
     * @return the number of values that match
     */
    public long countValues(Predicate<T> filter) {
        return values.values().stream().filter(filter).count();
    }

    /** {@return the messages of the failures, sorted and on one line} */
    public String describeFailures() {
        return failures.values().stream()
                .map(Throwable::getMessage)
                .sorted()
                .collect(Collectors.joining("; "))
                .replace("?; ", "? ");
    }

    /** {@code earlyCompletion} runs the completion of the result once the responses are sufficient. */
    private static <K, T> CompletableFuture<QuorumResponses<K, T>> collect(
            Collection<K> targets,
            Function<K, CompletableFuture<T>> sendRequest,
            Predicate<QuorumResponses<K, T>> isSufficient,
            Executor earlyCompletion) {
        var responses = new QuorumResponses<K, T>(new LinkedHashMap<>(), new LinkedHashMap<>());
        var result = new CompletableFuture<QuorumResponses<K, T>>();
        // The result is a snapshot, because later responses are still added to `responses`.
        Runnable complete = () -> result.complete(
                new QuorumResponses<>(new LinkedHashMap<>(responses.values), new LinkedHashMap<>(responses.failures)));
        Runnable completeIfSufficient = () -> {
            try {
                if (responses.values.size() + responses.failures.size() == targets.size()) {
                    complete.run();
                } else if (!result.isDone() && isSufficient.test(responses)) {
                    earlyCompletion.execute(complete);
                }
            } catch (RuntimeException | Error failure) {
                result.completeExceptionally(failure);
            }
        };
        for (K target : targets) {
            Futures.addCallbacks(
                    sendRequest.apply(target),
                    value -> {
                        responses.values.put(target, value);
                        completeIfSufficient.run();
                    },
                    failure -> {
                        responses.failures.put(target, failure);
                        completeIfSufficient.run();
                    });
        }
        completeIfSufficient.run();
        return result;
    }
}
