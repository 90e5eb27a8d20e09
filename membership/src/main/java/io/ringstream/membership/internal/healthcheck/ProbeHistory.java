package io.ringstream.membership.internal.healthcheck;

import io.ringstream.membership.internal.timing.Timeouts;
import io.ringstream.proto.Gossip.ProbeResponse.Outcome;

/** The results of this agent's own probes of one endpoint. A result can arrive late, out of order or never. */
final class ProbeHistory {
    private static final long UNSET = Long.MAX_VALUE / 4;

    private final Timeouts timeouts;
    private final long watchedAt;
    private long lastSequence;
    private long lastStartedAt = Timeouts.NEVER;
    /** Results with a sequence up to and including this one are stale. */
    private long supersededSequence;

    private long lastSuccessAt = Timeouts.NEVER;
    private long lastRefusalAt = Timeouts.NEVER;
    private long unresponsiveSince = UNSET;
    private long healthySince = UNSET;
    private int consecutiveFailures;

    ProbeHistory(Timeouts timeouts, long now) {
        this.timeouts = timeouts;
        this.watchedAt = now;
    }

    void recordStart(ProbeAttempt attempt) {
        // Neither the unresponsive nor the healthy duration may span a period without probes.
        if (attempt.startedAt() - lastStartedAt > timeouts.syncIntervalMillis() + timeouts.probeIntervalMillis()) {
            resetState();
        }
        lastSequence = attempt.sequence();
        lastStartedAt = attempt.startedAt();
        unresponsiveSince = Math.min(unresponsiveSince, attempt.startedAt());
    }

    /** Records a result, or returns false if it is stale. */
    boolean recordResult(ProbeAttempt attempt, Outcome outcome, long now) {
        if (attempt.sequence() <= supersededSequence) {
            return false;
        }
        if (outcome == Outcome.REACHED) {
            healthySince =
                    getUnresponsiveMillis(now) >= timeouts.endpointTimeoutMillis() ? now : Math.min(healthySince, now);
            supersededSequence = attempt.sequence();
            lastSuccessAt = attempt.startedAt();
            lastRefusalAt = Timeouts.NEVER;
            unresponsiveSince = attempt.sequence() == lastSequence ? UNSET : now;
            consecutiveFailures = 0;
            return true;
        }
        if (outcome == Outcome.REFUSED) {
            supersededSequence = attempt.sequence();
            lastRefusalAt = attempt.startedAt();
        }
        healthySince = UNSET;
        consecutiveFailures++;
        return true;
    }

    /** Resets the history, and marks every probe that has started as stale. */
    void discardResults() {
        supersededSequence = lastSequence;
        resetState();
    }

    long getLastSequence() {
        return lastSequence;
    }

    int getConsecutiveFailures() {
        return consecutiveFailures;
    }

    boolean isFailing(long now) {
        return consecutiveFailures > 0 || getUnresponsiveMillis(now) >= timeouts.probeIntervalMillis();
    }

    boolean hasRecentRefusal(long now) {
        return now - lastRefusalAt <= 2 * timeouts.probeIntervalMillis();
    }

    boolean hasSucceededSince(long timeMillis) {
        return lastSuccessAt >= timeMillis;
    }

    boolean isAwaitingFirstResponse(long now) {
        return lastSuccessAt == Timeouts.NEVER && now - watchedAt < timeouts.firstResponseTimeoutMillis();
    }

    long getUnresponsiveMillis(long now) {
        return Math.max(0, now - unresponsiveSince);
    }

    long getHealthyMillis(long now) {
        return Math.max(0, now - healthySince);
    }

    private void resetState() {
        unresponsiveSince = UNSET;
        healthySince = UNSET;
        lastRefusalAt = Timeouts.NEVER;
        consecutiveFailures = 0;
    }
}
