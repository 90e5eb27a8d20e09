package io.ringstream.internal.dispatch;

import static java.util.Objects.requireNonNull;

import io.ringstream.Delivery;
import io.ringstream.Stall;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.dispatch.InFlightRecord.State;
import io.ringstream.internal.metadata.CommittedPosition;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.record.BatchReader;
import io.ringstream.internal.record.StoredRecord;
import io.ringstream.internal.transport.StreamEntry;
import java.util.List;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Moves one partition's records from its {@link FetchBuffer} through its {@link ProgressTracker} and
 * {@link KeyOrderedQueue}, for the duration of one lease. Guarded by the dispatcher's lock.
 */
final class PartitionQueue {
    private static final long NO_WATERMARK = -1;

    private final Object subscription;
    private final PartitionDispatchConfig config;
    private final FetchBuffer buffer;
    private final KeyOrderedQueue keyOrder;
    private final ProgressTracker progress;
    private final PartitionDispatcher.Listener listener;
    private final Executor eventExecutor;

    private DispatchState state = DispatchState.PREFETCHING;
    private long leaseDeadlineMillis = Long.MIN_VALUE;
    private long maxInFlightBytes = Long.MAX_VALUE;

    /** While a fetch waits for buffer space, the listener is notified once the unopened bytes fall below this. */
    private long lowWatermarkBytes = NO_WATERMARK;

    /** The number of records that are RUNNING or DEAD_LETTERING. */
    private int activeCount;

    /** The crash count while records are isolated, and otherwise 0. */
    private int isolationCrashCount;

    /** Set while a worker reads the open entry without the lock. */
    private @Nullable SequentialCursor cursor;

    private @Nullable Throwable failure;

    /** Set once a failure may have interrupted an update, after which {@link #computeProgress} could skip a record. */
    private boolean inconsistent;

    /**
     * @param subscription identifies the subscription, for {@link #belongsTo}
     * @param eventExecutor calls the listener; it must not do so under the dispatcher's lock
     */
    PartitionQueue(
            Object subscription,
            PartitionDispatchConfig config,
            FetchBuffer buffer,
            KeyOrderedQueue keyOrder,
            ProgressTracker progress,
            PartitionDispatcher.Listener listener,
            Executor eventExecutor) {
        this.subscription = subscription;
        this.config = config;
        this.buffer = buffer;
        this.keyOrder = keyOrder;
        this.progress = progress;
        this.listener = listener;
        this.eventExecutor = eventExecutor;
    }

    boolean belongsTo(Object otherSubscription) {
        return subscription.equals(otherSubscription);
    }

    long getFencingToken() {
        return config.fencingToken();
    }

    DispatchState getState() {
        return state;
    }

    void extendLease(long deadlineMillis, long maxInFlightBytes) {
        this.leaseDeadlineMillis = deadlineMillis;
        this.maxInFlightBytes = maxInFlightBytes;
        if (state == DispatchState.PREFETCHING) {
            tryTransition(DispatchState.DISPATCHING);
        }
    }

    boolean isLeaseValid(long nowMillis) {
        return state != DispatchState.ENDED && nowMillis < leaseDeadlineMillis;
    }

    void drain() {
        tryTransition(DispatchState.DRAINING);
    }

    void end() {
        tryTransition(DispatchState.ENDED);
    }

    void close() {
        end();
        progress.releaseBudget();
    }

    /** Drains the partition after an internal failure. Only the first failure is reported. */
    void fail(Throwable cause) {
        if (failure == null) {
            failure = cause;
            eventExecutor.execute(() -> listener.onFailure(cause));
        }
        drain();
    }

    void markInconsistent() {
        inconsistent = true;
    }

    Position getFetchPosition() {
        return buffer.getFetchPosition();
    }

    boolean requestBufferSpace(long watermarkBytes) {
        boolean hasSpace =
                buffer.getUnopenedBytes() < watermarkBytes && !state.isStopped() && state != DispatchState.BLOCKED;
        lowWatermarkBytes = hasSpace ? NO_WATERMARK : watermarkBytes;
        return hasSpace;
    }

    boolean addEntries(Position after, List<StreamEntry> entries, Position upTo, boolean caughtUp) {
        // The buffer may have discarded entries while the fetch was in flight.
        boolean accepted = buffer.getFetchPosition().equals(after) && !state.isStopped();
        if (accepted) {
            buffer.addEntries(entries, upTo, caughtUp);
        }
        return accepted;
    }

    /** False if {@link #takeRecord} is certain to find nothing outside of a batch. */
    boolean hasCandidates() {
        return state.isStarted() && (keyOrder.hasReadyRecords() || !buffer.isEmpty());
    }

    /** Returns the next record that key order and the limits allow, as RUNNING, or null. The caller checks the lease. */
    @Nullable
    InFlightRecord takeRecord(@Nullable Object batch) {
        InFlightRecord record = keyOrder.pollReady(batch);
        while (record == null && !progress.isFull(maxInFlightBytes) && !progress.isBudgetExhausted()) {
            InFlightRecord unordered = readRecord();
            if (unordered == null) {
                break;
            }
            record = keyOrder.admitRecord(unordered, batch) ? unordered : null;
        }
        if (record != null) {
            keyOrder.markRunning(record, batch);
            activeCount++;
        }
        if (buffer.getUnopenedBytes() < lowWatermarkBytes) {
            lowWatermarkBytes = NO_WATERMARK;
            eventExecutor.execute(listener::onBufferChange);
        }
        return record;
    }

    /** Frees the prefetched entries for other partitions if only a retry can let this one continue. */
    void blockIfFull() {
        if (isWaitingForRetry()) {
            tryTransition(DispatchState.BLOCKED);
        }
    }

    /** Reverses {@link #takeRecord}. */
    void requeueRecord(InFlightRecord record) {
        activeCount--;
        keyOrder.requeueFirst(record);
    }

    void completeRecord(InFlightRecord record) {
        removeRecord(record);
        decrementActiveCount();
    }

    /**
     * Counts a failed attempt, after which the record is still active.
     *
     * @return false if the attempt does not count, because an earlier record with its key failed in the same batch
     */
    boolean recordFailure(InFlightRecord record, String cause, boolean individually) {
        record.detachFromEntry();
        boolean firstOfKey = keyOrder.holdKey(record);
        if (firstOfKey) {
            progress.recordFailure(record, cause, individually);
        }
        return firstOfKey;
    }

    /** The record stays active, and holds its key, until the publish ends. */
    void startDeadLettering(InFlightRecord record) {
        record.detachFromEntry();
        keyOrder.holdKey(record);
        record.transitionTo(State.DEAD_LETTERING);
    }

    /** Moves an active record to WAITING, BACKING_OFF or ABANDONED. It stays in flight. */
    void deactivateRecord(InFlightRecord record, State nextState) {
        record.transitionTo(nextState);
        decrementActiveCount();
    }

    void retryRecord(InFlightRecord record) {
        keyOrder.markReady(record);
    }

    /** The cursor continues past {@code first} only if no record needs key tracking, restoring or isolation. */
    SequentialCursor openCursor(InFlightRecord first, EventLoop clock, long timeSliceEndMillis) {
        boolean fastPath = progress.getInFlightCount() == 1
                && progress.isPastInheritedRecords()
                && first.getOrderingKey() == null
                && first.getFailedAttempts() == 0
                && !config.redrive()
                && !isIsolating();
        BatchReader reader = fastPath ? buffer.detachReader() : null;
        var opened = new SequentialCursor(first, reader, clock, Math.min(timeSliceEndMillis, leaseDeadlineMillis));
        cursor = reader != null ? opened : null;
        return opened;
    }

    /** Returns the cursor's current record, which is still RUNNING. */
    InFlightRecord closeCursor(SequentialCursor closed) {
        BatchReader reader = closed.getReader();
        if (reader == null) {
            return closed.getFirstRecord();
        }
        syncWithCursor();
        cursor = null;
        buffer.reattachReader(reader);
        return requireNonNull(progress.getOldestRecord());
    }

    void startIsolation() {
        isolationCrashCount = config.crashCount();
    }

    void endIsolation() {
        isolationCrashCount = 0;
    }

    boolean isIsolating() {
        return isolationCrashCount > 0;
    }

    void requestCommit() {
        eventExecutor.execute(listener::onCommitRequired);
    }

    boolean hasActiveRecords() {
        return activeCount > 0;
    }

    boolean isIdle() {
        return progress.getInFlightCount() == 0 && buffer.isExhausted();
    }

    boolean isFirstRecordRunning() {
        syncWithCursor();
        InFlightRecord oldest = progress.getOldestRecord();
        return oldest != null
                && oldest.getOffset()
                        == config.startPosition().completedThrough().offset() + 1
                && oldest.getState() == State.RUNNING;
    }

    List<Delivery> listRunningRecords() {
        syncWithCursor();
        return progress.listInFlightRecords().stream()
                .filter(record -> record.getState() == State.RUNNING)
                .map(Delivery.class::cast)
                .toList();
    }

    List<Stall> listStalls() {
        return progress.listStalls();
    }

    DispatchSnapshot takeSnapshot() {
        List<Delivery> running = listRunningRecords();
        return new DispatchSnapshot(
                running.isEmpty() ? null : running.getFirst().id(),
                running.isEmpty() ? 0 : running.getFirst().attempt(),
                progress.getInFlightCount() > 0 || !buffer.isEmpty(),
                progress.hasFailingRecords(),
                isIsolating());
    }

    /**
     * Returns the position to commit, or null after {@link #markInconsistent}.
     *
     * @param announced see {@link ProgressTracker#computeProgress}
     */
    @Nullable
    CommittedPosition computeProgress(@Nullable InFlightRecord announced) {
        if (inconsistent) {
            return null;
        }
        syncWithCursor();
        if (cursor == null && failure == null && buffer.isEmpty()) {
            // Any records between the read position and the fetch position were trimmed or lost.
            progress.skipTo(buffer.getFetchPosition());
        }
        return progress.computeProgress(announced, isolationCrashCount);
    }

    private void tryTransition(DispatchState next) {
        if (next == state || !state.canTransitionTo(next)) {
            return;
        }
        if (state == DispatchState.BLOCKED || next == DispatchState.BLOCKED) {
            eventExecutor.execute(listener::onBufferChange);
        }
        state = next;
        if (next != DispatchState.DISPATCHING) {
            buffer.discardPrefetchedEntries();
        }
        if (next.isStopped() && cursor != null) {
            cursor.cancel();
        }
    }

    private boolean isWaitingForRetry() {
        return activeCount == 0 && !keyOrder.hasReadyRecords() && progress.isFull(maxInFlightBytes);
    }

    private void decrementActiveCount() {
        activeCount--;
        if (state.isStarted()) {
            tryTransition(isWaitingForRetry() ? DispatchState.BLOCKED : DispatchState.DISPATCHING);
        } else if (activeCount == 0 && state.isStopped()) {
            eventExecutor.execute(listener::onDrained);
        }
    }

    private void removeRecord(InFlightRecord record) {
        record.transitionTo(State.COMPLETED);
        progress.removeRecord(record);
        keyOrder.removeRecord(record);
    }

    /** Returns the next buffered record that no lease owner has completed, or null. */
    private @Nullable InFlightRecord readRecord() {
        for (StoredRecord stored = decodeRecord(); stored != null; stored = decodeRecord()) {
            long timestampMillis = stored.getTimestampMillis();
            long offset = stored.getOffset();
            if (progress.advanceToRecord(timestampMillis, offset)) {
                var record = new InFlightRecord(
                        this, timestampMillis, offset, config.redrive() ? DeadLetterQueue.toOriginal(stored) : stored);
                progress.addRecord(record);
                return record;
            }
        }
        return null;
    }

    /** A malformed entry fails the partition, and the progress before that entry can still be committed. */
    private @Nullable StoredRecord decodeRecord() {
        try {
            return buffer.pollRecord();
        } catch (RuntimeException malformed) {
            fail(new IllegalStateException(
                    "the entry after record " + progress.getReadPosition().toRecordId(config.partition())
                            + " is malformed",
                    malformed));
            return null;
        }
    }

    /** While a cursor is open, the only in-flight record stands for the cursor's current record. This updates it. */
    private void syncWithCursor() {
        if (cursor == null) {
            return;
        }
        InFlightRecord tracked = requireNonNull(progress.getOldestRecord());
        StoredRecord current = cursor.getCurrentRecord();
        if (current.getOffset() != tracked.getOffset()) {
            var running = new InFlightRecord(this, current.getTimestampMillis(), current.getOffset(), current);
            running.markRunning(null);
            removeRecord(tracked);
            progress.skipTo(running.getPosition());
            progress.addRecord(running);
        }
    }
}
