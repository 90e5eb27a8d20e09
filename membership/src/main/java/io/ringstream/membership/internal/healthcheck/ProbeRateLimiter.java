package io.ringstream.membership.internal.healthcheck;

import io.ringstream.membership.internal.timing.Timeouts;

/**
 * Limits the probes of one endpoint to one per interval, plus early probes on request from a token bucket. The first
 * failure report is therefore checked immediately, and a high rate of reports adds few probes.
 */
final class ProbeRateLimiter {
    /**
     * The number of tokens that a request may use. {@code LOW} is for application reports and first probes, and leaves
     * tokens for {@code HIGH}, which is for probes that a decision depends on.
     */
    enum Priority {
        NONE(0),
        LOW(3),
        HIGH(8);

        private final int burstSize;

        Priority(int burstSize) {
            this.burstSize = burstSize;
        }
    }

    private final Timeouts timeouts;
    private long lastProbeAt = Timeouts.NEVER;
    private long bucketFullAt = Timeouts.NEVER;
    private Priority requestedPriority = Priority.NONE;

    ProbeRateLimiter(Timeouts timeouts) {
        this.timeouts = timeouts;
    }

    /** Requests a probe, which starts immediately if a token is available and otherwise within one interval. */
    void requestProbe(Priority priority) {
        if (priority.burstSize > requestedPriority.burstSize) {
            requestedPriority = priority;
        }
    }

    boolean hasRequest() {
        return requestedPriority != Priority.NONE;
    }

    boolean canProbeEarly(long now) {
        return requestedPriority != Priority.NONE
                && bucketFullAt - now <= (requestedPriority.burstSize - 1) * getRefillIntervalMillis();
    }

    /**
     * Returns true, and records the probe, if one may start now. A {@code routine} probe uses the longer sync interval,
     * because the application reports an endpoint that it is waiting for.
     */
    boolean tryAcquire(boolean periodic, boolean routine, long now) {
        boolean due = (periodic || requestedPriority != Priority.NONE)
                && now >= (routine ? timeouts.nextSyncAt(lastProbeAt) : timeouts.nextProbeAt(lastProbeAt));
        if (!due) {
            if (!canProbeEarly(now) || now - lastProbeAt < timeouts.fastTickMillis()) {
                return false;
            }
            bucketFullAt = Math.max(bucketFullAt, now) + getRefillIntervalMillis();
        }
        lastProbeAt = now;
        requestedPriority = Priority.NONE;
        return true;
    }

    private long getRefillIntervalMillis() {
        return 4 * timeouts.probeIntervalMillis();
    }
}
