package io.ringstream.membership.internal.timing;

import java.util.function.IntSupplier;

/**
 * Lengthens timeouts and intervals while other members are alive but slow, like Lifeguard's local health multiplier
 * (memberlist's awareness). Otherwise false suspicions add load, which causes more false suspicions.
 *
 * <p>Each sign of overload raises the level by one, up to {@code MAX_LEVEL}, and the level decays linearly to zero at
 * {@code zeroLevelAt}. The effect grows with {@code memberCount}, because each suspicion is sent to every member.
 */
public final class TimeoutMultiplier {
    private static final int MAX_LEVEL = 10;

    private final Timeouts timeouts;
    private final IntSupplier memberCount;
    private long zeroLevelAt = Timeouts.NEVER;

    /** Creates a multiplier at level zero. */
    public TimeoutMultiplier(Timeouts timeouts, IntSupplier memberCount) {
        this.timeouts = timeouts;
        this.memberCount = memberCount;
    }

    /** Records an ack that arrived after its ping had timed out. */
    public void recordLateAck(long now) {
        long stepMillis = timeouts.multiplierDecayMillis();
        zeroLevelAt = Math.min(Math.max(zeroLevelAt, now) + stepMillis, now + MAX_LEVEL * stepMillis);
    }

    /** Records a join or a refutation. It raises the level only in a cluster large enough to have a suspicion delay. */
    public void recordChurn(long now) {
        if (computeSuspicionDelayMillis() > 0) {
            recordLateAck(now);
        }
    }

    /** Returns the time to add to the timeouts of an unresponsive member. */
    public long computeExtraTimeoutMillis(long now) {
        return multiplyByLevel(timeouts.timeoutIncrementMillis(memberCount.getAsInt()), now);
    }

    /** Returns the time to add to the intervals between pings, gossip rounds and syncs. */
    public long computeExtraIntervalMillis(long now) {
        return multiplyByLevel(computeSuspicionDelayMillis(), now) / MAX_LEVEL;
    }

    private long multiplyByLevel(long millis, long now) {
        return Math.max(0, zeroLevelAt - now) * millis / timeouts.multiplierDecayMillis();
    }

    private long computeSuspicionDelayMillis() {
        return timeouts.suspicionDelayMillis(memberCount.getAsInt());
    }
}
