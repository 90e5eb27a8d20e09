package io.ringstream.internal.fetch;

import io.ringstream.internal.metadata.CommittedPosition;
import io.ringstream.internal.metadata.Partition;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.SealedSegment;
import java.util.ArrayList;
import java.util.List;

/**
 * The offset ranges of one partition that have records, oldest first. Data loss leaves offsets without records, at the start
 * or in the middle, so the difference of two offsets is not a record count.
 */
public final class StoredRanges {
    /** The records in {@code (after, upTo]}. {@code after.millis} is a lower bound of their times. */
    private record OffsetRange(Position after, Position upTo) {
        long countRecords() {
            return upTo.offset() - after.offset();
        }

        long computeLag(CommittedPosition committed) {
            // Offsets are reused after data loss: a later record can have a lower offset than highestDispatched.
            boolean offsetsReused = upTo.isAfter(committed.highestDispatched())
                    && upTo.offset() <= committed.highestDispatched().offset();
            return offsetsReused ? countRecords() : Math.min(countRecords(), committed.computeLag(after, upTo));
        }
    }

    private final Position logStart;
    private final List<OffsetRange> ranges = new ArrayList<>();

    /** {@code end} is the last record of the active segment, or the segment's base if it is empty. */
    StoredRanges(Partition partition, Position end) {
        this.logStart = partition.logStart();
        long previousMillis = logStart.millis();
        for (SealedSegment segment : partition.sealedSegments()) {
            if (!segment.replicas().isEmpty()) {
                addRange(new Position(previousMillis, segment.baseOffset()), segment.end());
            }
            previousMillis = segment.end().millis();
        }
        addRange(partition.activeSegment().base(), end);
    }

    /** {@return the number of stored records} */
    public long countRecords() {
        return ranges.stream().mapToLong(OffsetRange::countRecords).sum();
    }

    /**
     * Computes a group's lag.
     *
     * @param committed a group's committed position
     * @return the number of stored records that the group has not finished
     */
    public long computeLag(CommittedPosition committed) {
        return ranges.stream().mapToLong(range -> range.computeLag(committed)).sum();
    }

    /**
     * Converts a limit of records to an offset.
     *
     * @param retainedCount the number of records that must remain
     * @return the highest offset that can be trimmed
     */
    public long findTrimOffset(long retainedCount) {
        long remainingCount = retainedCount;
        for (OffsetRange range : ranges.reversed()) {
            if (remainingCount < range.countRecords()) {
                return range.upTo().offset() - remainingCount;
            }
            remainingCount -= range.countRecords();
        }
        return logStart.offset();
    }

    private void addRange(Position base, Position end) {
        Position after = logStart.offset() > base.offset() ? logStart : base;
        if (end.offset() > after.offset()) {
            ranges.add(new OffsetRange(after, end));
        }
    }
}
