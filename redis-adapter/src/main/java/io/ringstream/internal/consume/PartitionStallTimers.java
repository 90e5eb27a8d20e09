package io.ringstream.internal.consume;

import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.dispatch.DispatchSnapshot;
import io.ringstream.internal.lease.CommitStatus;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.CommittedPosition;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import java.util.concurrent.CompletableFuture;

/** For how long one owned partition has shown each kind of stall, counted in the checks of its {@link ProgressWatchdog}. */
final class PartitionStallTimers {
    private final PartitionConsumer consumer;
    private final long initialFailureCount;

    private CommitStatus commitStatus;
    private DispatchSnapshot snapshot = DispatchSnapshot.EMPTY;
    private Position endPosition = Position.START;
    private boolean endRequestInFlight;

    private long runningMillis;
    private long uncommittedMillis;
    private long stalledMillis;

    /** @param initialFailureCount the client's count of internal failures before the first check of this partition */
    PartitionStallTimers(PartitionConsumer consumer, long initialFailureCount) {
        this.consumer = consumer;
        this.initialFailureCount = initialFailureCount;
        this.commitStatus = consumer.getLease().getCommitStatus();
    }

    PartitionConsumer getConsumer() {
        return consumer;
    }

    long getInitialFailureCount() {
        return initialFailureCount;
    }

    CommitStatus getCommitStatus() {
        return commitStatus;
    }

    DispatchSnapshot getDispatchSnapshot() {
        return snapshot;
    }

    /** Returns how long the same attempt of the same record has been the oldest one running. */
    long getRunningMillis() {
        return runningMillis;
    }

    /** Returns how long a commit has been pending without any having succeeded. */
    long getUncommittedMillis() {
        return uncommittedMillis;
    }

    /** Returns how long the partition has had lag, but no running or failing record and no progress. */
    long getStalledMillis() {
        return stalledMillis;
    }

    void resetStalledMillis() {
        stalledMillis = 0;
    }

    /** Samples the partition, and advances or resets each timer. */
    void sample(ClusterState state, long elapsedMillis) {
        CommitStatus currentCommitStatus = consumer.getLease().getCommitStatus();
        DispatchSnapshot currentSnapshot = consumer.getDispatcher().takeSnapshot();
        boolean stillRunning = currentSnapshot.running() != null
                && currentSnapshot.running().equals(snapshot.running())
                && currentSnapshot.attempt() == snapshot.attempt();
        boolean stillUncommitted =
                currentCommitStatus.pending() && currentCommitStatus.commitCount() == commitStatus.commitCount();
        boolean stillLagging = currentCommitStatus.committed().equals(commitStatus.committed())
                && (currentSnapshot.hasRecords() || hasUnfetchedRecords(state, currentCommitStatus.committed()));
        // Health lists a failing record separately.
        boolean stillStalled = stillLagging
                && currentSnapshot.running() == null
                && !currentSnapshot.failing()
                && !currentCommitStatus.pending();
        runningMillis = stillRunning ? runningMillis + elapsedMillis : 0;
        uncommittedMillis = stillUncommitted ? uncommittedMillis + elapsedMillis : 0;
        stalledMillis = stillStalled ? stalledMillis + elapsedMillis : 0;
        commitStatus = currentCommitStatus;
        snapshot = currentSnapshot;
    }

    /** Returns whether the lag can be known only from the tail node, and no request for its end position is in flight. */
    boolean needsEndPosition() {
        return !snapshot.hasRecords() && !endRequestInFlight;
    }

    /** Uses the result of {@code request} from its completion on. A failure is reported elsewhere, as its node's problem. */
    void updateEndPosition(CompletableFuture<Position> request) {
        endRequestInFlight = true;
        Futures.runOnCompletion(request.thenAccept(end -> endPosition = end), () -> endRequestInFlight = false);
    }

    private boolean hasUnfetchedRecords(ClusterState state, CommittedPosition committed) {
        PartitionId partition = consumer.getLease().getPartition();
        // The group's read limit need not be a position in this partition, so the records below it cannot be counted.
        return state.hasPartition(partition)
                && !endPosition.isAfter(consumer.getReadLimit())
                && committed.computeLag(state.getPartition(partition).logStart(), endPosition) > 0;
    }
}
