package io.ringstream.internal.lease;

/**
 * Decides when a subscription tries to acquire a lease that it does not own. It affects only how soon a partition moves: the
 * partition's head decides who owns it.
 */
final class TakeoverPolicy {
    /** A lease that stays released or expired for this long can be acquired by any subscription, in case gossip is wrong. */
    static final long UNASSIGNED_TAKEOVER_DELAY_MILLIS = 1500;

    /** After an outage, the owner may wait for a connection's timeout of 2 s before it reconnects. The tick allows for timer drift. */
    private static final long OUTAGE_RECOVERY_MILLIS = 2000 + LeaseTiming.TICK_MILLIS;

    /**
     * How long a new subscription assumes a recent outage. A denied request reaches only the head, so the subscription
     * needs this time and the notice period to detect a follower that is down.
     */
    private static final long OUTAGE_DETECTION_MILLIS = 1500;

    /** What a subscription does about one lease on one tick. */
    enum Decision {
        WAIT,
        /** Sends a request. */
        ACQUIRE,
        /** Sends a request if the {@link ExpiredLeaseScanner} selects the lease. */
        SCAN
    }

    private TakeoverPolicy() {}

    /**
     * Decides for one lease.
     *
     * @param tick the client's tick number
     * @param assigned the partition is assigned to this subscription
     * @param millisSinceChange since the subscription joined the group, the assignment changed or its last ownership ended
     * @param millisSinceJoin since the subscription joined the group
     */
    static Decision decide(long tick, boolean assigned, long millisSinceChange, long millisSinceJoin) {
        if (assigned) {
            long intervalMillis = millisSinceChange < LeaseTiming.REBALANCE_POLL_DURATION_MILLIS
                    ? LeaseTiming.REBALANCE_POLL_INTERVAL_MILLIS
                    : LeaseTiming.RENEWAL_INTERVAL_MILLIS;
            return LeaseTiming.isDue(tick, intervalMillis) ? Decision.ACQUIRE : Decision.WAIT;
        }
        // A lease that has never been owned has no expiry from which the head could count the takeover delay.
        boolean delayElapsed = millisSinceJoin >= UNASSIGNED_TAKEOVER_DELAY_MILLIS;
        return delayElapsed && LeaseTiming.isDue(tick, ExpiredLeaseScanner.SCAN_INTERVAL_MILLIS)
                ? Decision.SCAN
                : Decision.WAIT;
    }

    /**
     * Returns whether a request starts a new notice period for an owner whose renewal is overdue.
     *
     * @param millisSinceJoin since the subscription joined the group
     * @param millisSinceOutage since it last found the chain unavailable
     */
    static boolean restartsNoticePeriod(long millisSinceJoin, long millisSinceOutage) {
        return millisSinceJoin < OUTAGE_DETECTION_MILLIS || millisSinceOutage < OUTAGE_RECOVERY_MILLIS;
    }

    /** Returns how long the lease must have been released or expired for this subscription to acquire it. */
    static long getTakeoverDelayMillis(boolean assigned) {
        return assigned ? 0 : UNASSIGNED_TAKEOVER_DELAY_MILLIS;
    }
}
