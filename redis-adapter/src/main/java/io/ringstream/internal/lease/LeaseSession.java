package io.ringstream.internal.lease;

import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.rpc.LeaseId;
import io.ringstream.internal.rpc.LeaseRpc.SessionRequest;
import io.ringstream.internal.rpc.LeaseRpc.SessionResponse;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Renews all of a client's leases on one chain with one request. A stored lease that names the session lasts as long as the
 * session does, so the session is invalidated whenever such a lease may have no working owner. The other leases are then bound to
 * a new session before this one expires.
 */
final class LeaseSession {
    private static final Logger log = LoggerFactory.getLogger(LeaseSession.class);

    private static final long MIN_SESSION_ID = 1L << 40;

    private enum State {
        /** Some node may not have the session yet, and would not refuse it after a fence. No lease may name it. */
        OPENING,
        OPEN,
        /** It is never renewed again. */
        INVALID
    }

    private final List<NodeState> chain;
    private final long id;
    private final EventLoop loop;
    private final LeaseClient client;
    private final Runnable stateListener;

    /** The leases that name this session, or will once it is open. */
    private final Set<OwnedLease> leases = new LinkedHashSet<>();

    private State state = State.OPENING;
    private boolean requestInFlight;
    private long lastRequestMillis;

    /** @param stateListener runs when the session has been opened or invalidated */
    LeaseSession(List<NodeState> chain, EventLoop loop, LeaseClient client, Runnable stateListener) {
        this.chain = chain;
        this.id = loop.getRandom().nextLong(MIN_SESSION_ID, Long.MAX_VALUE);
        this.loop = loop;
        this.client = client;
        this.stateListener = stateListener;
    }

    long getId() {
        return id;
    }

    List<NodeState> getChain() {
        return chain;
    }

    boolean isOpen() {
        return state == State.OPEN;
    }

    boolean isInvalid() {
        return state == State.INVALID;
    }

    void addLease(OwnedLease lease) {
        leases.add(lease);
    }

    /** Removes a lease whose stored value is known not to name this session. */
    void removeLease(OwnedLease lease) {
        leases.remove(lease);
    }

    /** Stops renewing the session, so that it expires on the nodes. */
    void invalidate(String reason) {
        if (state != State.INVALID) {
            log.debug(
                    "Session {} at node {} with {} leases ends: {}",
                    id,
                    chain.getFirst().address(),
                    leases.size(),
                    reason);
            state = State.INVALID;
            leases.clear();
            stateListener.run();
        }
    }

    /** Returns the present interval between renewals. Their responses also carry the revocation requests. */
    long getRenewalIntervalMillis() {
        return leases.stream().anyMatch(OwnedLease::expectsRevocationRequest)
                ? LeaseTiming.REBALANCE_POLL_INTERVAL_MILLIS
                : LeaseTiming.RENEWAL_INTERVAL_MILLIS;
    }

    /** Opens the session, or renews it once in each interval. Intervals are aligned, so that a node's sessions share a call. */
    void renewIfDue() {
        if (requestInFlight || state == State.INVALID) {
            return;
        }
        long intervalMillis = getRenewalIntervalMillis();
        if (leases.isEmpty()) {
            invalidate("all of its leases have been released");
        } else if (state == State.OPENING || loop.nowMillis() / intervalMillis != lastRequestMillis / intervalMillis) {
            sendRequest();
        }
    }

    private void sendRequest() {
        List<LeaseId> revocableLeases = leases.stream()
                .filter(OwnedLease::isRevocable)
                .map(OwnedLease::getId)
                .toList();
        var request = new SessionRequest(id, state == State.OPENING, revocableLeases);
        requestInFlight = true;
        lastRequestMillis = loop.nowMillis();
        Futures.addCallbacks(
                Futures.invokeSafely(() -> client.renewSession(chain, request)),
                this::onResponse,
                failure -> invalidate("its renewal failed: " + failure.getMessage()));
    }

    private void onResponse(SessionResponse response) {
        requestInFlight = false;
        if (response.isRefused()) {
            invalidate("a node refused its renewal");
        } else if (state == State.OPENING) {
            state = State.OPEN;
            stateListener.run();
        } else {
            Set<LeaseId> revocationRequests = Set.copyOf(response.revocationRequests());
            for (OwnedLease lease : List.copyOf(leases)) {
                lease.onSessionRenewed(lastRequestMillis, revocationRequests.contains(lease.getId()));
            }
        }
    }
}
