package io.ringstream.internal.lease;

import static java.util.Objects.requireNonNull;

import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.lease.PartitionWorker.StopReason;
import io.ringstream.internal.metadata.CommittedPosition;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.rpc.Lease;
import io.ringstream.internal.rpc.LeaseId;
import io.ringstream.internal.rpc.LeaseResponse;
import io.ringstream.internal.rpc.LeaseResponse.Denied;
import io.ringstream.internal.rpc.LeaseResponse.Fenced;
import io.ringstream.internal.rpc.LeaseResponse.Granted;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One subscription's lease on one partition, as a state machine over {@link LeaseState}. It acquires the lease when the
 * {@link TakeoverPolicy} says so, runs a {@link PartitionWorker} while it owns the lease, and releases the lease once that worker
 * has stopped.
 */
public final class PartitionLease {
    private static final Logger log = LoggerFactory.getLogger(PartitionLease.class);

    /** No record starts within this time of the lease's expiry, because the head's clock may run faster than this client's. */
    private static final long CLOCK_DRIFT_MARGIN_MILLIS = 100;

    /** Whether the subscription still needs the lease. */
    private enum Mode {
        ACTIVE,
        /** A lease that is owned, or whose acquisition is in flight, is released. */
        CLOSING,
        /** A lease that is owned, or whose acquisition is in flight, is left to expire. */
        ABANDONED
    }

    /** Exists in the states OWNED, REVOKING, RELEASING and LOST. */
    private record Ownership(OwnedLease lease, PartitionWorker worker, ProgressCommitter committer) {}

    private final LeaseId id;
    private final LeaseOwner owner;
    private final EventLoop loop;
    private final LeaseClient client;
    private final SessionManager sessions;
    private final LeaseAcquirer acquirer;
    private final LeaseListener listener;
    private final FailureBackoff failureBackoff = new FailureBackoff();

    private LeaseState state = LeaseState.UNOWNED;
    private Mode mode = Mode.ACTIVE;
    private @Nullable Ownership ownership;
    private boolean assigned;

    /** The internal failures of the current ownership. */
    private int failureCount;

    private @Nullable String failureProblem;

    PartitionLease(
            LeaseId id,
            LeaseOwner owner,
            EventLoop loop,
            LeaseClient client,
            SessionManager sessions,
            ExpiredLeaseScanner scanner,
            LeaseListener listener) {
        this.id = id;
        this.owner = owner;
        this.loop = loop;
        this.client = client;
        this.sessions = sessions;
        this.acquirer = new LeaseAcquirer(id, owner.id(), loop, client, scanner);
        this.listener = listener;
    }

    /** Returns the leased partition. */
    public PartitionId getPartition() {
        return id.partition();
    }

    /** Returns whether the group's assignment gives the partition to this subscription. */
    public boolean isAssigned() {
        return assigned;
    }

    /** Returns whether the lease has neither a worker nor an acquisition in flight. */
    public boolean isUnowned() {
        return state == LeaseState.UNOWNED;
    }

    /** Returns whether the lease has a worker. */
    public boolean hasWorker() {
        return ownership != null;
    }

    /** Returns whether the worker has progress that can still be committed. */
    public boolean hasUncommittedProgress() {
        return ownership != null && ownership.committer().hasUncommittedProgress();
    }

    /** Returns the status of the current ownership's commits. The lease must have a worker. */
    public CommitStatus getCommitStatus() {
        return requireNonNull(ownership).committer().getStatus(loop.nowMillis());
    }

    /** Returns the health problem for an internal failure that is releasing the lease or delaying its acquisition, or null. */
    public @Nullable String getFailureProblem() {
        boolean current = ownership == null ? failureBackoff.isActive(loop.nowMillis()) : failureCount > 0;
        return current ? failureProblem : null;
    }

    /**
     * Returns why an owned or assigned partition cannot be leased, or null.
     *
     * @param acquireTimeoutMillis how long acquisitions may go without a response before that is a problem
     */
    public @Nullable String getAvailabilityProblem(long acquireTimeoutMillis) {
        if ((ownership == null && !assigned) || client.getChain(id.partition()).isEmpty()) {
            return null;
        }
        String cause = client.hasFailedForLongerThan(id.partition(), LeaseTiming.DURATION_MILLIS)
                ? client.describeOutage(id.partition())
                : acquirer.getProblem(acquireTimeoutMillis);
        return cause == null ? null : id.partition() + " cannot be leased: " + cause;
    }

    /**
     * Acquires, commits or releases, if that is due.
     *
     * @param tick rises by one every {@link LeaseTiming#TICK_MILLIS}
     */
    public void onTick(long tick) {
        runGuarded(() -> {
            if (ownership != null) {
                ownership.worker().onTick();
            }
            switch (state) {
                case UNOWNED, ACQUIRING -> acquireIfDue(tick);
                case OWNED, REVOKING, RELEASING -> commitIfDue(tick);
                case LOST -> {}
            }
        });
    }

    /** Stops the worker, and then commits its progress and releases the lease. It does nothing if the lease has no worker. */
    public void revoke(StopReason reason) {
        Ownership current = ownership;
        if (current == null || state == LeaseState.RELEASING) {
            return;
        }
        if (state == LeaseState.OWNED) {
            transitionTo(LeaseState.REVOKING);
            current.lease().setRevocable(false);
            logEvent("is being revoked (" + reason + ")", current);
        }
        current.worker().stop(reason);
    }

    /**
     * Ends the ownership without a release, and stops the worker. It does nothing if the lease has no worker.
     *
     * @param cause for the log
     */
    public void markLost(String cause) {
        Ownership current = ownership;
        if (current == null || state == LeaseState.LOST) {
            return;
        }
        current.lease().abandon();
        logEvent("is lost (" + cause + ")", current);
        if (state == LeaseState.RELEASING) {
            endOwnership(current);
        } else {
            transitionTo(LeaseState.LOST);
            current.worker().stop(StopReason.LEASE_LOST);
        }
    }

    /** The worker calls this once, when it has finished what {@link PartitionWorker#stop} asks for. */
    public void onWorkerStopped() {
        if (state == LeaseState.LOST) {
            endOwnership(requireNonNull(ownership));
        } else {
            transitionTo(LeaseState.RELEASING);
            commit();
        }
    }

    /** Commits at once, or after the commit in flight if {@link PartitionWorker#isCommitRequired} is then still true. */
    public void commitNow() {
        commit();
    }

    /** Releases the lease after a failure that has left the worker's progress consistent. */
    public void onWorkerFailure(Throwable failure) {
        if (failureCount == 0) {
            handleFailure(reportFailure(failure), false);
        }
    }

    /**
     * Releases the lease with the last prepared position, and acquires it again only after a back-off.
     *
     * @param cause the internal failure, worded to follow "is released after"
     */
    public void abort(String cause) {
        handleFailure(cause, true);
    }

    /** Runs a step that concerns this partition, and aborts the ownership if the step throws. */
    public void runGuarded(Runnable step) {
        try {
            step.run();
        } catch (Throwable failure) {
            abort(reportFailure(failure));
        }
    }

    LeaseState getState() {
        return state;
    }

    void setAssigned(boolean assigned) {
        if (assigned == this.assigned) {
            return;
        }
        this.assigned = assigned;
        acquirer.recordChange();
        if (state == LeaseState.OWNED) {
            requireNonNull(ownership).lease().setRevocable(!assigned);
        }
        if (assigned && acquirer.checkChainAvailable()) {
            acquire();
            listener.onAssigned(id.partition());
        }
    }

    /** Releases the lease, and never acquires it again. */
    void close() {
        mode = mode == Mode.ACTIVE ? Mode.CLOSING : mode;
        revoke(StopReason.CLOSE);
    }

    /** Leaves the lease to expire, and never acquires it again. */
    void abandon(String cause) {
        mode = Mode.ABANDONED;
        markLost(cause);
    }

    private void acquireIfDue(long tick) {
        if (acquirer.isRequestDue(tick, assigned) && acquirer.checkChainAvailable()) {
            acquire();
        }
    }

    private void acquire() {
        long requestMillis = loop.nowMillis();
        if (state != LeaseState.UNOWNED || mode != Mode.ACTIVE || failureBackoff.isActive(requestMillis)) {
            return;
        }
        transitionTo(LeaseState.ACQUIRING);
        Futures.addCallbacks(
                acquirer.sendRequest(assigned),
                response -> {
                    if (response instanceof Granted granted && mode != Mode.ABANDONED) {
                        runGuarded(() -> startOwnership(granted.lease(), requestMillis));
                    }
                    endAcquisition();
                },
                failure -> {
                    acquirer.recordFailure(failure);
                    endAcquisition();
                });
    }

    private void endAcquisition() {
        if (state == LeaseState.ACQUIRING) {
            transitionTo(LeaseState.UNOWNED);
            listener.onUnowned();
        }
    }

    private void startOwnership(Lease acquired, long requestMillis) {
        var lease = new OwnedLease(id, acquired, requestMillis, loop, client, sessions, new SessionListener());
        PartitionWorker worker = listener.createWorker(this, acquired);
        var started = new Ownership(lease, worker, new ProgressCommitter(lease, acquired, worker, client));
        ownership = started;
        transitionTo(LeaseState.OWNED);
        lease.startRenewing();
        lease.setRevocable(!assigned);
        logEvent("is acquired", started);
        onRenewed(false);
        worker.start();
        if (mode == Mode.CLOSING) {
            revoke(StopReason.CLOSE);
        }
    }

    private void endOwnership(Ownership ended) {
        ownership = null;
        failureCount = 0;
        acquirer.recordChange();
        transitionTo(LeaseState.UNOWNED);
        try {
            ended.worker().close();
        } finally {
            listener.onUnowned();
        }
    }

    private void commitIfDue(long tick) {
        ProgressCommitter committer = requireNonNull(ownership).committer();
        committer.saveProgressAtHeadIfBlocked();
        if (state == LeaseState.RELEASING || committer.isCommitDue(tick)) {
            commit();
        }
    }

    private void commit() {
        Ownership current = ownership;
        if (current == null || !current.committer().canCommit()) {
            return;
        }
        boolean release = state == LeaseState.RELEASING;
        Futures.addCallbacks(
                current.committer().commit(release),
                response -> {
                    if (current.equals(ownership) && state != LeaseState.LOST) {
                        runGuarded(() -> onCommitResponse(current, release, response));
                    }
                },
                failure -> {
                    current.committer().recordFailure(failure);
                    if (current.equals(ownership) && failure.reason() == Reason.INTERNAL) {
                        abort("an " + failure.getMessage());
                    }
                });
    }

    private void onCommitResponse(Ownership current, boolean release, LeaseResponse response) {
        switch (response) {
            case Granted granted -> {
                if (release) {
                    logEvent("is released", current);
                    endOwnership(current);
                } else {
                    onCommitted(current, granted.revocationRequested());
                }
            }
            case Denied _ -> markLost("the head has denied a commit");
            // The commit is repeated in the next segment.
            case Fenced _ -> {}
        }
    }

    private void onCommitted(Ownership current, boolean revocationRequested) {
        onRenewed(revocationRequested);
        if (state == LeaseState.RELEASING || current.worker().isCommitRequired()) {
            commit();
        }
    }

    /** A revocation request for an assigned partition is ignored: it comes from a subscription whose gossip differs. */
    private void onRenewed(boolean revocationRequested) {
        Ownership current = requireNonNull(ownership);
        long expiryMillis = current.lease().getRenewalMillis() + LeaseTiming.DURATION_MILLIS;
        current.worker().onLeaseRenewed(expiryMillis - CLOCK_DRIFT_MARGIN_MILLIS);
        if (revocationRequested && !assigned) {
            revoke(StopReason.REBALANCE);
        }
    }

    /** Each further failure of one ownership skips more of the code that may be failing: first the release, then the worker's stop. */
    private void handleFailure(String cause, boolean progressInconsistent) {
        failureBackoff.recordFailure(loop.nowMillis());
        if (failureCount == 0) {
            failureProblem = id.partition() + " is released after " + cause;
        }
        Ownership current = ownership;
        if (current == null) {
            return;
        }
        if (++failureCount == 1) {
            runGuarded(() -> {
                if (progressInconsistent) {
                    current.worker().freezeProgress();
                }
                revoke(StopReason.INTERNAL_FAILURE);
            });
        } else if (state != LeaseState.LOST) {
            runGuarded(() -> markLost("repeated internal failures"));
        } else {
            endOwnership(current);
        }
    }

    private String reportFailure(Throwable failure) {
        return "an " + loop.getFailureLog().report(owner.description(), failure).getMessage();
    }

    private void transitionTo(LeaseState next) {
        if (!state.canTransitionTo(next)) {
            throw new IllegalStateException(
                    "the lease on " + id.partition() + " cannot go from " + state + " to " + next);
        }
        state = next;
    }

    private void logEvent(String event, Ownership current) {
        if (log.isDebugEnabled()) {
            CommittedPosition committed = current.committer().getCommitted();
            log.debug(
                    "The lease of {} on {} {}: owner {}, node {}, token {}, committed offset {}, highest dispatched offset {}",
                    owner.description(),
                    id.partition(),
                    event,
                    owner.id(),
                    client.getChain(id.partition()).stream()
                            .findFirst()
                            .map(NodeState::address)
                            .orElse("none"),
                    current.lease().getToken(),
                    committed.completedThrough().offset(),
                    committed.highestDispatched().offset());
        }
    }

    private final class SessionListener implements OwnedLease.Listener {
        @Override
        public void onBindingRequired() {
            runGuarded(PartitionLease.this::commit);
        }

        @Override
        public void onSessionRenewed(boolean revocationRequested) {
            runGuarded(() -> onRenewed(revocationRequested));
        }
    }
}
