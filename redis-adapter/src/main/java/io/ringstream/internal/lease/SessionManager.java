package io.ringstream.internal.lease;

import io.ringstream.internal.concurrent.CoalescingTask;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.metadata.NodeState;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Keeps one {@link LeaseSession} for each chain on which this client owns a lease, and has every lease bound to its session. */
final class SessionManager {
    /** Limits the rate of retries, and lets the leases that one rebalance brings be bound in one call. */
    private static final long BINDING_DELAY_MILLIS = 20;

    private final EventLoop loop;
    private final LeaseClient client;
    private final CoalescingTask maintenanceTask;
    private final Set<OwnedLease> leases = new LinkedHashSet<>();
    private final Map<List<NodeState>, LeaseSession> sessionsByChain = new LinkedHashMap<>();

    SessionManager(EventLoop loop, LeaseClient client) {
        this.loop = loop;
        this.client = client;
        this.maintenanceTask = new CoalescingTask(loop, () -> {
            maintainSessions();
            return Futures.completedVoid();
        });
    }

    /** Renews the lease from now on. */
    void addLease(OwnedLease lease) {
        leases.add(lease);
        scheduleMaintenance();
    }

    void removeLease(OwnedLease lease) {
        leases.remove(lease);
    }

    /** Call it when a chain, the health of a node, or the renewal interval that a lease needs may have changed. */
    void scheduleMaintenance() {
        if (!leases.isEmpty()) {
            maintenanceTask.scheduleWithin(BINDING_DELAY_MILLIS);
        }
    }

    /** Returns the chain's session, which may still be opening. */
    LeaseSession getOrCreateSession(List<NodeState> chain) {
        return sessionsByChain.compute(
                chain,
                (_, session) -> session == null || session.isInvalid()
                        ? new LeaseSession(chain, loop, client, this::scheduleMaintenance)
                        : session);
    }

    /** Checks every lease before it renews any session, so a session is never renewed for a lease whose chain has changed. */
    private void maintainSessions() {
        if (!leases.isEmpty()) {
            scheduleNextInterval(LeaseTiming.RENEWAL_INTERVAL_MILLIS);
        }
        List<OwnedLease> currentLeases = List.copyOf(leases);
        currentLeases.forEach(OwnedLease::validateSession);
        currentLeases.forEach(OwnedLease::bindIfNeeded);
        for (LeaseSession session : List.copyOf(sessionsByChain.values())) {
            session.renewIfDue();
        }
        sessionsByChain.values().removeIf(LeaseSession::isInvalid);
        sessionsByChain.values().forEach(session -> scheduleNextInterval(session.getRenewalIntervalMillis()));
    }

    private void scheduleNextInterval(long intervalMillis) {
        maintenanceTask.scheduleWithin(loop.getMillisUntilNextPeriod(intervalMillis));
    }
}
