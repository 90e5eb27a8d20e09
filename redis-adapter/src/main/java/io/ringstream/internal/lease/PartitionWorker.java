package io.ringstream.internal.lease;

import io.ringstream.internal.metadata.CommittedPosition;

/** Processes a partition's records during one ownership of its {@link PartitionLease}, which calls these methods. */
public interface PartitionWorker {

    /** Why a worker has to stop. */
    enum StopReason {
        /** The partition's assignee has requested the lease. */
        REBALANCE,
        /** The group was reset, so the worker's position is obsolete. */
        GROUP_RESET,
        /** The subscription is closing. */
        CLOSE,
        INTERNAL_FAILURE,
        /** The lease has ended without a release, and nothing more can be committed. */
        LEASE_LOST
    }

    /**
     * A position that is ready to be sent.
     *
     * @param position the worker's progress
     * @param encodedPosition the same in its stored form
     * @param onStored runs once every replica has it
     */
    @SuppressWarnings("ArrayRecordComponent") // Commits are never compared.
    record Commit(CommittedPosition position, byte[] encodedPosition, Runnable onStored) {}

    /** Starts processing. It follows the first call of {@link #onLeaseRenewed}. */
    void start();

    /** Runs every {@link LeaseTiming#TICK_MILLIS}. */
    void onTick();

    /**
     * Extends the time in which records may start.
     *
     * @param deadlineMillis on the event loop's clock, exclusive; it never decreases
     */
    void onLeaseRenewed(long deadlineMillis);

    /**
     * Starts no further record, and calls {@link PartitionLease#onWorkerStopped} once those in flight have finished or timed out.
     *
     * @param reason why; a later call can give another
     */
    void stop(StopReason reason);

    /** Fixes the progress at the last prepared commit, because an internal failure may have interrupted an update. */
    void freezeProgress();

    /** Frees the worker's resources. The ownership has ended, and the worker must not call its lease again. */
    void close();

    /** Returns the position that a commit would store now. */
    CommittedPosition getProgress();

    /** Returns the current progress, ready to be sent. */
    Commit prepareCommit();

    /** Returns whether a record cannot start until the next commit is stored. */
    boolean isCommitRequired();

    /** Returns whether each record is announced by a commit before it starts. Such a commit must reach every replica. */
    boolean isIsolating();

    /** Returns whether the record that crashed the previous owner may still crash this one. Commits then keep the crash count. */
    boolean isInCrashDetectionWindow();
}
