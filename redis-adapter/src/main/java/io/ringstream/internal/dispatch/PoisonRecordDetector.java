package io.ringstream.internal.dispatch;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Identifies a record that crashes the process. A partition whose lease owners have crashed repeatedly isolates its records:
 * each needs the client's single permit, and its attempt is committed as failed before it starts. If the process crashes
 * again, the next lease owner reads that failure. Thread-safe; it calls no other code under its lock.
 */
final class PoisonRecordDetector {
    /** Isolation starts after this many consecutive crashes. */
    static final int MIN_CRASH_COUNT = 2;

    private enum Phase {
        /** The attempt of {@code permitOwner} is not committed yet. */
        ANNOUNCING,
        RUNNING,
        /** The attempt has ended, and its outcome is not committed yet. */
        COMMITTING_OUTCOME
    }

    private final Set<Runnable> waiters = new LinkedHashSet<>();
    private @Nullable InFlightRecord permitOwner;
    private Phase phase = Phase.ANNOUNCING;

    /**
     * Gives the permit to a record if no other has it.
     *
     * @param waiter if the result is false, it is run once the record should try again
     * @return true if the record has the permit and its attempt is committed
     */
    synchronized boolean tryStartAttempt(InFlightRecord record, Runnable waiter) {
        if (permitOwner == null) {
            permitOwner = record;
            phase = Phase.ANNOUNCING;
        }
        boolean mayStart = permitOwner == record && phase == Phase.RUNNING;
        if (!mayStart) {
            waiters.add(waiter);
        }
        return mayStart;
    }

    synchronized void endAttempt(InFlightRecord record) {
        if (permitOwner == record) {
            phase = Phase.COMMITTING_OUTCOME;
        }
    }

    /** Returns the record whose attempt the partition's next commit must count as failed, or null. */
    synchronized @Nullable InFlightRecord findAnnouncedRecord(PartitionQueue partition) {
        return hasPermit(partition) && phase != Phase.COMMITTING_OUTCOME ? permitOwner : null;
    }

    synchronized boolean isCommitRequired(PartitionQueue partition) {
        return hasPermit(partition) && phase != Phase.RUNNING;
    }

    /** Call it without the dispatcher's lock, because it runs the waiters. */
    void confirmCommit(PartitionQueue partition, @Nullable InFlightRecord announced) {
        advancePhase(partition, announced).forEach(Runnable::run);
    }

    /** Call it without the dispatcher's lock, because it runs the waiters. */
    void releasePermit(PartitionQueue partition) {
        clearPermit(partition).forEach(Runnable::run);
    }

    private synchronized List<Runnable> advancePhase(PartitionQueue partition, @Nullable InFlightRecord announced) {
        if (hasPermit(partition) && phase == Phase.ANNOUNCING && announced == permitOwner) {
            phase = Phase.RUNNING;
            return removeAllWaiters();
        }
        return phase == Phase.COMMITTING_OUTCOME && announced == null ? clearPermit(partition) : List.of();
    }

    private synchronized List<Runnable> clearPermit(PartitionQueue partition) {
        if (!hasPermit(partition)) {
            return List.of();
        }
        permitOwner = null;
        return removeAllWaiters();
    }

    private List<Runnable> removeAllWaiters() {
        List<Runnable> removed = new ArrayList<>(waiters);
        waiters.clear();
        return removed;
    }

    private boolean hasPermit(PartitionQueue partition) {
        return permitOwner != null && permitOwner.getPartition() == partition;
    }
}
