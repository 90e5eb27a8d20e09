package io.ringstream.internal.lease;

import io.ringstream.internal.rpc.LeaseRpc;

/** The intervals that the classes of the lease protocol share. */
public final class LeaseTiming {
    /** How long a lease lasts after its last renewal. */
    public static final long DURATION_MILLIS = LeaseRpc.LEASE_DURATION_MILLIS;

    /** The interval of {@link PartitionLease#onTick}. All leases get the same tick numbers, so their requests share calls. */
    public static final long TICK_MILLIS = 50;

    /** The interval between the renewals of a session. */
    public static final long RENEWAL_INTERVAL_MILLIS = DURATION_MILLIS / 5;

    /** The interval at which both subscriptions poll the head while a partition moves from one to the other. */
    static final long REBALANCE_POLL_INTERVAL_MILLIS = 100;

    /** How long that polling lasts after a reassignment. It outlasts the lease of an owner that has crashed. */
    static final long REBALANCE_POLL_DURATION_MILLIS = 2 * DURATION_MILLIS;

    private LeaseTiming() {}

    /** Returns whether a task with this interval runs on this tick. */
    public static boolean isDue(long tick, long intervalMillis) {
        return tick % (intervalMillis / TICK_MILLIS) == 0;
    }
}
