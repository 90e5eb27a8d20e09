package io.ringstream.membership.internal.healthcheck;

import io.ringstream.membership.internal.timing.Timeouts;
import io.ringstream.proto.Gossip.EndpointHealth;

/** The replicated health of one endpoint, with its flap count. An odd {@code version} is down and an even one is up. */
final class VersionedHealth {
    private static final int MAX_FLAP_COUNT = 16;

    private final String endpoint;
    private final Timeouts timeouts;
    private final long watchedAt;
    private long version;
    /**
     * If {@code remoteVersion > version}, a peer has reported the endpoint down and no local probe has confirmed or
     * refuted that yet.
     */
    private long remoteVersion;

    private int remoteFlapCount;
    private boolean remoteMayPredateWatch;
    private int flapCount;
    private long upSince;
    private long adoptedUntil = Timeouts.NEVER;

    VersionedHealth(String endpoint, Timeouts timeouts, long now) {
        this.endpoint = endpoint;
        this.timeouts = timeouts;
        this.watchedAt = now;
        this.upSince = now;
    }

    boolean isDown() {
        return isDownVersion(version);
    }

    boolean hasUnconfirmedDown() {
        return remoteVersion > version;
    }

    boolean hasEverChanged() {
        return version > 0;
    }

    long getHoldDownMillis() {
        return timeouts.holdDownMillis(flapCount);
    }

    /**
     * Returns how long the endpoint must respond to refute an unconfirmed down status. An agent that has just started
     * watching may receive the status of a flapping endpoint in its hold-down period, and must not shorten that period.
     */
    long getRefutationMillis() {
        return remoteMayPredateWatch && remoteFlapCount > 1 ? timeouts.holdDownMillis(remoteFlapCount) : 0;
    }

    EndpointHealth toMessage() {
        return EndpointHealth.newBuilder()
                .setEndpoint(endpoint)
                .setVersion(version)
                .setFlapCount(flapCount)
                .build();
    }

    /**
     * Sets {@code version} to the lowest value that means {@code down} and is at least {@code version} and
     * {@code remoteVersion}.
     */
    void setDown(boolean down, long now) {
        if (down && !isDown()) {
            int previousFlapCount = now - upSince >= timeouts.flapResetMillis() ? 0 : flapCount;
            flapCount = Math.min(
                    MAX_FLAP_COUNT, Math.max(previousFlapCount + 1, hasUnconfirmedDown() ? remoteFlapCount : 0));
        } else if (!down && isDown()) {
            upSince = now;
        }
        if (down != isDown()) {
            adoptedUntil = Timeouts.NEVER;
        }
        long latestVersion = Math.max(version, remoteVersion);
        version = isDownVersion(latestVersion) == down ? latestVersion : latestVersion + 1;
    }

    /**
     * Applies an external decision. Contradicting updates are ignored until {@code adoptedUntil}, the earliest time at
     * which they could be based on newer probes.
     */
    void adoptHealth(boolean down, long now) {
        setDown(down, now);
        adoptedUntil = now + (down ? getHoldDownMillis() : timeouts.endpointTimeoutMillis());
    }

    /** Merges a peer's status, and returns true if it was newer and accepted. */
    boolean mergeRemote(EndpointHealth remote, long now) {
        boolean down = isDownVersion(remote.getVersion());
        if (remote.getVersion() <= Math.max(version, remoteVersion) || (down != isDown() && now < adoptedUntil)) {
            return false;
        }
        remoteVersion = remote.getVersion();
        remoteMayPredateWatch = now - watchedAt < timeouts.firstResponseTimeoutMillis();
        remoteFlapCount = Math.min(MAX_FLAP_COUNT, remote.getFlapCount());
        if (down && isDown()) {
            flapCount = Math.max(flapCount, remoteFlapCount);
        }
        if (!down || isDown()) {
            setDown(down, now);
        }
        return true;
    }

    private static boolean isDownVersion(long version) {
        return version % 2 == 1;
    }
}
