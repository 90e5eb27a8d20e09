package io.ringstream.membership.internal.timing;

/**
 * The protocol's timeouts and intervals.
 *
 * @param scale the factor by which the values for a LAN are multiplied
 */
public record Timeouts(int scale) {
    /** A time so far in the past that every timeout has expired. Subtracting it from a time does not overflow. */
    public static final long NEVER = Long.MIN_VALUE / 4;

    /**
     * The tick interval while a suspicion, an indirect probe or a broadcast is pending. Otherwise an agent ticks once
     * per probe interval, or once per sync interval when it is idle.
     */
    public long activeTickMillis() {
        return 50L * scale;
    }

    /** The tick interval while an endpoint decision is imminent, and the minimum time between two probes of it. */
    public long fastTickMillis() {
        return 10L * scale;
    }

    /** A tick that is late by more than this indicates a pause of the local process. */
    public long pauseThresholdMillis() {
        return 100L * scale;
    }

    /** SWIM's protocol period. The first half is for the direct ping, and the second for the indirect pings. */
    public int pingIntervalMillis() {
        return (int) probeIntervalMillis();
    }

    /** The interval between gossip rounds. */
    public long gossipIntervalMillis() {
        return 100L * scale;
    }

    /** The interval between heartbeats, and between routine probes of an endpoint. */
    public long syncIntervalMillis() {
        return 3 * probeIntervalMillis();
    }

    /** How long after its last frame the predecessor is pinged. */
    public long heartbeatTimeoutMillis() {
        return syncIntervalMillis() + 75L * scale;
    }

    /** How long pings stay at the full rate after a membership change or a failed ping. */
    public long activePeriodMillis() {
        return 2000L * scale;
    }

    /**
     * An idle agent pings every member within about this time, which keeps the connections open. It is not scaled,
     * because the idle timeout of a connection is not.
     */
    public long idlePingCycleMillis() {
        return 20_000L;
    }

    /** How long to wait for a late ack after a failed ping before suspecting the member. Zero up to 8 members. */
    public long suspicionDelayMillis(int memberCount) {
        return (long) (1000 * scale * Math.max(0, Math.log10(memberCount / 8.0)));
    }

    /** The time in which the level of the {@link TimeoutMultiplier} decays by one. */
    public long multiplierDecayMillis() {
        return 2000L * scale;
    }

    /** The time that each level of the {@link TimeoutMultiplier} adds to a member's timeouts. */
    public long timeoutIncrementMillis(int memberCount) {
        return pingIntervalMillis() * Math.max(32L, memberCount) / 32;
    }

    /** How long a suspected member has to refute. It grows with {@code memberCount}, as dissemination time does. */
    public long suspicionTimeoutMillis(int memberCount) {
        return (long) (800 * scale * Math.max(1, Math.log10(memberCount)));
    }

    /** How long a tombstone is retained after the last message that reports its member as alive. */
    public long tombstoneTtlMillis() {
        return 30_000L * scale;
    }

    /** The timeout for resolving an address and connecting to it. */
    public long connectTimeoutMillis() {
        return 2000L * scale;
    }

    /** Longer than the connect timeout: the peer has accepted the connection, so reconnecting would only add load. */
    public long handshakeTimeoutMillis() {
        return 10_000L * scale;
    }

    /** How long a closing agent waits until its leave message is flushed. */
    public long leaveTimeoutMillis() {
        return Math.min(150L * scale, 300);
    }

    /** The interval between non-routine probes. An endpoint is suspect if a probe has no response for this long. */
    public long probeIntervalMillis() {
        return 250L * scale;
    }

    /** Returns the end of the probe interval that contains {@code timeMillis}. Aligning probes to it saves wake-ups. */
    public long nextProbeAt(long timeMillis) {
        return computeIntervalEnd(timeMillis, probeIntervalMillis());
    }

    /**
     * Returns the end of the sync interval that contains {@code timeMillis}. All periodic work runs then, in one
     * wake-up.
     */
    public long nextSyncAt(long timeMillis) {
        return computeIntervalEnd(timeMillis, syncIntervalMillis());
    }

    private static long computeIntervalEnd(long timeMillis, long intervalMillis) {
        return timeMillis - Math.floorMod(timeMillis, intervalMillis) + intervalMillis;
    }

    /** How long an endpoint must be unresponsive before it is declared down. */
    public long endpointTimeoutMillis() {
        return 1000L * scale;
    }

    /** How long to wait, after a refused connection, for peers that have not acknowledged a probe request. */
    public long peerResponseTimeoutMillis() {
        return 50L * scale;
    }

    /** The timeout for the first probe or ping, which may have to load classes and open a connection. */
    public long firstResponseTimeoutMillis() {
        return 5000L * scale;
    }

    /** How long a down endpoint must respond before it is up again. It doubles with each flap. */
    public long holdDownMillis(int flapCount) {
        return Math.min(60_000L, 1250L << Math.clamp(flapCount - 1L, 0, 6)) * scale;
    }

    /** How long an endpoint must stay up before its flap count is reset. */
    public long flapResetMillis() {
        return 300_000L * scale;
    }
}
