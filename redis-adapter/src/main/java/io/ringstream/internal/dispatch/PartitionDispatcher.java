package io.ringstream.internal.dispatch;

import io.ringstream.Delivery;
import io.ringstream.Stall;
import io.ringstream.internal.metadata.CommittedPosition;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.transport.StreamEntry;
import java.util.List;

/**
 * Dispatches one partition's records under one fencing token. No record starts before the first call of
 * {@link #extendLease}. Call every method on the event loop.
 */
public interface PartitionDispatcher {

    /** Receives a partition's events on the event loop, each in a task of its own. An event may follow {@link #close}. */
    interface Listener {
        /** The fetch buffer has space again, or it has discarded entries and its fetch position has moved back. */
        void onBufferChange();

        /** {@link #hasActiveRecords} has become false after {@link #drain}, {@link #markLeaseLost} or a failure. */
        void onDrained();

        /** {@link #isCommitRequired} may have become true. */
        void onCommitRequired();

        /**
         * The partition starts no further record, and its lease should be released. Called at most once.
         *
         * @param cause the internal failure, such as a malformed entry
         */
        void onFailure(Throwable cause);
    }

    /** {@return the position after which the next fetch starts} */
    Position getFetchPosition();

    /**
     * Checks whether another fetch should start. If not, {@link Listener#onBufferChange} reports when that changes.
     *
     * @param lowWatermarkBytes the buffer accepts a fetch while it holds fewer bytes than this
     * @return true if the buffer has space and the partition can use more records
     */
    boolean requestBufferSpace(long lowWatermarkBytes);

    /**
     * Adds fetched entries to the buffer.
     *
     * @param after the fetch position at which the fetch started
     * @param entries the stored entries in {@code (after, upTo]}
     * @param upTo the next fetch position
     * @param caughtUp whether {@code upTo} was the partition's end offset
     * @return false if the entries were ignored, because the fetch position is no longer {@code after} or dispatch has ended
     */
    boolean addEntries(Position after, List<StreamEntry> entries, Position upTo, boolean caughtUp);

    /**
     * Lets records start until a deadline, which is checked before every handler call.
     *
     * @param deadlineMillis on the event loop's clock, exclusive
     * @param maxInFlightBytes the partition's share of the subscription's memory for in-flight records
     */
    void extendLease(long deadlineMillis, long maxInFlightBytes);

    /** {@return true if the lease is not lost and the deadline of {@link #extendLease} has not passed} */
    boolean isLeaseValid();

    /** Starts no further record, and discards the prefetched entries. Active records still finish and can be committed. */
    void drain();

    /** Does what {@link #drain} does. In addition, a poller's acknowledgements return false from now on. */
    void markLeaseLost();

    /** After an internal failure that may have interrupted an update, fixes the progress at the last prepared commit. */
    void markInconsistent();

    /** Returns the partition's memory to the subscription. Its in-flight records are left to the next lease owner. */
    void close();

    /** {@return true while a record is in a handler call, unacknowledged by the poller, or being dead-lettered} */
    boolean hasActiveRecords();

    /** {@return true if the last fetch reached the end offset and every fetched record is completed} */
    boolean isIdle();

    /** {@return the position that a commit would store now} While the partition is idle, this takes no lock. */
    CommittedPosition getProgress();

    /** {@return the progress, encoded for a commit} */
    PreparedCommit prepareCommit();

    /**
     * Reports that every replica has stored a commit.
     *
     * @param commit a result of this partition's {@link #prepareCommit}
     */
    void confirmCommit(PreparedCommit commit);

    /** {@return true if an isolated record cannot start until the next commit is confirmed} */
    boolean isCommitRequired();

    /** {@return true while records run one at a time, each after a commit, to identify one that crashes the process} */
    boolean isIsolating();

    /** Ends the isolation, if there is one, because the crash detection window has passed. */
    void endIsolation();

    /** Lets other partitions isolate a record. Call it once this one is drained, or is no longer waited for. */
    void releaseIsolationPermit();

    /** {@return true while the first record after the start position is the oldest in-flight record, and is running} */
    boolean isFirstRecordRunning();

    /** {@return the records that a handler or the poller has received and not completed, by ascending offset} */
    List<Delivery> listRunningRecords();

    /** {@return the failing records; those that failed individually precede those that were only in a failed batch} */
    List<Stall> listStalls();

    /** {@return the state of the partition's records, for the watchdog} */
    DispatchSnapshot takeSnapshot();
}
