package io.ringstream.internal.dispatch;

import io.ringstream.Delivery;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.dispatch.InFlightRecord.State;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Selects the next record among a subscription's partitions, which get time slices in round-robin order, and applies the
 * outcome of each attempt. Guarded by the dispatcher's lock.
 */
final class PartitionScheduler {
    static final long TIME_SLICE_MILLIS = 2;

    /** A batch or a poll's result ends with the record that takes it to this size. */
    private static final int MAX_BATCH_BYTES = 8 << 20;

    private final EventLoop clock;
    private final RetryPolicy retryPolicy;
    private final InFlightBudget budget;
    private final PoisonRecordDetector poisonDetector;
    private final Runnable permitWaiter;
    private final RetryListener retryListener;

    /** The partitions that may have a record to start, apart from {@code currentPartition}. */
    private final SequencedSet<PartitionQueue> runQueue = new LinkedHashSet<>();

    private final Set<PartitionQueue> awaitingMemory = new LinkedHashSet<>();
    private final Set<PartitionQueue> awaitingPermit = new LinkedHashSet<>();
    private @Nullable PartitionQueue currentPartition;
    private long timeSliceEndMillis;
    private long finishedAttemptCount;

    /** @param permitWaiter calls {@link #resumeAwaitingPermit} under the dispatcher's lock */
    PartitionScheduler(
            EventLoop clock,
            RetryPolicy retryPolicy,
            InFlightBudget budget,
            PoisonRecordDetector poisonDetector,
            Runnable permitWaiter,
            RetryListener retryListener) {
        this.clock = clock;
        this.retryPolicy = retryPolicy;
        this.budget = budget;
        this.poisonDetector = poisonDetector;
        this.permitWaiter = permitWaiter;
        this.retryListener = retryListener;
    }

    /** Call it after any change that may let the partition start a record. */
    void schedulePartition(PartitionQueue partition) {
        if (partition != currentPartition && partition.hasCandidates()) {
            runQueue.add(partition);
        }
    }

    void closePartition(PartitionQueue partition) {
        partition.close();
        runQueue.remove(partition);
        awaitingMemory.remove(partition);
        awaitingPermit.remove(partition);
        resumeAwaitingMemory();
    }

    /** True if {@link #takeRecord} may find a record. Once that returns null, this is false until a partition is scheduled. */
    boolean hasRunnablePartitions() {
        return !runQueue.isEmpty() || (currentPartition != null && currentPartition.hasCandidates());
    }

    /** Returns a record of a partition whose lease is valid now, or null if none can start. */
    @Nullable
    InFlightRecord takeRecord(@Nullable Object batch) {
        long nowMillis = clock.nowMillis();
        while (currentPartition != null || !runQueue.isEmpty()) {
            PartitionQueue partition = currentPartition != null ? currentPartition : runQueue.removeFirst();
            currentPartition = partition;
            boolean mayStart = partition.getState().isStarted() && partition.isLeaseValid(nowMillis);
            InFlightRecord record = mayStart ? takeRecordOrFailPartition(partition, batch) : null;
            if (record != null) {
                if (nowMillis >= timeSliceEndMillis) {
                    timeSliceEndMillis = nowMillis + TIME_SLICE_MILLIS;
                    runQueue.add(partition);
                    currentPartition = null;
                }
                return record;
            }
            currentPartition = null;
            if (budget.isExhausted() && partition.getState().isStarted()) {
                awaitingMemory.add(partition);
            }
            partition.blockIfFull();
        }
        return null;
    }

    /** Opens a cursor, for the rest of the time slice, at a record that {@link #takeRecord} has just returned. */
    SequentialCursor openCursor(InFlightRecord first) {
        return first.getPartition().openCursor(first, clock, timeSliceEndMillis);
    }

    /** A record that has failed, or is isolated, forms a batch of its own, so that it cannot make others fail. */
    List<InFlightRecord> takeBatch(int maxRecords) {
        List<InFlightRecord> batch = new ArrayList<>();
        for (long batchBytes = 0; batch.size() < maxRecords && batchBytes < MAX_BATCH_BYTES; ) {
            InFlightRecord record = takeRecord(batch);
            if (record == null) {
                break;
            }
            if (record.getFailedAttempts() > 0 || record.getPartition().isIsolating()) {
                if (batch.isEmpty()) {
                    batch.add(record);
                } else {
                    record.getPartition().requeueRecord(record);
                    schedulePartition(record.getPartition());
                }
                break;
            }
            batch.add(record);
            batchBytes += record.getSizeBytes();
        }
        return batch;
    }

    /** Each record is copied out of its entry, because the poller may retain it for a long time. */
    List<Delivery> takePolledRecords(int maxRecords) {
        List<InFlightRecord> records = new ArrayList<>();
        try {
            for (long totalBytes = 0; records.size() < maxRecords && totalBytes < MAX_BATCH_BYTES; ) {
                InFlightRecord record = takeRecord(null);
                if (record == null) {
                    break;
                }
                records.add(record);
                record.detachFromEntry();
                totalBytes += record.getSizeBytes();
            }
            return new ArrayList<>(records);
        } catch (RuntimeException | Error failure) {
            abandonRecords(records, failure);
            throw failure;
        }
    }

    void completeRecord(InFlightRecord record) {
        record.getPartition().completeRecord(record);
        finishAttempt(record);
    }

    /** @param records those of one handler call, in their order */
    void failRecords(List<InFlightRecord> records, String cause) {
        for (InFlightRecord record : records) {
            if (!record.getPartition().recordFailure(record, cause, records.size() == 1)) {
                record.getPartition().deactivateRecord(record, State.WAITING);
                finishAttempt(record);
            } else if (areRetriesExhausted(record)) {
                startDeadLettering(record);
            } else {
                backOff(record);
            }
        }
    }

    /** Ends an active record's attempt, or its failed dead-letter publish, and has it retried later. */
    void backOff(InFlightRecord record) {
        record.getPartition().deactivateRecord(record, State.BACKING_OFF);
        retryListener.onRetryRequired(record, retryPolicy.computeBackoffMillis(record.getFailedAttempts()));
        finishAttempt(record);
    }

    void retryRecord(InFlightRecord record) {
        record.getPartition().retryRecord(record);
        schedulePartition(record.getPartition());
    }

    /** After an internal failure, fails the records' partitions and stops waiting for the records. */
    void abandonRecords(List<InFlightRecord> records, Throwable failure) {
        for (InFlightRecord record : records) {
            failPartition(record.getPartition(), failure);
            if (record.getState() == State.RUNNING) {
                record.getPartition().deactivateRecord(record, State.ABANDONED);
            }
        }
    }

    long getFinishedAttemptCount() {
        return finishedAttemptCount;
    }

    void resumeAwaitingMemory() {
        if (!awaitingMemory.isEmpty() && !budget.isExhausted()) {
            awaitingMemory.forEach(this::schedulePartition);
            awaitingMemory.clear();
        }
    }

    void resumeAwaitingPermit() {
        awaitingPermit.forEach(this::schedulePartition);
        awaitingPermit.clear();
    }

    /** The partition fails before the lock is released, so that no commit reads a partial update. */
    private @Nullable InFlightRecord takeRecordOrFailPartition(PartitionQueue partition, @Nullable Object batch) {
        try {
            return takeStartableRecord(partition, batch);
        } catch (RuntimeException | Error failure) {
            failPartition(partition, failure);
            return null;
        }
    }

    private @Nullable InFlightRecord takeStartableRecord(PartitionQueue partition, @Nullable Object batch) {
        InFlightRecord record = partition.takeRecord(batch);
        // Either its failures are inherited, or an earlier dead-letter publish failed.
        while (record != null && areRetriesExhausted(record)) {
            startDeadLettering(record);
            record = partition.takeRecord(batch);
        }
        if (record == null || !partition.isIsolating() || poisonDetector.tryStartAttempt(record, permitWaiter)) {
            return record;
        }
        partition.requeueRecord(record);
        awaitingPermit.add(partition);
        if (poisonDetector.isCommitRequired(partition)) {
            partition.requestCommit();
        }
        return null;
    }

    private boolean areRetriesExhausted(InFlightRecord record) {
        return record.hasFailedIndividually() && retryPolicy.areRetriesExhausted(record.getFailedAttempts());
    }

    private void startDeadLettering(InFlightRecord record) {
        record.getPartition().startDeadLettering(record);
        retryListener.onRetriesExhausted(record);
    }

    private void finishAttempt(InFlightRecord record) {
        PartitionQueue partition = record.getPartition();
        finishedAttemptCount++;
        resumeAwaitingMemory();
        schedulePartition(partition);
        if (partition.isIsolating()) {
            poisonDetector.endAttempt(record);
            partition.requestCommit();
        }
    }

    private static void failPartition(PartitionQueue partition, Throwable failure) {
        partition.markInconsistent();
        partition.fail(failure);
    }
}
