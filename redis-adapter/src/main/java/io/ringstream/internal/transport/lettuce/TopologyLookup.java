package io.ringstream.internal.transport.lettuce;

import static java.util.Objects.requireNonNull;

import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.concurrent.QuorumResponses;
import io.ringstream.internal.transport.Address;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A fact that several servers report, such as a slot map or a primary's address, with its last known value. Confined to the
 * event loop.
 */
final class TopologyLookup<T> {
    /** How long the other servers may take once one has replied, and how long a caller waits for a value newer than the last. */
    private static final long GRACE_MILLIS = 50;

    private final EventLoop loop;
    private final Supplier<CompletableFuture<T>> query;
    private @Nullable CompletableFuture<T> pendingRefresh;
    private @Nullable T lastValue;

    TopologyLookup(EventLoop loop, Supplier<CompletableFuture<T>> query) {
        this.loop = loop;
        this.query = query;
    }

    /**
     * Asks all {@code servers}, and returns the most frequent response, so that one server with stale information is outvoted.
     * Fails, with the failure of the first server, only if all do.
     */
    static <T> CompletableFuture<T> queryPlurality(
            EventLoop loop, List<Address> servers, Function<Address, CompletableFuture<T>> request) {
        return QuorumResponses.collectWithGracePeriod(
                        servers, request, responses -> !responses.values().isEmpty(), loop, GRACE_MILLIS)
                .thenApply(responses -> {
                    Collection<T> values = responses.values().values();
                    return values.stream()
                            .max(Comparator.comparingInt(value -> Collections.frequency(values, value)))
                            .orElseThrow(
                                    () -> requireNonNull(responses.failures().get(servers.getFirst())));
                });
    }

    @Nullable
    T getLastValue() {
        return lastValue;
    }

    /** Queries the servers. Concurrent callers share one query. */
    CompletableFuture<T> refresh() {
        if (pendingRefresh == null || pendingRefresh.isDone()) {
            pendingRefresh = query.get().thenApply(value -> {
                lastValue = value;
                return value;
            });
        }
        return pendingRefresh;
    }

    /** Returns a new value, or the last known one if the query fails or is slow, so that it never delays failure detection. */
    CompletableFuture<T> getRecentValue() {
        T fallback = lastValue;
        if (fallback == null) {
            return refresh();
        }
        var result = new CompletableFuture<T>();
        Futures.addCallbacks(refresh(), result::complete, _ -> result.complete(fallback));
        loop.schedule(2 * GRACE_MILLIS, () -> result.complete(fallback));
        return result;
    }
}
