package io.ringstream.internal.dispatch;

import static java.util.Objects.requireNonNull;

import io.ringstream.Delivery;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.record.BatchReader;
import io.ringstream.internal.record.StoredRecord;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The fast path for a subscription with a concurrency of 1: its worker iterates over the rest of one entry without the
 * dispatcher's lock and without an {@link InFlightRecord} per record, which together cost more than a fast handler does.
 */
final class SequentialCursor {
    private static final class FirstAttempt extends StoredRecord implements Delivery {
        private final PartitionQueue partition;

        FirstAttempt(StoredRecord record, PartitionQueue partition) {
            super(record);
            this.partition = partition;
        }

        @Override
        public int attempt() {
            return 1;
        }

        @Override
        public long fencingToken() {
            return partition.getFencingToken();
        }
    }

    private final InFlightRecord firstRecord;
    private final PartitionQueue partition;
    private final @Nullable BatchReader reader;
    private final EventLoop clock;
    private final long deadlineMicros;

    /** Written by the worker alone. Every earlier record of this cursor is completed. */
    private final AtomicReference<StoredRecord> currentRecord;

    private volatile boolean cancelled;

    /**
     * @param reader the records after {@code firstRecord}; null if the cursor ends with that record
     * @param deadlineMillis no record starts at or after this time, which must not be after the lease's deadline
     */
    SequentialCursor(InFlightRecord firstRecord, @Nullable BatchReader reader, EventLoop clock, long deadlineMillis) {
        this.firstRecord = firstRecord;
        this.partition = firstRecord.getPartition();
        this.reader = reader;
        this.clock = clock;
        this.deadlineMicros = deadlineMillis * 1000;
        this.currentRecord = new AtomicReference<>(firstRecord.getStoredRecord());
    }

    InFlightRecord getFirstRecord() {
        return firstRecord;
    }

    @Nullable
    BatchReader getReader() {
        return reader;
    }

    StoredRecord getCurrentRecord() {
        return requireNonNull(currentRecord.get());
    }

    /** Makes every later {@link #advance} return null. May be called from any thread. */
    void cancel() {
        cancelled = true;
    }

    /**
     * Completes the current record by starting the next one.
     *
     * <p>The clock is read for every record. A flag set by a timer would be cheaper, but after a pause of the whole process
     * the worker can resume before the timer's thread, and would then start records under an expired lease.
     *
     * @return null if the cursor has ended, in which case the current record is still running
     */
    @Nullable
    Delivery advance() {
        if (reader == null || !reader.hasNext() || cancelled || clock.nowMicros() >= deadlineMicros) {
            return null;
        }
        var record = new FirstAttempt(reader.next(), partition);
        currentRecord.setRelease(record);
        return record;
    }
}
