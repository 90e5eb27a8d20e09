package io.ringstream.membership.internal.members;

import io.ringstream.membership.internal.timing.TimeoutMultiplier;
import io.ringstream.membership.internal.timing.Timeouts;
import io.ringstream.proto.Gossip.Identity;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Decides which member to ping, and when. While the cluster is idle, pings are rare: each agent sends heartbeats to its
 * successor in id order, and pings its predecessor when a heartbeat is late. A membership change or a failed ping
 * activates the full rate of one ping per protocol period until {@code activeUntil}.
 */
public final class PingScheduler {
    /** Sends a SWIM ping: direct first, and indirect if no ack arrives. */
    public interface Pinger {
        /** Pings the next member in round-robin order. */
        void pingNextMember();

        void pingMember(Identity member);
    }

    private final Timeouts timeouts;
    private final TimeoutMultiplier timeoutMultiplier;
    private final Pinger pinger;
    private List<Identity> peers = List.of();
    private long heartbeatDueAt;
    private long activeUntil = Timeouts.NEVER;
    private long lastPingAt = Timeouts.NEVER;

    /** Creates a scheduler without peers. */
    public PingScheduler(Timeouts timeouts, TimeoutMultiplier timeoutMultiplier, Pinger pinger) {
        this.timeouts = timeouts;
        this.timeoutMultiplier = timeoutMultiplier;
        this.pinger = pinger;
    }

    /** Sets the peers that are not suspected, in id order starting after the local member. */
    public void setPeers(List<Identity> alivePeers, long now) {
        Identity predecessor = getPredecessor();
        peers = alivePeers;
        if (predecessor == null || !isPredecessor(predecessor.getId())) {
            heartbeatDueAt = now + timeouts.heartbeatTimeoutMillis();
        }
        activate(now);
    }

    /** Returns the member that receives this agent's heartbeats, or null if there are no peers. */
    public @Nullable Identity getSuccessor() {
        return peers.isEmpty() ? null : peers.getFirst();
    }

    /** Any frame from the predecessor counts as a heartbeat. */
    public void recordContact(String id, long now) {
        if (isPredecessor(id)) {
            heartbeatDueAt = now + timeouts.heartbeatTimeoutMillis();
        }
    }

    /**
     * The operating system closes a killed process's connections, which signals the failure before the timeout does.
     */
    public void onDisconnected(String id, long now) {
        if (isPredecessor(id)) {
            heartbeatDueAt = Math.min(heartbeatDueAt, now);
        }
    }

    /** Pings at the full rate for one active period from {@code now}. */
    public void activate(long now) {
        activeUntil = now + timeouts.activePeriodMillis();
    }

    /** Returns true if there are peers and they are pinged at the full rate. */
    public boolean isActive(long now) {
        return now < activeUntil && !peers.isEmpty();
    }

    /** Pings the predecessor if its heartbeat is late, and the next member if a ping is due. */
    public void onTick(long now) {
        Identity predecessor = getPredecessor();
        if (predecessor == null) {
            return;
        }
        if (now >= heartbeatDueAt) {
            heartbeatDueAt = now + timeouts.pingIntervalMillis() + timeoutMultiplier.computeExtraIntervalMillis(now);
            activate(now);
            pinger.pingMember(predecessor);
        }
        if (isActive(now)
                ? now >= timeouts.nextProbeAt(lastPingAt + timeoutMultiplier.computeExtraIntervalMillis(now))
                : now - lastPingAt >= timeouts.idlePingCycleMillis() / peers.size()) {
            lastPingAt = now;
            pinger.pingNextMember();
        }
    }

    /** Returns when the predecessor's heartbeat is due, or {@code Long.MAX_VALUE} if there are no peers. */
    public long getHeartbeatDeadline() {
        return peers.isEmpty() ? Long.MAX_VALUE : heartbeatDueAt;
    }

    private @Nullable Identity getPredecessor() {
        return peers.isEmpty() ? null : peers.getLast();
    }

    private boolean isPredecessor(String id) {
        Identity predecessor = getPredecessor();
        return predecessor != null && predecessor.getId().equals(id);
    }
}
