package io.ringstream.internal.dispatch;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.ringstream.Delivery;
import io.ringstream.Stall;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.metadata.CommittedPosition;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.transport.StreamEntry;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.Condition;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Synchronizes one subscription's dispatch between the event loop, which fills and commits its partitions, and the threads
 * that run its handler or poll. It owns the only lock, and calls neither user code nor a listener under it.
 */
final class Dispatcher {
    /** The methods of {@link RetryListener} are called on the event loop. */
    interface Listener extends RetryListener {
        /** A record may be able to start. Called on any thread, after every operation at whose end that is true. */
        void onRecordsAvailable();
    }

    /** The held lock, for a try-with-resources statement. */
    private interface LockScope extends AutoCloseable {
        @Override
        void close();
    }

    private final EventLoop loop;
    private final DispatchConfig config;
    private final PoisonRecordDetector poisonDetector;
    private final Listener listener;
    private final DispatcherLock lock = new DispatcherLock();
    private final LockScope lockScope = this::unlockAndNotify;
    private final Condition availableOrStopped = lock.newCondition();
    private final InFlightBudget budget = new InFlightBudget();
    private final PartitionScheduler scheduler;

    /** Listener calls that are passed to the event loop when the lock is released. */
    private @Nullable List<Runnable> pendingEvents;

    private @Nullable SequentialCursor openCursor;
    private volatile boolean paused;
    private volatile boolean stopped;

    Dispatcher(EventLoop loop, DispatchConfig config, PoisonRecordDetector poisonDetector, Listener listener) {
        this.loop = loop;
        this.config = config;
        this.poisonDetector = poisonDetector;
        this.listener = listener;
        this.scheduler = new PartitionScheduler(
                loop, config.retryPolicy(), budget, poisonDetector, this::resumeAwaitingPermit, new RetryListener() {
                    @Override
                    public void onRetryRequired(InFlightRecord record, long delayMillis) {
                        deferEvent(() -> listener.onRetryRequired(record, delayMillis));
                    }

                    @Override
                    public void onRetriesExhausted(InFlightRecord record) {
                        deferEvent(() -> listener.onRetriesExhausted(record));
                    }
                });
    }

    /** See {@link SubscriptionDispatcher#openPartition}. */
    PartitionDispatcher openPartition(
            PartitionDispatchConfig partition,
            LongConsumer bufferedBytesListener,
            PartitionDispatcher.Listener events) {
        // A poller receives a key's next record without acknowledging the previous one, and cannot be isolated.
        boolean hasHandler = !(config.handlerMode() instanceof HandlerMode.Pull);
        CommittedPosition start = partition.startPosition();
        var queue = new PartitionQueue(
                this,
                partition,
                new FetchBuffer(
                        partition.partition(), partition.format(), start.completedThrough(), bufferedBytesListener),
                new KeyOrderedQueue(hasHandler && config.concurrency() > 1),
                new ProgressTracker(start, budget),
                events,
                this::deferEvent);
        if (hasHandler && partition.crashCount() >= PoisonRecordDetector.MIN_CRASH_COUNT) {
            queue.startIsolation();
        }
        return new PartitionHandle(queue, new CommitEncoder(start));
    }

    /** Returns the next record that may start, or null. */
    @Nullable
    InFlightRecord takeRecord() {
        try (var _ = acquireLock()) {
            return isSuspended() ? null : scheduler.takeRecord(null);
        }
    }

    /** Like {@link #takeRecord}, for a concurrency of 1. The caller must pass the cursor back before it takes another. */
    @Nullable
    SequentialCursor openCursor() {
        try (var _ = acquireLock()) {
            InFlightRecord first = isSuspended() ? null : scheduler.takeRecord(null);
            openCursor = first == null ? null : scheduler.openCursor(first);
            return openCursor;
        }
    }

    /** Closes the cursor and completes its current record. */
    void completeCursor(SequentialCursor cursor) {
        try (var _ = acquireLock()) {
            scheduler.completeRecord(detachCursor(cursor));
        }
    }

    /** Closes the cursor and returns its current record, which is still running. */
    InFlightRecord closeCursor(SequentialCursor cursor) {
        try (var _ = acquireLock()) {
            return detachCursor(cursor);
        }
    }

    /** Returns the records for one call of a batch handler, or an empty list. */
    List<InFlightRecord> takeBatch(int maxRecords) {
        try (var _ = acquireLock()) {
            return isSuspended() ? List.of() : scheduler.takeBatch(maxRecords);
        }
    }

    /** Returns the records for one poll, or an empty list. */
    List<Delivery> takePolledRecords(int maxRecords) {
        try (var _ = acquireLock()) {
            return isSuspended() ? new ArrayList<>() : scheduler.takePolledRecords(maxRecords);
        }
    }

    /** Waits until a record may be available, the dispatcher is stopped, or the timeout has elapsed. */
    @SuppressWarnings("WaitNotInLoop") // the caller loops
    void awaitRecords(long timeoutMillis) throws InterruptedException {
        try (var _ = acquireLock()) {
            if (!stopped && !hasAvailableRecords()) {
                var _ = availableOrStopped.await(timeoutMillis, MILLISECONDS);
            }
        }
    }

    /** Calls {@link Listener#onRecordsAvailable} if a record may be able to start. */
    void notifyIfRecordsAvailable() {
        acquireLock().close();
    }

    /** See {@link SubscriptionDispatcher#acknowledge}. */
    boolean acknowledgeRecord(InFlightRecord record) {
        try (var _ = acquireLock()) {
            if (record.getState() != InFlightRecord.State.RUNNING) {
                return false;
            }
            scheduler.completeRecord(record);
            return record.getPartition().getState() != DispatchState.ENDED;
        }
    }

    /** True if the record belongs to a partition of this dispatcher. */
    boolean isOwnRecord(InFlightRecord record) {
        return record.getPartition().belongsTo(this);
    }

    void completeRecords(List<InFlightRecord> records) {
        try (var _ = acquireLock()) {
            records.forEach(scheduler::completeRecord);
        }
    }

    void failRecords(List<InFlightRecord> records, String cause) {
        try (var _ = acquireLock()) {
            scheduler.failRecords(records, cause);
        }
    }

    /** After an internal failure, fails the records' partitions and stops waiting for the records. */
    void abandonRecords(List<InFlightRecord> records, Throwable failure) {
        try (var _ = acquireLock()) {
            scheduler.abandonRecords(records, failure);
        }
    }

    void retryRecord(InFlightRecord record) {
        try (var _ = acquireLock()) {
            scheduler.retryRecord(record);
        }
    }

    /** @param published if false, the publish is repeated after a back-off, without another handler call */
    void finishDeadLettering(InFlightRecord record, boolean published) {
        try (var _ = acquireLock()) {
            if (published) {
                scheduler.completeRecord(record);
            } else {
                scheduler.backOff(record);
            }
        }
    }

    void setMemoryLimit(long limitBytes) {
        try (var _ = acquireLock()) {
            budget.setLimitBytes(limitBytes);
            scheduler.resumeAwaitingMemory();
        }
    }

    boolean isMemoryExhausted() {
        try (var _ = acquireLock()) {
            return budget.isExhausted();
        }
    }

    long getFinishedAttemptCount() {
        try (var _ = acquireLock()) {
            return scheduler.getFinishedAttemptCount();
        }
    }

    void setPaused(boolean paused) {
        try (var _ = acquireLock()) {
            this.paused = paused;
            cancelCursor();
        }
    }

    boolean isPaused() {
        return paused;
    }

    void stop() {
        try (var _ = acquireLock()) {
            stopped = true;
            cancelCursor();
            availableOrStopped.signalAll();
        }
    }

    boolean isStopped() {
        return stopped;
    }

    private void resumeAwaitingPermit() {
        try (var _ = acquireLock()) {
            scheduler.resumeAwaitingPermit();
        }
    }

    private boolean isSuspended() {
        return paused || stopped;
    }

    private boolean hasAvailableRecords() {
        return !isSuspended() && scheduler.hasRunnablePartitions();
    }

    private InFlightRecord detachCursor(SequentialCursor cursor) {
        openCursor = null;
        return cursor.getFirstRecord().getPartition().closeCursor(cursor);
    }

    private void cancelCursor() {
        if (openCursor != null) {
            openCursor.cancel();
        }
    }

    private void deferEvent(Runnable event) {
        if (pendingEvents == null) {
            pendingEvents = new ArrayList<>();
        }
        pendingEvents.add(event);
    }

    private LockScope acquireLock() {
        lock.acquire();
        return lockScope;
    }

    /** Every operation ends here, so none can make a record available without waking a worker or a poller. */
    private void unlockAndNotify() {
        List<Runnable> events = pendingEvents;
        pendingEvents = null;
        boolean recordsAvailable = hasAvailableRecords();
        try {
            if (recordsAvailable) {
                availableOrStopped.signalAll();
            }
        } finally {
            lock.release();
        }
        if (events != null) {
            events.forEach(loop::execute);
        }
        if (recordsAvailable) {
            listener.onRecordsAvailable();
        }
    }

    /** Gives the event loop access to one {@link PartitionQueue} under the lock. */
    private final class PartitionHandle implements PartitionDispatcher {
        private final PartitionQueue queue;
        private final CommitEncoder encoder;

        /** Cached while the partition is idle, because only {@link #addEntries} can change its progress then. */
        private @Nullable CommittedPosition idleProgress;

        PartitionHandle(PartitionQueue queue, CommitEncoder encoder) {
            this.queue = queue;
            this.encoder = encoder;
        }

        @Override
        public Position getFetchPosition() {
            return getLocked(PartitionQueue::getFetchPosition);
        }

        @Override
        public boolean requestBufferSpace(long lowWatermarkBytes) {
            try (var _ = acquireLock()) {
                return queue.requestBufferSpace(lowWatermarkBytes);
            }
        }

        @Override
        public boolean addEntries(Position after, List<StreamEntry> entries, Position upTo, boolean caughtUp) {
            idleProgress = null;
            try (var _ = acquireLock()) {
                boolean accepted = queue.addEntries(after, entries, upTo, caughtUp);
                scheduler.schedulePartition(queue);
                return accepted;
            }
        }

        @Override
        public void extendLease(long deadlineMillis, long maxInFlightBytes) {
            try (var _ = acquireLock()) {
                queue.extendLease(deadlineMillis, maxInFlightBytes);
                scheduler.schedulePartition(queue);
            }
        }

        @Override
        public boolean isLeaseValid() {
            try (var _ = acquireLock()) {
                return queue.isLeaseValid(loop.nowMillis());
            }
        }

        @Override
        public void drain() {
            runLocked(PartitionQueue::drain);
        }

        @Override
        public void markLeaseLost() {
            runLocked(PartitionQueue::end);
        }

        @Override
        public void markInconsistent() {
            idleProgress = null;
            runLocked(PartitionQueue::markInconsistent);
        }

        @Override
        public void close() {
            runLocked(scheduler::closePartition);
            releaseIsolationPermit();
        }

        @Override
        public boolean hasActiveRecords() {
            return getLocked(PartitionQueue::hasActiveRecords);
        }

        @Override
        public boolean isIdle() {
            return idleProgress != null || getLocked(PartitionQueue::isIdle);
        }

        @Override
        public CommittedPosition getProgress() {
            return idleProgress != null ? idleProgress : computeProgress(poisonDetector.findAnnouncedRecord(queue));
        }

        @Override
        public PreparedCommit prepareCommit() {
            InFlightRecord announced = poisonDetector.findAnnouncedRecord(queue);
            CommittedPosition position = computeProgress(announced);
            return new PreparedCommit(position, encoder.encodePosition(position), announced);
        }

        @Override
        public void confirmCommit(PreparedCommit commit) {
            poisonDetector.confirmCommit(queue, commit.getAnnouncedRecord());
        }

        @Override
        public boolean isCommitRequired() {
            return poisonDetector.isCommitRequired(queue);
        }

        @Override
        public boolean isIsolating() {
            return getLocked(PartitionQueue::isIsolating);
        }

        @Override
        public void endIsolation() {
            try (var _ = acquireLock()) {
                queue.endIsolation();
                scheduler.schedulePartition(queue);
            }
            releaseIsolationPermit();
        }

        @Override
        public void releaseIsolationPermit() {
            poisonDetector.releasePermit(queue);
        }

        @Override
        public boolean isFirstRecordRunning() {
            return getLocked(PartitionQueue::isFirstRecordRunning);
        }

        @Override
        public List<Delivery> listRunningRecords() {
            return getLocked(PartitionQueue::listRunningRecords);
        }

        @Override
        public List<Stall> listStalls() {
            return getLocked(PartitionQueue::listStalls);
        }

        @Override
        public DispatchSnapshot takeSnapshot() {
            return getLocked(PartitionQueue::takeSnapshot);
        }

        /** An inconsistent partition repeats its last commit, so that its lease can be released and no record is skipped. */
        private CommittedPosition computeProgress(@Nullable InFlightRecord announced) {
            try (var _ = acquireLock()) {
                CommittedPosition progress = queue.computeProgress(announced);
                idleProgress = queue.isIdle() ? progress : null;
                return progress != null ? progress : encoder.getLastPosition();
            }
        }

        private <T> T getLocked(Function<PartitionQueue, T> query) {
            try (var _ = acquireLock()) {
                return query.apply(queue);
            }
        }

        private void runLocked(Consumer<PartitionQueue> update) {
            try (var _ = acquireLock()) {
                update.accept(queue);
            }
        }
    }
}
