package io.ringstream.internal.dispatch;

import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.record.BatchReader;
import io.ringstream.internal.record.EntryFormat;
import io.ringstream.internal.record.StoredRecord;
import io.ringstream.internal.transport.StreamEntry;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** One partition's fetched entries, which are decoded record by record. Guarded by the dispatcher's lock. */
final class FetchBuffer {
    private final int partition;
    private final EntryFormat format;
    private final LongConsumer bufferedBytesListener;
    private final Deque<StreamEntry> unopenedEntries = new ArrayDeque<>();
    private long unopenedBytes;

    /** Reads the entry that was opened last. */
    private @Nullable BatchReader reader;

    /** The size of that entry, for as long as it counts as buffered for {@code bufferedBytesListener}. */
    private long openedBytes;

    private Position lastOpenedPosition;
    private Position fetchPosition;
    private boolean caughtUp;

    /** @param bufferedBytesListener receives each change in the number of buffered bytes */
    FetchBuffer(int partition, EntryFormat format, Position startPosition, LongConsumer bufferedBytesListener) {
        this.partition = partition;
        this.format = format;
        this.lastOpenedPosition = startPosition;
        this.fetchPosition = startPosition;
        this.bufferedBytesListener = bufferedBytesListener;
    }

    Position getFetchPosition() {
        return fetchPosition;
    }

    long getUnopenedBytes() {
        return unopenedBytes;
    }

    boolean isEmpty() {
        return unopenedEntries.isEmpty() && (reader == null || !reader.hasNext());
    }

    /** True if every record that was stored at the time of the last fetch has been read. */
    boolean isExhausted() {
        return caughtUp && isEmpty();
    }

    void addEntries(List<StreamEntry> entries, Position nextFetchPosition, boolean caughtUp) {
        long addedBytes = 0;
        for (StreamEntry entry : entries) {
            addedBytes += entry.estimateHeapBytes();
            unopenedEntries.add(entry);
        }
        unopenedBytes += addedBytes;
        bufferedBytesListener.accept(addedBytes);
        this.fetchPosition = nextFetchPosition;
        this.caughtUp = caughtUp;
    }

    /** Returns null if the buffer is empty. The first entry may begin with records before the start position. */
    @Nullable
    StoredRecord pollRecord() {
        BatchReader current = reader;
        while (current == null || !current.hasNext()) {
            StreamEntry entry = unopenedEntries.poll();
            if (entry == null) {
                closeEntry();
                return null;
            }
            current = openEntry(entry);
        }
        StoredRecord record = current.next();
        if (!current.hasNext()) {
            closeEntry();
        }
        return record;
    }

    /** Removes the rest of the open entry from the buffer. Returns null if there is none. */
    @Nullable
    BatchReader detachReader() {
        BatchReader detached = reader;
        closeEntry();
        return detached != null && detached.hasNext() ? detached : null;
    }

    /** Puts back the unread records of a result of {@link #detachReader}. */
    void reattachReader(BatchReader detached) {
        reader = detached;
    }

    /** Frees the unopened entries, and moves the fetch position back so that they are fetched again when needed. */
    void discardPrefetchedEntries() {
        releaseOpenedBytes();
        if (!unopenedEntries.isEmpty()) {
            unopenedEntries.clear();
            bufferedBytesListener.accept(-unopenedBytes);
            unopenedBytes = 0;
            fetchPosition = lastOpenedPosition;
            caughtUp = false;
        }
    }

    private BatchReader openEntry(StreamEntry entry) {
        int entryBytes = entry.estimateHeapBytes();
        unopenedBytes -= entryBytes;
        openedBytes += entryBytes;
        lastOpenedPosition = entry.id();
        reader = new BatchReader(format.decodeBatch(entry), partition, entry.id());
        return reader;
    }

    private void closeEntry() {
        reader = null;
        releaseOpenedBytes();
    }

    private void releaseOpenedBytes() {
        if (openedBytes > 0) {
            bufferedBytesListener.accept(-openedBytes);
            openedBytes = 0;
        }
    }
}
