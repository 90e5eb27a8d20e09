package io.ringstream.internal.telemetry;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.ringstream.internal.client.Client;
import io.ringstream.internal.concurrent.Futures;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A periodic query to the nodes with at most one request in flight, so that requests do not accumulate during an outage.
 * Not thread-safe.
 *
 * @param <T> the result type
 */
final class SingleFlightQuery<T> {
    private @Nullable CompletableFuture<T> inFlight;

    /** Starts {@code request} on the event loop, unless the previous request's result has not been consumed. */
    @SuppressWarnings("FutureReturnValueIgnored") // The inner future is stored in inFlight.
    void startIfIdle(Client client, Supplier<CompletableFuture<T>> request) {
        if (inFlight == null) {
            inFlight = client.callOnLoop(() -> completedFuture(Futures.invokeSafely(request)));
        }
    }

    /** Returns empty if the request fails or misses the deadline. A later call returns a late result. */
    Optional<T> awaitResult(long deadlineNanos) {
        try {
            T result = requireNonNull(inFlight).get(deadlineNanos - System.nanoTime(), NANOSECONDS);
            inFlight = null;
            return Optional.of(result);
        } catch (ExecutionException _) {
            inFlight = null;
        } catch (TimeoutException _) {
            // The request stays in flight.
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
        return Optional.empty();
    }
}
