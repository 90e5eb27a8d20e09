package io.ringstream.internal.rpc;

import org.jspecify.annotations.Nullable;

/** Lower and upper bounds on the offset of a node's wall clock from the event loop's monotonic clock. */
final class ClockOffsetEstimator {
    private static final long MAX_SAMPLE_AGE_MICROS = 200_000;

    /** Two clocks drift apart by at most one part in this many. */
    private static final long DRIFT_DIVISOR = 2000;

    private static final long NEVER = Long.MIN_VALUE / 2;

    private long minOffsetMicros;
    private long lastReplyMicros = NEVER;
    private long maxOffsetMicros;
    private long lastRoundTripMicros = NEVER;

    /** The node's clock read {@code nodeMicros} before the loop's reached {@code receivedMicros}, which gives a lower bound. */
    void recordReply(long nodeMicros, long receivedMicros) {
        // receivedMicros is rounded down by up to one microsecond.
        minOffsetMicros = nodeMicros - receivedMicros - 1;
        lastReplyMicros = receivedMicros;
    }

    /** The node's clock read {@code nodeMicros} between the loop's two times, which gives both bounds. */
    void recordRoundTrip(long sentMicros, long nodeMicros, long receivedMicros) {
        long sampledMaxOffset = nodeMicros - sentMicros;
        long knownMaxOffset = computeMaxOffsetMicros(receivedMicros);
        boolean hasSteppedForward = knownMaxOffset < nodeMicros - receivedMicros;
        maxOffsetMicros = hasSteppedForward || !isFresh(receivedMicros)
                ? sampledMaxOffset
                : Math.min(sampledMaxOffset, knownMaxOffset);
        lastRoundTripMicros = receivedMicros;
        recordReply(nodeMicros, receivedMicros);
    }

    /** Never ahead of the node's clock, so a record with this timestamp is not in the future. Null before the first reply. */
    @Nullable
    Long estimateEarliestMillis(long loopMicros) {
        return lastReplyMicros == NEVER
                ? null
                : (loopMicros + minOffsetMicros - Math.ceilDiv(loopMicros - lastReplyMicros, DRIFT_DIVISOR)) / 1000;
    }

    /** Whether the last round trip is recent enough for {@link #estimateLatestMillis}. */
    boolean isFresh(long loopMicros) {
        return loopMicros - lastRoundTripMicros < MAX_SAMPLE_AGE_MICROS;
    }

    /**
     * Never behind the node's clock, and ahead by at most the shortest recent one-way delay. A request that carries this time
     * therefore seldom arrives before it.
     */
    long estimateLatestMillis(long loopMicros) {
        return (loopMicros + computeMaxOffsetMicros(loopMicros)) / 1000;
    }

    private long computeMaxOffsetMicros(long loopMicros) {
        return maxOffsetMicros + (loopMicros - lastRoundTripMicros) / DRIFT_DIVISOR;
    }
}
