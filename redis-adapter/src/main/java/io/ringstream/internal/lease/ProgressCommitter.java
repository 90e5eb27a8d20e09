package io.ringstream.internal.lease;

import io.ringstream.RingstreamException;
import io.ringstream.internal.lease.PartitionWorker.Commit;
import io.ringstream.internal.metadata.CommittedPosition;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.rpc.Lease;
import io.ringstream.internal.rpc.LeaseRequest.Action;
import io.ringstream.internal.rpc.LeaseResponse;
import io.ringstream.internal.rpc.LeaseResponse.Fenced;
import io.ringstream.internal.rpc.LeaseResponse.Granted;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Stores a worker's progress in its lease, for one ownership. At most one commit is in flight. */
final class ProgressCommitter {
    private static final long COMMIT_INTERVAL_MILLIS = 100;

    /** A commit that has been in flight for this long is probably waiting for a follower. */
    private static final long SLOW_COMMIT_MILLIS = 200;

    private final OwnedLease lease;
    private final PartitionWorker worker;
    private final PartitionId partition;
    private final LeaseClient client;

    private CommittedPosition committed;
    private CommittedPosition savedAtHead;
    private int storedCrashCount;
    private long commitCount;
    private @Nullable String problem;

    ProgressCommitter(OwnedLease lease, Lease acquired, PartitionWorker worker, LeaseClient client) {
        this.lease = lease;
        this.worker = worker;
        this.partition = lease.getId().partition();
        this.client = client;
        this.committed = acquired.progress();
        this.savedAtHead = committed;
        this.storedCrashCount = acquired.crashCount();
    }

    CommittedPosition getCommitted() {
        return committed;
    }

    boolean hasUncommittedProgress() {
        return !lease.isEnded() && !worker.getProgress().equals(committed);
    }

    /** Returns whether the stored lease needs an update on this tick. An idle lease needs none, since its session renews it. */
    boolean isCommitDue(long tick) {
        return LeaseTiming.isDue(tick, COMMIT_INTERVAL_MILLIS)
                && (hasUncommittedProgress() || (storedCrashCount > 0 && !worker.isInCrashDetectionWindow()));
    }

    boolean canCommit() {
        return !lease.isEnded() && !lease.isRequestInFlight() && client.isChainAvailable(partition);
    }

    /** Sends the worker's progress down the chain. {@link #canCommit} must be true. */
    CompletableFuture<LeaseResponse> commit(boolean release) {
        Action action = release
                ? Action.RELEASE
                : worker.isInCrashDetectionWindow() ? Action.COMMIT_KEEPING_CRASH_COUNT : Action.COMMIT;
        Commit commit = worker.prepareCommit();
        return lease.send(action, commit.encodedPosition()).thenApply(response -> {
            problem = response instanceof Fenced ? "the partition is changing nodes" : null;
            if (response instanceof Granted granted) {
                onStored(commit, granted.lease());
            }
            return response;
        });
    }

    void recordFailure(RingstreamException failure) {
        problem = failure.getMessage();
    }

    /**
     * While a follower blocks commits, the lease can expire and the head can grant it to another subscription. Progress that is
     * saved at the head spares that successor from repeating the records that were processed meanwhile.
     */
    void saveProgressAtHeadIfBlocked() {
        boolean blocked = lease.isRequestInFlight()
                ? lease.isRequestInFlightFor(SLOW_COMMIT_MILLIS)
                : !lease.isBound() && !client.isChainAvailable(partition);
        if (blocked
                && !lease.isEnded()
                && !worker.isIsolating()
                && client.isHeadAvailable(partition)
                && !worker.getProgress().equals(savedAtHead)) {
            Commit commit = worker.prepareCommit();
            savedAtHead = commit.position();
            lease.saveProgressAtHead(commit.encodedPosition());
        }
    }

    CommitStatus getStatus(long nowMillis) {
        boolean expired = !lease.isEnded() && nowMillis - lease.getRenewalMillis() > LeaseTiming.DURATION_MILLIS;
        return new CommitStatus(
                committed, expired || hasUncommittedProgress(), commitCount, expired ? describeExpiry() : problem);
    }

    private @Nullable String describeExpiry() {
        if (!client.isChainAvailable(partition)) {
            return client.describeOutage(partition);
        }
        return problem != null || lease.isRequestInFlight() ? problem : "the lease's session has not been renewed";
    }

    private void onStored(Commit commit, Lease stored) {
        committed = commit.position();
        storedCrashCount = stored.crashCount();
        commitCount++;
        if (!lease.isEnded()) {
            commit.onStored().run();
        }
    }
}
