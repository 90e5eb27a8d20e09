package io.ringstream.internal.scan;

import io.ringstream.Range;
import io.ringstream.internal.record.BatchReader;
import io.ringstream.internal.record.EntryFormat;
import io.ringstream.internal.record.StoredRecord;
import io.ringstream.internal.transport.StreamEntry;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Merges the partitions of a range by time, in bounded memory. It merges entries, because an entry's records share one time. */
final class MergingSpliterator extends Spliterators.AbstractSpliterator<StoredRecord> {
    private static final long MAX_USED_BYTES = 48 << 20;
    private static final int MIN_PAGE_BYTES = 4 << 10;
    private static final int MAX_PAGE_BYTES = 2 << 20;

    /** Limits the concurrent reads of first pages, whose size is unknown. */
    private static final int MAX_CONCURRENT_FIRST_READS = 16;

    private final Range range;
    private final EntryFormat format;
    private final Comparator<PartitionCursor> cursorOrder;
    private final Queue<PartitionCursor> unstartedCursors;
    private final Queue<PartitionCursor> startedCursors;
    private final Deque<StoredRecord> decodedRecords = new ArrayDeque<>();
    private long usedBytes;

    /** No cursor may be exhausted. */
    MergingSpliterator(Range range, EntryFormat format, List<PartitionCursor> cursors) {
        super(Long.MAX_VALUE, ORDERED | NONNULL);
        this.range = range;
        this.format = format;
        Comparator<PartitionCursor> oldestFirst = Comparator.comparingLong(PartitionCursor::getNextEntryMillis)
                .thenComparingInt(PartitionCursor::getPartitionIndex);
        this.cursorOrder = range.newestFirst() ? oldestFirst.reversed() : oldestFirst;
        this.unstartedCursors = new ArrayDeque<>(cursors);
        this.startedCursors = new PriorityQueue<>(cursorOrder);
    }

    /** Returns the page size at which every cursor can have one page buffered and one in flight, with a third as margin. */
    static int computeMaxPageBytes(int cursorCount) {
        return Math.clamp(MAX_USED_BYTES / 3 / Math.max(1, cursorCount), MIN_PAGE_BYTES, MAX_PAGE_BYTES);
    }

    @Override
    public boolean tryAdvance(Consumer<? super StoredRecord> action) {
        while (!unstartedCursors.isEmpty()) {
            unstartedCursors.stream().limit(MAX_CONCURRENT_FIRST_READS).forEach(PartitionCursor::prefetchPage);
            advanceCursor(unstartedCursors.remove());
        }
        while (decodedRecords.isEmpty() && !startedCursors.isEmpty()) {
            advanceCursor(startedCursors.remove());
        }
        if (decodedRecords.isEmpty()) {
            return false;
        }
        action.accept(range.newestFirst() ? decodedRecords.removeLast() : decodedRecords.removeFirst());
        return true;
    }

    /** Splitting would read ahead without a bound. */
    @Override
    public @Nullable Spliterator<StoredRecord> trySplit() {
        return null;
    }

    /** The cursor returns to {@code startedCursors} even after a failure, so that a caller that continues skips no record. */
    private void advanceCursor(PartitionCursor cursor) {
        usedBytes -= cursor.getUsedBytes();
        try {
            if (cursor.hasBufferedEntry()) {
                if (usedBytes < MAX_USED_BYTES) {
                    cursor.prefetchPage();
                }
                decodeEntry(cursor.removeNextEntry(), cursor.getPartitionIndex());
            } else {
                cursor.loadPage();
                if (!isNextInOrder(cursor) && usedBytes + cursor.getUsedBytes() > MAX_USED_BYTES) {
                    cursor.discardPage();
                }
            }
        } finally {
            usedBytes += cursor.getUsedBytes();
            if (!cursor.isExhausted()) {
                startedCursors.add(cursor);
            }
        }
    }

    private boolean isNextInOrder(PartitionCursor cursor) {
        PartitionCursor firstQueued = startedCursors.peek();
        return unstartedCursors.isEmpty() && (firstQueued == null || cursorOrder.compare(cursor, firstQueued) < 0);
    }

    private void decodeEntry(StreamEntry entry, int partitionIndex) {
        long entryMillis = entry.id().millis();
        boolean isEntirelyInRange = entryMillis > range.first().millis()
                && entryMillis < range.last().millis();
        var batch = new BatchReader(format.decodeBatch(entry), partitionIndex, entry.id());
        while (batch.hasNext()) {
            StoredRecord record = batch.next();
            if (isEntirelyInRange || range.contains(record.id())) {
                decodedRecords.add(record);
            }
        }
    }
}
