package io.ringstream.simulation.runtime;

import io.ringstream.internal.transport.FetchLimiter;
import io.ringstream.internal.transport.StreamEntry;
import java.util.List;

/** Checks the size of replies as the server builds them, before the client discards anything. */
public final class ReplyChecker {
    /** The bound that applies to a read with a smaller {@code maxBytes}. */
    static final int MIN_BOUND_BYTES = 128 << 10;

    /** Nodes close a connection whose reply is larger than this, unless the reply has only one entry. */
    private long replyLimitBytes = Long.MAX_VALUE;

    private final EventScheduler scheduler;

    ReplyChecker(EventScheduler scheduler) {
        this.scheduler = scheduler;
    }

    public void setReplyLimitBytes(long replyLimitBytes) {
        this.replyLimitBytes = replyLimitBytes;
    }

    /** Reports a violation if several entries exceed the bound that follows from {@code maxBytes}. */
    void checkBound(List<StreamEntry> entries, long maxBytes) {
        long boundBytes = Math.clamp(maxBytes, MIN_BOUND_BYTES, FetchLimiter.MAX_REPLY_BYTES);
        if (exceedsBytes(entries, boundBytes)) {
            scheduler.reportViolation("a reply of " + entries.size() + " entries and " + countBytes(entries)
                    + " bytes exceeds its bound of " + boundBytes);
        }
    }

    boolean exceedsReplyLimit(List<StreamEntry> entries) {
        return exceedsBytes(entries, replyLimitBytes);
    }

    private static boolean exceedsBytes(List<StreamEntry> entries, long bytes) {
        return entries.size() > 1 && countBytes(entries) > bytes;
    }

    private static long countBytes(List<StreamEntry> entries) {
        return entries.stream().mapToLong(StreamEntry::countPayloadBytes).sum();
    }
}
