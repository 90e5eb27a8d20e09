package io.ringstream.internal.scan;

import static java.util.Objects.requireNonNull;

import io.ringstream.Range;
import io.ringstream.internal.fetch.PartitionRange;
import io.ringstream.internal.fetch.RangePage;
import io.ringstream.internal.fetch.RangePageReader;
import io.ringstream.internal.transport.StreamEntry;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One partition's position in a range scan: one buffered page, and at most one read in flight. Confined to the reading thread. */
final class PartitionCursor {
    private static final int MAX_ENTRIES_PER_PAGE = 256;

    private final RangePageReader reader;
    private final Function<CompletableFuture<RangePage>, RangePage> pageAwaiter;
    private final Range range;
    private final int maxPageBytes;
    private final Deque<StreamEntry> bufferedEntries = new ArrayDeque<>();

    /** The part of the partition's range that follows {@code bufferedEntries}. */
    private PartitionRange remainingRange;

    private PartitionRange rangeBeforeLastPage;
    private @Nullable CompletableFuture<RangePage> pageInFlight;
    private boolean hasLoadedPage;
    private long expectedPageBytes;
    private long bufferedBytes;
    private long nextEntryMillis;

    /** {@code pageAwaiter} blocks until a read completes, and throws its failure. */
    PartitionCursor(
            RangePageReader reader,
            Function<CompletableFuture<RangePage>, RangePage> pageAwaiter,
            Range range,
            PartitionRange partitionRange,
            int maxPageBytes) {
        this.reader = reader;
        this.pageAwaiter = pageAwaiter;
        this.range = range;
        this.maxPageBytes = maxPageBytes;
        this.remainingRange = partitionRange;
        this.rangeBeforeLastPage = partitionRange;
        this.nextEntryMillis = (range.newestFirst() ? partitionRange.upTo() : partitionRange.after()).millis();
    }

    int getPartitionIndex() {
        return remainingRange.partition().index();
    }

    /** Returns the time of the next entry or, while that is unknown, a time that is not later in the order of the scan. */
    long getNextEntryMillis() {
        return nextEntryMillis;
    }

    /** Returns the memory of the buffered entries and of the page in flight. */
    long getUsedBytes() {
        return bufferedBytes + (pageInFlight == null ? 0 : expectedPageBytes);
    }

    boolean hasBufferedEntry() {
        return !bufferedEntries.isEmpty();
    }

    boolean isExhausted() {
        return bufferedEntries.isEmpty() && remainingRange.isEmpty();
    }

    StreamEntry removeNextEntry() {
        StreamEntry entry = bufferedEntries.remove();
        bufferedBytes -= entry.estimateHeapBytes();
        nextEntryMillis = (bufferedEntries.isEmpty() ? entry : bufferedEntries.element())
                .id()
                .millis();
        return entry;
    }

    void prefetchPage() {
        if (pageInFlight == null && !remainingRange.isEmpty()) {
            // One entry is enough to order the partition in the merge, and many scans are abandoned after a few
            // records.
            int maxEntries = hasLoadedPage ? MAX_ENTRIES_PER_PAGE : 1;
            pageInFlight = range.newestFirst()
                    ? reader.readNewest(remainingRange, maxEntries, maxPageBytes)
                    : reader.readOldest(remainingRange, !hasLoadedPage, maxEntries, maxPageBytes);
        }
    }

    /** Waits for the next page, and buffers it. After a failure it can be called again. */
    void loadPage() {
        prefetchPage();
        CompletableFuture<RangePage> awaitedPage = requireNonNull(pageInFlight);
        pageInFlight = null;
        RangePage page = pageAwaiter.apply(awaitedPage);
        rangeBeforeLastPage = remainingRange;
        remainingRange = page.remainingRange();
        hasLoadedPage = true;
        if (page.gap() != null) {
            range.gapListener().accept(page.gap());
        }
        if (!page.entries().isEmpty()) {
            bufferedEntries.addAll(page.entries());
            bufferedBytes = bufferedEntries.stream()
                    .mapToLong(StreamEntry::estimateHeapBytes)
                    .sum();
            nextEntryMillis = bufferedEntries.element().id().millis();
            expectedPageBytes = Math.max(maxPageBytes, bufferedBytes / bufferedEntries.size());
        }
    }

    /** Discards the page that was just loaded, so that it is read again later. {@code nextEntryMillis} stays exact. */
    void discardPage() {
        if (!bufferedEntries.isEmpty()) {
            bufferedEntries.clear();
            bufferedBytes = 0;
            remainingRange = rangeBeforeLastPage;
        }
    }
}
