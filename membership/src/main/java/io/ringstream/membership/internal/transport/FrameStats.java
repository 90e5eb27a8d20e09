package io.ringstream.membership.internal.transport;

import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Counts frames, and logs each drop reason at most once a minute. Any thread may read the counts. */
public final class FrameStats {
    /** Why a frame was dropped. */
    public enum DropReason {
        UNAUTHENTIC("authentication failed (different gossip key or cluster name, replay, or modified bytes)"),
        OVERSIZED("its length exceeds the limit"),
        TRUNCATED("the connection closed before it was complete"),
        MALFORMED("it is not a valid message"),
        OVERFLOW("a send queue is full or the connection limit is reached");

        private final String description;

        DropReason(String description) {
            this.description = description;
        }
    }

    private static final Logger LOG = LoggerFactory.getLogger(FrameStats.class);
    private static final long LOG_INTERVAL_NANOS = TimeUnit.MINUTES.toNanos(1);

    private final AtomicLong sentCount = new AtomicLong();
    private final AtomicLong receivedCount = new AtomicLong();
    private final Map<DropReason, Long> droppedCounts = new ConcurrentHashMap<>();
    private final Map<DropReason, Long> lastLoggedNanos = new EnumMap<>(DropReason.class);

    /** Returns the number of frames written to connections. */
    public long getSentCount() {
        return sentCount.get();
    }

    /** Returns the number of valid frames received. */
    public long getReceivedCount() {
        return receivedCount.get();
    }

    /** Returns the number of frames dropped for {@code reason}. */
    public long getDroppedCount(DropReason reason) {
        return droppedCounts.getOrDefault(reason, 0L);
    }

    void recordSent() {
        sentCount.incrementAndGet();
    }

    void recordReceived() {
        receivedCount.incrementAndGet();
    }

    void recordDrop(DropReason reason, @Nullable Object peer) {
        long count = droppedCounts.merge(reason, 1L, Long::sum);
        long nowNanos = System.nanoTime();
        Long lastNanos = lastLoggedNanos.get(reason);
        if (lastNanos == null || nowNanos - lastNanos >= LOG_INTERVAL_NANOS) {
            lastLoggedNanos.put(reason, nowNanos);
            LOG.warn(
                    "Dropped a gossip frame (peer {}): {}. Total for this reason: {}.",
                    peer,
                    reason.description,
                    count);
        }
    }
}
