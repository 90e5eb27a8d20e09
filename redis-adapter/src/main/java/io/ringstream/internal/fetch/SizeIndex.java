package io.ringstream.internal.fetch;

import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.transport.EntryPage;
import io.ringstream.internal.transport.StreamEntry;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Caches the part of one replica's size index that a reader has not yet passed. A point maps an entry's id to the replica's
 * cumulative payload bytes up to that entry, so the difference of two points bounds every read between them.
 */
final class SizeIndex {
    /**
     * The entries between a read's start and a point.
     *
     * @param end the point
     * @param maxBytes an upper bound of their payload bytes
     * @param maxRecordCount an upper bound of their record count
     */
    record Interval(Position end, long maxBytes, long maxRecordCount) {}

    private final boolean reverse;

    /** Sorted in the order of reading. */
    private final NavigableMap<Position, Long> points;

    SizeIndex(boolean reverse) {
        this.reverse = reverse;
        this.points = reverse ? new TreeMap<Position, Long>().descendingMap() : new TreeMap<>();
    }

    /** Replaces all points past {@code start}, so that no point is missing between the old and the new ones. */
    void replacePoints(Position start, Map<Position, Long> newPoints) {
        points.tailMap(start, false).clear();
        points.putAll(newPoints);
    }

    /** Adds a point at the end of {@code page}, if {@code after} is a point. For forward reads only. */
    void addPage(Position after, EntryPage page) {
        Long bytesBefore = points.get(after);
        if (bytesBefore != null && !page.entries().isEmpty() && !points.containsKey(page.getLastId())) {
            long pageBytes = page.entries().stream()
                    .mapToLong(StreamEntry::countPayloadBytes)
                    .sum();
            points.put(page.getLastId(), bytesBefore + pageBytes);
        }
    }

    /** Returns a lower bound of the cumulative bytes at {@code start}. For forward reads only. */
    long findBytesBefore(Position start) {
        Map.Entry<Position, Long> anchor = advanceTo(start);
        return anchor == null ? 0 : anchor.getValue();
    }

    /**
     * Returns the longest interval of at most {@code maxBytes} that a read up to {@code end} needs or, if none is that small,
     * the shortest interval. Returns null if the cached points do not surround {@code start}.
     */
    @Nullable
    Interval findInterval(Position start, Position end, long maxBytes) {
        Map.Entry<Position, Long> anchor = advanceTo(start);
        if (anchor == null) {
            return null;
        }
        Interval longest = null;
        for (Map.Entry<Position, Long> point :
                points.tailMap(anchor.getKey(), false).entrySet()) {
            long intervalBytes = (reverse ? -1 : 1) * (point.getValue() - anchor.getValue());
            var interval = new Interval(
                    point.getKey(),
                    // Every entry has a payload, so cumulative bytes that do not increase are corrupt and give no
                    // bound.
                    intervalBytes > 0 ? intervalBytes : Long.MAX_VALUE,
                    Math.max(
                            1,
                            Math.abs(point.getKey().offset() - anchor.getKey().offset())));
            if (interval.maxBytes() > maxBytes) {
                return longest == null ? interval : longest;
            }
            longest = interval;
            if (isAtOrPast(point.getKey(), end)) {
                break;
            }
        }
        return longest;
    }

    /** Returns the last cached point if it precedes {@code end} and the cache covers less than {@code minCachedBytes}, or null. */
    @Nullable
    Position findPrefetchStart(Position end, long minCachedBytes) {
        Map.Entry<Position, Long> lastPoint = points.lastEntry();
        return lastPoint != null
                        && !isAtOrPast(lastPoint.getKey(), end)
                        && Math.abs(lastPoint.getValue() - points.firstEntry().getValue()) < minCachedBytes
                ? lastPoint.getKey()
                : null;
    }

    private boolean isAtOrPast(Position position, Position end) {
        return reverse ? !position.isAfter(end) : !end.isAfter(position);
    }

    /** Returns the last point that is not past {@code start} in the order of reading, and discards the points before it. */
    private Map.@Nullable Entry<Position, Long> advanceTo(Position start) {
        Map.Entry<Position, Long> anchor = points.floorEntry(start);
        if (reverse) {
            // A reverse read starts at an exact offset, but with the time of the entry after it.
            Map.Entry<Position, Long> nextPoint = points.higherEntry(start);
            anchor = nextPoint != null && nextPoint.getKey().offset() == start.offset() ? nextPoint : anchor;
        }
        if (anchor != null) {
            points.headMap(anchor.getKey(), false).clear();
        }
        return anchor;
    }
}
