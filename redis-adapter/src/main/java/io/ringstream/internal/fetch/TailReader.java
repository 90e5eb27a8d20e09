package io.ringstream.internal.fetch;

import io.ringstream.Gap;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.StreamRecord;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.record.BatchReader;
import io.ringstream.internal.record.EntryFormat;
import io.ringstream.internal.record.StoredRecord;
import io.ringstream.internal.transport.StreamEntry;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.BlockingDeque;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * Implements {@link io.ringstream.Tail}, which reads all partitions of a stream without a group or a lease.
 * A {@link TailFetcher} on the event loop fills its queue, and one thread at a time polls it.
 */
public final class TailReader {
    private static final long MAX_BUFFERED_BYTES = 32 << 20;

    /** The budget has capacity whenever it uses less than this. */
    private static final long RESUME_THRESHOLD_BYTES = MAX_BUFFERED_BYTES / 2;

    /** A poll decodes no further entry once it has decoded this much. */
    private static final long MAX_POLL_BYTES = 8 << 20;

    private static final long CLOSE_CHECK_INTERVAL_MILLIS = 100;

    /** An element of the queue between the event loop and the polling thread. */
    sealed interface Event {}

    /** The entry can start with records up to {@code after}, which are not returned. */
    record EntryFetched(int partitionIndex, EntryFormat format, StreamEntry entry, Position after) implements Event {}

    record GapDetected(Gap gap) implements Event {}

    record StreamDeleted(String streamName) implements Event {}

    private final EventLoop loop;
    private final Consumer<Gap> gapListener;
    private final BooleanSupplier clientClosed;

    /** Bounds the entries in {@code events}. */
    private final FetchBudget budget;

    private final BlockingDeque<Event> events = new LinkedBlockingDeque<>();

    /** Confined to the polling thread. */
    private final Queue<StreamRecord> decodedRecords = new ArrayDeque<>();

    private volatile boolean closed;

    TailReader(EventLoop loop, Consumer<Gap> gapListener, BooleanSupplier clientClosed) {
        this.loop = loop;
        this.gapListener = gapListener;
        this.clientClosed = clientClosed;
        this.budget = new FetchBudget(loop, () -> MAX_BUFFERED_BYTES);
    }

    /**
     * Returns the next records. The gap listener runs on the calling thread.
     *
     * @param maxRecords the limit of records
     * @param timeout the longest time to wait for the first record
     * @return the records, in order within each partition; empty after the timeout
     * @throws InterruptedException if the thread is interrupted while it waits
     * @throws RingstreamException if the reader or its client is closed, or the stream was deleted
     */
    public List<StreamRecord> poll(int maxRecords, Duration timeout) throws InterruptedException {
        long deadlineMillis = loop.nowMillis() + Math.min(TimeUnit.MILLISECONDS.convert(timeout), Long.MAX_VALUE / 2);
        List<StreamRecord> records = new ArrayList<>();
        long decodedBytes = 0;
        while (records.size() < maxRecords) {
            if (closed || clientClosed.getAsBoolean()) {
                throw new RingstreamException(Reason.CLOSED, "the tail is closed");
            }
            if (!decodedRecords.isEmpty()) {
                records.add(decodedRecords.remove());
                continue;
            }
            // The records before a gap or a deletion are returned before that event is reported.
            if (!records.isEmpty() && (decodedBytes >= MAX_POLL_BYTES || !(events.peek() instanceof EntryFetched))) {
                break;
            }
            long remainingMillis = deadlineMillis - loop.nowMillis();
            Event event = events.poll(Math.min(remainingMillis, CLOSE_CHECK_INTERVAL_MILLIS), TimeUnit.MILLISECONDS);
            if (event != null) {
                decodedBytes += handleEvent(event);
            } else if (remainingMillis <= CLOSE_CHECK_INTERVAL_MILLIS) {
                break;
            }
        }
        return records;
    }

    /** Makes every poll fail, and stops fetching shortly afterwards. May be called from any thread. */
    public void close() {
        closed = true;
    }

    boolean isClosed() {
        return closed;
    }

    FetchBudget getBudget() {
        return budget;
    }

    void addEvent(Event event) {
        if (event instanceof EntryFetched fetched) {
            budget.addBufferedBytes(fetched.entry().estimateHeapBytes());
        }
        events.add(event);
    }

    /** Returns the number of bytes that were decoded. */
    private long handleEvent(Event event) {
        return switch (event) {
            case EntryFetched fetched -> decodeEntry(fetched);
            case GapDetected(Gap gap) -> {
                gapListener.accept(gap);
                yield 0;
            }
            case StreamDeleted(String streamName) -> {
                // Every later poll fails too.
                events.addFirst(event);
                throw new RingstreamException(Reason.NOT_FOUND, "stream '" + streamName + "' was deleted");
            }
        };
    }

    private long decodeEntry(EntryFetched fetched) {
        StreamEntry entry = fetched.entry();
        var batch = new BatchReader(fetched.format().decodeBatch(entry), fetched.partitionIndex(), entry.id());
        while (batch.hasNext()) {
            StoredRecord record = batch.next();
            if (record.getPosition().isAfter(fetched.after())) {
                decodedRecords.add(record);
            }
        }
        long entryBytes = entry.estimateHeapBytes();
        long usedBytes = budget.addBufferedBytes(-entryBytes);
        if (usedBytes < RESUME_THRESHOLD_BYTES && usedBytes + entryBytes >= RESUME_THRESHOLD_BYTES) {
            loop.execute(budget::resumeWaitingFetchers);
        }
        return entryBytes;
    }
}
