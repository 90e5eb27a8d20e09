package io.ringstream.internal.fetch;

import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Maps a sink's read limit to the last entry of one partition that is not after it. A redrive group has one limit for all
 * partitions, whereas a bounded read must end at an entry.
 */
final class ReadLimitResolver {
    /** A search under a stale state can end too early, so {@code lastEntry} is valid for {@code stateVersion} only. */
    private record Resolution(Position limit, long stateVersion, Position lastEntry) {}

    private final PartitionId id;
    private final Supplier<ClusterState> stateSupplier;
    private final Function<ClusterState, OffsetResolver> offsetResolverFactory;
    private @Nullable Resolution resolution;

    ReadLimitResolver(
            PartitionId id,
            Supplier<ClusterState> stateSupplier,
            Function<ClusterState, OffsetResolver> offsetResolverFactory) {
        this.id = id;
        this.stateSupplier = stateSupplier;
        this.offsetResolverFactory = offsetResolverFactory;
    }

    /** Returns where a read after {@code fetchPosition} must end, or null if {@link #resolveLimit} must run first. */
    @Nullable
    Position findReadEnd(Position limit, Position fetchPosition) {
        if (limit.equals(Position.END) || !limit.isAfter(fetchPosition)) {
            return limit;
        }
        return resolution != null
                        && resolution.limit().equals(limit)
                        && resolution.stateVersion() == stateSupplier.get().version()
                ? resolution.lastEntry()
                : null;
    }

    CompletableFuture<Void> resolveLimit(Position limit) {
        ClusterState state = stateSupplier.get();
        return offsetResolverFactory
                .apply(state)
                .findLastEntry(id, limit, Long.MAX_VALUE)
                .thenAccept(lastEntry -> resolution = new Resolution(limit, state.version(), lastEntry));
    }
}
