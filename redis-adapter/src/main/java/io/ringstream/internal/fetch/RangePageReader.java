package io.ringstream.internal.fetch;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.ringstream.Gap;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.transport.EntryPage;
import io.ringstream.internal.transport.StreamEntry;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.function.Supplier;

/**
 * Reads one {@link PartitionRange} page by page, across its segments and with retries during a failover. Missing records are
 * reported as a gap or as a failure, and never skipped silently. Its methods may be called from any thread.
 */
public final class RangePageReader {
    private final EventLoop loop;
    private final Supplier<ClusterState> stateSupplier;
    private final ReplicaSelector selector;
    private final ReplicaReader reader;
    private final ReadRetrier retrier;

    RangePageReader(
            EventLoop loop,
            Supplier<ClusterState> stateSupplier,
            ReplicaSelector selector,
            ReplicaReader reader,
            ReadRetrier retrier) {
        this.loop = loop;
        this.stateSupplier = stateSupplier;
        this.selector = selector;
        this.reader = reader;
        this.retrier = retrier;
    }

    /**
     * Reads the first entries of a range.
     *
     * @param range the range that is still to be read
     * @param isFirstPage if true, trimmed records are not part of the read, and so are not reported as a gap
     * @param maxEntries the limit of entries
     * @param maxBytes the limit of heap memory, which the last entry may exceed
     * @return the entries, oldest first, or a gap; fails if the stream was deleted or its replicas stay unreachable
     */
    public CompletableFuture<RangePage> readOldest(
            PartitionRange range, boolean isFirstPage, int maxEntries, int maxBytes) {
        return retryOnLoop(attempt -> {
            ClusterState state = stateSupplier.get();
            PartitionRange unread = isFirstPage ? excludeTrimmed(state, range) : range;
            if (unread.isEmpty()) {
                return completedFuture(new RangePage(List.of(), null, unread));
            }
            ReadTarget target = selector.selectForwardTarget(state, unread.partition(), unread.after(), attempt)
                    .limitedTo(unread.upTo());
            if (target.after().offset() > unread.after().offset()) {
                return completedFuture(
                        createGapPage(unread.endingAt(target.after()), unread.startingAfter(target.after())));
            }
            return reader.scanForward(target, maxEntries, maxBytes)
                    .thenApply(page -> verifyForwardPage(target, unread, page));
        });
    }

    /**
     * Reads the last entries of a range. A reverse read ends at the log start, so only lost records are a gap.
     *
     * @param range the range that is still to be read
     * @param maxEntries the limit of entries
     * @param maxBytes the limit of heap memory, which the last entry may exceed
     * @return the entries, newest first, or a gap; fails if the stream was deleted or its replicas stay unreachable
     */
    public CompletableFuture<RangePage> readNewest(PartitionRange range, int maxEntries, int maxBytes) {
        return retryOnLoop(attempt -> {
            ClusterState state = stateSupplier.get();
            PartitionRange unread = excludeTrimmed(state, range);
            if (unread.isEmpty()) {
                return completedFuture(new RangePage(List.of(), null, unread));
            }
            ReadTarget target = selector.selectReverseTarget(state, unread, attempt);
            Position storedEnd = target == null ? unread.after() : target.upTo();
            if (target == null || storedEnd.offset() < unread.upTo().offset()) {
                return completedFuture(createGapPage(unread.startingAfter(storedEnd), unread.endingAt(storedEnd)));
            }
            return reader.scanBackward(target, maxEntries, maxBytes)
                    .thenApply(page -> verifyReversePage(target, unread, page));
        });
    }

    private CompletableFuture<RangePage> retryOnLoop(IntFunction<CompletableFuture<RangePage>> read) {
        return Futures.completedVoid().thenComposeAsync(_ -> retrier.retry(read), loop);
    }

    private RangePage verifyForwardPage(ReadTarget target, PartitionRange range, EntryPage page) {
        long expectedOffset = range.after().offset();
        for (StreamEntry entry : page.entries()) {
            expectedOffset += target.format().countRecords(entry);
            if (entry.id().offset() != expectedOffset) {
                throw reader.reportMissingRecords(target);
            }
        }
        return new RangePage(page.entries(), null, range.startingAfter(page.getLastId()));
    }

    private RangePage verifyReversePage(ReadTarget target, PartitionRange range, EntryPage page) {
        long expectedOffset = range.upTo().offset();
        for (StreamEntry entry : page.entries()) {
            if (entry.id().offset() != expectedOffset) {
                throw reader.reportMissingRecords(target);
            }
            expectedOffset -= target.format().countRecords(entry);
        }
        return new RangePage(
                page.entries(),
                null,
                range.endingAt(new Position(page.getLastId().millis(), expectedOffset)));
    }

    private static PartitionRange excludeTrimmed(ClusterState state, PartitionRange range) {
        return range.startingAfter(
                ReplicaReader.requirePartition(state, range.partition()).logStart());
    }

    private static RangePage createGapPage(PartitionRange missingRange, PartitionRange remainingRange) {
        PartitionId id = missingRange.partition();
        var gap = new Gap(
                id.stream(),
                id.index(),
                missingRange.after().offset() + 1,
                missingRange.upTo().offset());
        return new RangePage(List.of(), gap, remainingRange);
    }
}
