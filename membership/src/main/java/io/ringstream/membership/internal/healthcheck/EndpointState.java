package io.ringstream.membership.internal.healthcheck;

import io.ringstream.membership.internal.timing.Timeouts;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The failure detector's state for one endpoint. */
final class EndpointState {
    /**
     * A peer's indirect probe request. The first result of a probe with a sequence above {@code afterSequence} answers
     * it.
     */
    record PendingProbeRequest(long round, long afterSequence, long receivedAt) {}

    final String name;
    final ProbeRateLimiter rateLimiter;
    final ProbeHistory history;
    final VersionedHealth health;
    /** The key is the address of the requesting peer. */
    final Map<String, PendingProbeRequest> pendingRequests = new HashMap<>();

    /** Whether {@link ProberSelector} assigns the endpoint's periodic probes to this agent. */
    boolean isAssignedProber;

    @Nullable
    IndirectProbeRound indirectRound;

    private final Timeouts timeouts;
    private long verifyingUntil = Timeouts.NEVER;
    private long verifyingAfterSequence;

    EndpointState(String name, Timeouts timeouts, long now) {
        this.name = name;
        this.timeouts = timeouts;
        rateLimiter = new ProbeRateLimiter(timeouts);
        history = new ProbeHistory(timeouts, now);
        health = new VersionedHealth(name, timeouts, now);
    }

    /**
     * Monitors the endpoint even if this agent is not an assigned prober, until a later probe succeeds, the endpoint is
     * down, or {@code verifyingUntil} passes.
     */
    void startVerification(long now) {
        verifyingUntil = now + timeouts.firstResponseTimeoutMillis() + timeouts.endpointTimeoutMillis();
        verifyingAfterSequence = history.getLastSequence();
    }

    /** Ends the verification and returns true if {@code successfulAttempt} started after the verification did. */
    boolean completeVerification(ProbeAttempt successfulAttempt) {
        if (successfulAttempt.sequence() <= verifyingAfterSequence) {
            return false;
        }
        verifyingUntil = Timeouts.NEVER;
        return true;
    }

    /** Returns true if this agent currently probes the endpoint periodically. */
    boolean isMonitored(long now) {
        return isAssignedProber || (now < verifyingUntil && !health.isDown()) || health.hasUnconfirmedDown();
    }

    /** Returns true if a probe has been outstanding for so long that an indirect probe round may start soon. */
    boolean isProbeOverdue(long now) {
        return isMonitored(now)
                && !health.isDown()
                && history.getUnresponsiveMillis(now) >= timeouts.activeTickMillis();
    }

    /** Returns true if the endpoint is up and no decision or peer is waiting for a probe result. */
    boolean isSteady(long now) {
        return getStatus() == EndpointStatus.UP
                && !health.hasUnconfirmedDown()
                && now >= verifyingUntil
                && !rateLimiter.hasRequest()
                && pendingRequests.isEmpty()
                && !history.isFailing(now);
    }

    EndpointStatus getStatus() {
        if (health.isDown()) {
            return EndpointStatus.DOWN;
        }
        return indirectRound == null ? EndpointStatus.UP : EndpointStatus.SUSPECT;
    }
}
