package io.ringstream.internal.consume;

import io.ringstream.internal.lease.PartitionWorker.StopReason;

/**
 * How long a partition that has to stop waits for its active records. Those that are unfinished by then stay uncommitted.
 *
 * @param pull the subscription has a poller and no handler
 * @param closeTimeoutMillis the subscription's close timeout
 */
record DrainTimeouts(boolean pull, long closeTimeoutMillis) {
    static final long UNLIMITED = Long.MAX_VALUE;

    /** Only a handler is waited for without a limit, because a poller may never acknowledge a record. */
    long getTimeoutMillis(StopReason reason) {
        return switch (reason) {
            case REBALANCE, GROUP_RESET -> pull ? closeTimeoutMillis : UNLIMITED;
            case CLOSE, INTERNAL_FAILURE -> pull ? 0 : closeTimeoutMillis;
            case LEASE_LOST -> pull ? 0 : UNLIMITED;
        };
    }
}
