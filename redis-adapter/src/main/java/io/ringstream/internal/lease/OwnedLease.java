package io.ringstream.internal.lease;

import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.rpc.Lease;
import io.ringstream.internal.rpc.LeaseId;
import io.ringstream.internal.rpc.LeaseRequest;
import io.ringstream.internal.rpc.LeaseRequest.Action;
import io.ringstream.internal.rpc.LeaseResponse;
import io.ringstream.internal.rpc.LeaseResponse.Denied;
import io.ringstream.internal.rpc.LeaseResponse.Fenced;
import io.ringstream.internal.rpc.LeaseResponse.Granted;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One ownership of a lease, from its acquisition to its release or loss. It sends the owner's requests, and keeps the lease bound
 * to the session of its chain, which renews it.
 */
final class OwnedLease {
    /** The owner's part in the renewal. Neither method may throw. */
    interface Listener {
        /** The session is open, and the owner must send a commit, which binds the lease to it. */
        void onBindingRequired();

        /** The session has renewed the lease. */
        void onSessionRenewed(boolean revocationRequested);
    }

    private enum State {
        /** The stored lease may or may not name {@code session}, so the session's renewals do not count for it. */
        UNBOUND,
        /** The stored lease names {@code session} on every node of the chain. */
        BOUND,
        ENDED
    }

    private final LeaseId id;
    private final String owner;
    private final long token;
    private final EventLoop loop;
    private final LeaseClient client;
    private final SessionManager sessions;
    private final Listener listener;

    private State state = State.UNBOUND;

    /** Replaced only once it is invalid. Otherwise the old session could keep renewing a stored lease that has no owner. */
    private @Nullable LeaseSession session;

    private long renewalMillis;
    private int requestsInFlight;
    private long lastRequestMillis;
    private boolean revocable;
    private long revocableSinceMillis;

    /** @param acquisitionMillis when the request that acquired the lease was sent */
    OwnedLease(
            LeaseId id,
            Lease acquired,
            long acquisitionMillis,
            EventLoop loop,
            LeaseClient client,
            SessionManager sessions,
            Listener listener) {
        this.id = id;
        this.owner = acquired.owner();
        this.token = acquired.token();
        this.renewalMillis = acquisitionMillis;
        this.loop = loop;
        this.client = client;
        this.sessions = sessions;
        this.listener = listener;
    }

    void startRenewing() {
        sessions.addLease(this);
    }

    LeaseId getId() {
        return id;
    }

    long getToken() {
        return token;
    }

    /** Returns when the last successful renewal was sent. The lease lasts at least {@link LeaseTiming#DURATION_MILLIS} from then. */
    long getRenewalMillis() {
        return renewalMillis;
    }

    boolean isBound() {
        return state == State.BOUND;
    }

    boolean isEnded() {
        return state == State.ENDED;
    }

    boolean isRequestInFlight() {
        return requestsInFlight > 0;
    }

    boolean isRequestInFlightFor(long millis) {
        return isRequestInFlight() && loop.nowMillis() - lastRequestMillis >= millis;
    }

    /** Sets whether the owner would release the lease on request. Only then does the session look for a request. */
    void setRevocable(boolean revocable) {
        if (revocable && !this.revocable) {
            revocableSinceMillis = loop.nowMillis();
            sessions.scheduleMaintenance();
        }
        this.revocable = revocable;
    }

    boolean isRevocable() {
        return revocable;
    }

    /** Returns whether the partition was reassigned so recently that its new assignee is about to request it. */
    boolean expectsRevocationRequest() {
        return revocable && loop.nowMillis() - revocableSinceMillis < LeaseTiming.REBALANCE_POLL_DURATION_MILLIS;
    }

    /**
     * Sends a commit or the release down the chain. A release that is granted, or any request that is denied, ends the ownership.
     *
     * @return the response, after it has been applied to this object
     */
    CompletableFuture<LeaseResponse> send(Action action, byte[] encodedPosition) {
        validateSession();
        LeaseSession namedSession = session != null && session.isOpen() ? session : null;
        var request = new LeaseRequest(
                id, action, owner, token, 0, namedSession == null ? 0 : namedSession.getId(), encodedPosition);
        long requestMillis = loop.nowMillis();
        lastRequestMillis = requestMillis;
        requestsInFlight++;
        return Futures.invokeSafely(() -> client.send(request)).whenComplete((response, _) -> {
            requestsInFlight--;
            if (state != State.ENDED) {
                applyResponse(response, action, namedSession, requestMillis);
            }
        });
    }

    /** Stores a position at the head alone. This renews nothing, so an owner that cannot reach a follower is replaced. */
    void saveProgressAtHead(byte[] encodedPosition) {
        client.sendToHead(new LeaseRequest(id, Action.SAVE_PROGRESS, owner, token, 0, 0, encodedPosition));
    }

    /** Ends the ownership without a release. The stored lease may still name the session, which therefore has to expire. */
    void abandon() {
        if (state != State.ENDED) {
            invalidateSession("the lease on " + id.partition() + " has ended without a release");
            end();
        }
    }

    /** Detaches from {@code session} if it is invalid, and invalidates it if this lease cannot be committed on its chain. */
    void validateSession() {
        if (session == null) {
            return;
        }
        boolean usable = !session.isInvalid()
                && client.isChainAvailable(id.partition())
                && client.getChain(id.partition()).equals(session.getChain())
                && !isRequestInFlightFor(LeaseTiming.DURATION_MILLIS);
        if (!usable) {
            invalidateSession(id.partition() + " cannot be committed on its chain");
        }
    }

    /** Joins the session of the partition's chain, and has the owner commit once that session is open. */
    void bindIfNeeded() {
        if (state != State.UNBOUND || !client.isChainAvailable(id.partition())) {
            return;
        }
        if (session == null) {
            session = sessions.getOrCreateSession(client.getChain(id.partition()));
            session.addLease(this);
        }
        if (session.isOpen() && !isRequestInFlight()) {
            listener.onBindingRequired();
        }
    }

    /** @param requestMillis when the session's renewal was sent */
    void onSessionRenewed(long requestMillis, boolean revocationRequested) {
        if (state == State.BOUND) {
            renewalMillis = Math.max(renewalMillis, requestMillis);
            listener.onSessionRenewed(revocationRequested);
        }
    }

    /** @param response null if the request failed */
    private void applyResponse(
            @Nullable LeaseResponse response, Action action, @Nullable LeaseSession namedSession, long requestMillis) {
        switch (response) {
            case Granted _ -> {
                if (action == Action.RELEASE) {
                    end();
                } else {
                    onCommitted(namedSession, requestMillis);
                }
            }
            case Denied _ -> abandon();
            case Fenced _ -> onCommitFailed(namedSession);
            case null -> onCommitFailed(namedSession);
        }
        if (state == State.UNBOUND) {
            sessions.scheduleMaintenance();
        }
    }

    private void onCommitted(@Nullable LeaseSession namedSession, long requestMillis) {
        renewalMillis = Math.max(renewalMillis, requestMillis);
        if (namedSession != null && namedSession == session) {
            state = State.BOUND;
        }
    }

    /** An owner that cannot commit must not keep the partition, nor process records that its successor would repeat. */
    private void onCommitFailed(@Nullable LeaseSession namedSession) {
        if (namedSession == session) {
            invalidateSession("a commit of " + id.partition() + " has failed");
        }
    }

    private void invalidateSession(String reason) {
        if (session != null) {
            session.invalidate(reason);
        }
        session = null;
        state = State.UNBOUND;
    }

    private void end() {
        if (session != null) {
            session.removeLease(this);
        }
        session = null;
        state = State.ENDED;
        sessions.removeLease(this);
    }
}
