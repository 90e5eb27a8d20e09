package io.ringstream.internal.lease;

/**
 * How long a partition stays released after an internal failure. The delay grows while failures repeat, so that another
 * subscription gets the partition.
 */
final class FailureBackoff {
    private static final long INITIAL_DELAY_MILLIS = 1000;
    private static final long MAX_DELAY_MILLIS = 30_000;

    private long delayMillis;
    private long endMillis = Long.MIN_VALUE / 2;

    void recordFailure(long nowMillis) {
        if (!isActive(nowMillis)) {
            boolean repeated = nowMillis - endMillis < MAX_DELAY_MILLIS;
            delayMillis = repeated ? Math.min(2 * delayMillis, MAX_DELAY_MILLIS) : INITIAL_DELAY_MILLIS;
            endMillis = nowMillis + delayMillis;
        }
    }

    boolean isActive(long nowMillis) {
        return nowMillis < endMillis;
    }
}
