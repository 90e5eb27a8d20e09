package io.ringstream.membership.internal.timing;

/**
 * Detects pauses of the local process (garbage collection, SIGSTOP, CPU starvation) from late ticks. After a pause,
 * timeouts do not indicate a remote failure, so the agent is degraded, and ignores them, for three times the length
 * of the pause, up to a limit.
 */
public final class PauseDetector {
    private static final long NO_TICK_SCHEDULED = Long.MAX_VALUE / 4;

    private final Timeouts timeouts;
    private long tickDueAt = NO_TICK_SCHEDULED;
    private long lastPauseAt = Timeouts.NEVER;
    private long degradedUntil = Timeouts.NEVER;

    /** Creates a detector that has seen no pause. */
    public PauseDetector(Timeouts timeouts) {
        this.timeouts = timeouts;
    }

    /**
     * Records that the next tick is requested at {@code timeMillis}, and returns its due time. A tick that is already
     * due is not postponed.
     */
    public long scheduleTick(long timeMillis, long now) {
        tickDueAt = tickDueAt <= now ? tickDueAt : Math.max(timeMillis, now);
        return tickDueAt;
    }

    /** Records a tick, and a pause if the tick is overdue. */
    public void onTick(long now) {
        if (isTickOverdue(now)) {
            lastPauseAt = now;
            degradedUntil = Math.max(
                    degradedUntil, now + Math.min(3 * (now - tickDueAt), 2 * timeouts.endpointTimeoutMillis()));
        }
        tickDueAt = NO_TICK_SCHEDULED;
    }

    /** Returns true if timeouts must be ignored, because of a recent pause or an overdue tick. */
    public boolean isDegraded(long now) {
        return now < degradedUntil || isTickOverdue(now);
    }

    /** Returns true if a pause has been detected after {@code timeMillis}, or a tick is overdue. */
    public boolean hasPausedSince(long timeMillis, long now) {
        return lastPauseAt > timeMillis || isTickOverdue(now);
    }

    /** After a pause, other tasks can run before the tick that records it. */
    private boolean isTickOverdue(long now) {
        return now - tickDueAt > timeouts.pauseThresholdMillis();
    }
}
