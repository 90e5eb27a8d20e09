package io.ringstream.internal.produce;

/**
 * The back-off of one batch whose follower lacks its predecessors. Those are other producers' batches, and are usually in
 * flight, so the batch retries with back-off. It copies them from the head only once the follower has stopped advancing.
 */
final class FollowerGapBackoff {
    static final long STALL_TIMEOUT_MILLIS = 60;
    private static final long MAX_DELAY_MILLIS = 8;

    private long followerOffset = -1;

    /** The sum of the delays since the follower last advanced. */
    private long stalledMillis;

    private long delayMillis;

    /** Records that the follower ends at {@code offset}, before the batch. */
    void recordGap(long offset) {
        // Copying also advances the follower, which is no reason to wait again.
        if (offset > followerOffset && !isStalled()) {
            stalledMillis = 0;
            delayMillis = 0;
        } else {
            stalledMillis += delayMillis;
            delayMillis = Math.min(stalledMillis + 1, MAX_DELAY_MILLIS);
        }
        followerOffset = offset;
    }

    boolean isStalled() {
        return stalledMillis >= STALL_TIMEOUT_MILLIS;
    }

    /** The delay before the next attempt. It is 0 while the follower advances, since the round trip is then a sufficient delay. */
    long getDelayMillis() {
        return delayMillis;
    }
}
