package io.ringstream.internal.produce;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.fetch.ReadTarget;
import io.ringstream.internal.fetch.ReplicaReader;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.record.BatchHeader;
import io.ringstream.internal.record.EntryFormat;
import io.ringstream.internal.transport.EntryPage;
import io.ringstream.internal.transport.StreamEntry;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Searches a partition's sealed segments for a batch that may have been stored before the seal. Confined to the event loop. */
class InDoubtResolver {
    sealed interface Result {}

    /** The batch's last record is at {@code position}. */
    record Found(Position position) implements Result {}

    /** The batch is in no sealed segment, so it can be sent again. */
    record Absent() implements Result {}

    /** Retention has trimmed the positions that the batch could have, so its outcome stays unknown. */
    record Trimmed() implements Result {}

    private record Search(PartitionId partition, long sequence, Position end, boolean isPositionKnown, int attempt) {}

    private static final int PAGE_BYTES = 4 << 20;
    private static final int PAGE_BATCHES = 16;

    private final ClusterStateStore stateStore;
    private final Supplier<ReplicaReader> readerFactory;
    private final long producerId;

    InDoubtResolver(ClusterStateStore stateStore, Supplier<ReplicaReader> readerFactory, long producerId) {
        this.stateStore = stateStore;
        this.readerFactory = readerFactory;
        this.producerId = producerId;
    }

    /**
     * Requires that the batch's segment is sealed in the current state.
     *
     * @param searchStart a position before the batch
     * @param knownPosition the only position that the batch can have, if that is known
     * @param attempt the number of earlier failures, which selects the replica to read
     */
    CompletableFuture<Result> findBatch(
            PartitionId partition, long sequence, Position searchStart, @Nullable Position knownPosition, int attempt) {
        Position sealedEnd = stateStore.getState().getPartition(partition).getSealedEnd();
        return knownPosition == null
                ? searchAfter(searchStart, new Search(partition, sequence, sealedEnd, false, attempt))
                : searchAfter(
                        new Position(knownPosition.millis(), knownPosition.offset() - 1),
                        new Search(partition, sequence, sealedEnd.min(knownPosition), true, attempt));
    }

    private CompletableFuture<Result> searchAfter(Position start, Search search) {
        ClusterState state = stateStore.getState();
        PartitionId partition = search.partition();
        if (!search.end().isAfter(start)) {
            return completedFuture(new Absent());
        }
        if (!state.hasPartition(partition)
                || state.getPartition(partition).logStart().isAfter(start)) {
            return completedFuture(new Trimmed());
        }
        if (state.getPartition(partition).findSealedSegmentAfter(start) == null) {
            return completedFuture(new Absent());
        }
        ReplicaReader reader = readerFactory.get();
        ReadTarget target = reader.selectTarget(state, partition, start, search.attempt());
        int maxEntries = search.isPositionKnown()
                ? 1
                : Math.max(PAGE_BATCHES, target.format().getMaxBatchEntries());
        return reader.scanForward(target, maxEntries, PAGE_BYTES)
                .thenCompose(page -> searchPage(page, target.format(), start, search));
    }

    private CompletableFuture<Result> searchPage(EntryPage page, EntryFormat format, Position start, Search search) {
        for (StreamEntry entry : page.entries()) {
            BatchHeader header = format.readHeader(entry);
            if (header != null && header.producerId() == producerId && header.sequence() == search.sequence()) {
                return completedFuture(new Found(entry.id()));
            }
        }
        // A newer state may have trimmed the entries that this page should have begun with.
        return stateStore
                .refresh()
                .thenCompose(state -> state.hasPartition(search.partition())
                                && state.getPartition(search.partition())
                                        .logStart()
                                        .isAfter(start)
                        ? completedFuture(new Trimmed())
                        : searchAfter(page.getLastId(), search));
    }
}
