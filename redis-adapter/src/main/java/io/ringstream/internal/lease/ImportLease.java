package io.ringstream.internal.lease;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.rpc.Lease;
import io.ringstream.internal.rpc.LeaseId;
import io.ringstream.internal.rpc.LeaseRequest;
import io.ringstream.internal.rpc.LeaseRequest.Action;
import io.ringstream.internal.rpc.LeaseResponse;
import io.ringstream.internal.rpc.LeaseResponse.Denied;
import io.ringstream.internal.rpc.LeaseResponse.Fenced;
import io.ringstream.internal.rpc.LeaseResponse.Granted;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Lets one import at a time write to a stream. It is a lease on the stream's first partition, under an id that no group has. */
public final class ImportLease {
    private static final int IMPORT_GROUP_ID = Integer.MAX_VALUE;
    private static final byte[] NO_POSITION = {};

    /** Repeats a request that fails with {@link Reason#UNREACHABLE}, for as long as a failover may take. */
    @FunctionalInterface
    public interface Retrier {
        /** Returns the outcome of the last attempt of {@code request}. */
        CompletableFuture<LeaseResponse> retry(Supplier<CompletableFuture<LeaseResponse>> request);
    }

    private final LeaseId id;
    private final String owner;
    private final EventLoop loop;
    private final LeaseClient client;
    private final SessionManager sessions;
    private final Retrier retrier;
    private @Nullable OwnedLease ownedLease;
    private boolean closed;

    ImportLease(
            PartitionId partition,
            String owner,
            EventLoop loop,
            LeaseClient client,
            SessionManager sessions,
            Retrier retrier) {
        this.id = new LeaseId(partition, IMPORT_GROUP_ID);
        this.owner = owner;
        this.loop = loop;
        this.client = client;
        this.sessions = sessions;
        this.retrier = retrier;
    }

    /**
     * Acquires the lease, and waits long enough for that of a crashed import to expire.
     *
     * @return true if the previous import did not release the lease; fails with {@link Reason#CONFLICT} if it is still running
     */
    public CompletableFuture<Boolean> acquire() {
        return acquireBefore(loop.nowMillis() + LeaseTiming.REBALANCE_POLL_DURATION_MILLIS);
    }

    /**
     * Confirms with the nodes that this import still owns the lease, which then lasts a full duration.
     *
     * @return fails with {@link Reason#CONFLICT} if another import has acquired the lease
     */
    public CompletableFuture<Void> renew() {
        return sendWithRetries(() -> sendAsOwner(Action.COMMIT)).thenApply(response -> {
            if (response instanceof Denied) {
                throw createConflictError();
            }
            return null;
        });
    }

    /**
     * Stops renewing the lease.
     *
     * @param release false if records are still in doubt; the lease then expires, which tells the next import to resolve them
     * @return completes also if the release fails, because the lease then expires
     */
    public CompletableFuture<Void> close(boolean release) {
        closed = true;
        OwnedLease lease = ownedLease;
        if (lease == null) {
            return Futures.completedVoid();
        }
        CompletableFuture<Void> released =
                release ? Futures.toVoid(sendWithRetries(() -> sendAsOwner(Action.RELEASE))) : Futures.completedVoid();
        Futures.runOnCompletion(released, lease::abandon);
        return Futures.recover(released, _ -> Futures.completedVoid());
    }

    private CompletableFuture<Boolean> acquireBefore(long deadlineMillis) {
        long requestMillis = loop.nowMillis();
        return sendWithRetries(() -> client.send(LeaseRequest.forAcquisition(id, owner, 0, false)))
                .thenCompose(response -> {
                    if (response instanceof Granted granted && !closed) {
                        startRenewing(granted.lease(), requestMillis);
                        return completedFuture(granted.lease().crashCount() > 0);
                    }
                    if (closed || loop.nowMillis() >= deadlineMillis) {
                        throw createConflictError();
                    }
                    return loop.sleep(LeaseTiming.REBALANCE_POLL_INTERVAL_MILLIS)
                            .thenCompose(_ -> acquireBefore(deadlineMillis));
                });
    }

    private void startRenewing(Lease acquired, long requestMillis) {
        ownedLease = new OwnedLease(id, acquired, requestMillis, loop, client, sessions, new OwnedLease.Listener() {
            @Override
            public void onBindingRequired() {
                Futures.ignoreResult(sendAsOwner(Action.COMMIT));
            }

            @Override
            public void onSessionRenewed(boolean revocationRequested) {
                // An import never yields to another, and calls renew() before each write.
            }
        });
        ownedLease.startRenewing();
    }

    /** No commit follows {@link #close}, because the head would take it as a renewal of the released lease. */
    private CompletableFuture<LeaseResponse> sendAsOwner(Action action) {
        OwnedLease lease = requireNonNull(ownedLease, "the import lease has not been acquired");
        return lease.isEnded() || (closed && action != Action.RELEASE)
                ? completedFuture(new Denied(null, false))
                : lease.send(action, NO_POSITION);
    }

    private CompletableFuture<LeaseResponse> sendWithRetries(Supplier<CompletableFuture<LeaseResponse>> request) {
        return retrier.retry(() -> {
            if (client.getChain(id.partition()).isEmpty()) {
                throw new RingstreamException(Reason.NOT_FOUND, "stream '" + id.partition().stream() + "' was deleted");
            }
            if (!client.isChainAvailable(id.partition())) {
                throw createOutageError();
            }
            return request.get().thenApply(response -> {
                if (response instanceof Fenced) {
                    throw createOutageError();
                }
                return response;
            });
        });
    }

    private RingstreamException createOutageError() {
        return new RingstreamException(
                Reason.UNREACHABLE, id.partition() + " takes no writes: " + client.describeOutage(id.partition()));
    }

    private RingstreamException createConflictError() {
        return new RingstreamException(
                Reason.CONFLICT,
                "another import into stream '" + id.partition().stream() + "' is running; wait for its end");
    }
}
