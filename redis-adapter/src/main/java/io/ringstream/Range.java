package io.ringstream;

import static java.util.Objects.requireNonNull;

import java.time.Instant;
import java.util.Comparator;
import java.util.function.Consumer;

/**
 * Selects the records of a read, for example {@code Range.all().from(noon).reversed()}. Records are ordered by time,
 * then by partition, then by offset, which preserves the order for each key. To read a stream that is being written in
 * pages, use {@link #after(PageCursor)}.
 *
 * @param first the inclusive lower bound, which need not be the id of a record
 * @param last the inclusive upper bound, which need not be the id of a record
 * @param newestFirst whether the records are returned in descending order
 * @param gapListener called for records that were deleted or lost before the read reached them
 * @param cursor an additional, exclusive lower bound for each partition
 * @see RecordStream#range(Range)
 */
public record Range(RecordId first, RecordId last, boolean newestFirst, Consumer<Gap> gapListener, PageCursor cursor) {
    private static final Comparator<RecordId> ID_ORDER = Comparator.comparingLong(RecordId::millis)
            .thenComparingInt(RecordId::partition)
            .thenComparingLong(RecordId::offset);

    /**
     * Creates a range. Most callers start from {@link #all()} instead.
     *
     * @param first the inclusive lower bound
     * @param last the inclusive upper bound
     * @param newestFirst whether the records are returned in descending order
     * @param gapListener called for records that were deleted or lost before the read reached them
     * @param cursor an additional, exclusive lower bound for each partition
     */
    public Range {
        requireNonNull(first, "first");
        requireNonNull(last, "last");
        requireNonNull(gapListener, "gapListener");
        requireNonNull(cursor, "cursor");
    }

    /**
     * Creates a range with the cursor {@link PageCursor#START}.
     *
     * @param first the inclusive lower bound
     * @param last the inclusive upper bound
     * @param newestFirst whether the records are returned in descending order
     * @param gapListener called for records that were deleted or lost before the read reached them
     */
    public Range(RecordId first, RecordId last, boolean newestFirst, Consumer<Gap> gapListener) {
        this(first, last, newestFirst, gapListener, PageCursor.START);
    }

    /** {@return a range of all records that are stored when the read starts, oldest first, which fails at a gap} */
    public static Range all() {
        return new Range(new RecordId(0, 0, 0), createMaxId(Long.MAX_VALUE), false, Gap.THROWING_LISTENER);
    }

    /**
     * Sets the lower bound to a time.
     *
     * @param time the earliest time to include, which is truncated to milliseconds
     * @return a copy of this range with that lower bound
     */
    public Range from(Instant time) {
        return from(new RecordId(0, toClampedMillis(time), 0));
    }

    /**
     * Sets an inclusive lower bound.
     *
     * @param id the lowest id to include
     * @return a copy of this range with that lower bound
     */
    public Range from(RecordId id) {
        return new Range(id, last, newestFirst, gapListener, cursor);
    }

    /**
     * Selects the next page of a paged read. The other bounds still apply.
     *
     * @param cursor the position after the previous page
     * @return a copy of this range that excludes exactly the records up to {@code cursor}
     */
    public Range after(PageCursor cursor) {
        return new Range(first, last, newestFirst, gapListener, cursor);
    }

    /**
     * Sets an exclusive lower bound. Do not use it to page through a stream that is being written, because a new record
     * can sort before {@code id}; use {@link #after(PageCursor)}.
     *
     * @param id the highest id to exclude
     * @return a copy of this range with that lower bound
     */
    public Range after(RecordId id) {
        return from(new RecordId(id.partition(), id.millis(), id.offset() + 1));
    }

    /**
     * Sets the upper bound to a time.
     *
     * @param time the latest time to include; all records of its millisecond are included
     * @return a copy of this range with that upper bound
     */
    public Range to(Instant time) {
        return to(createMaxId(toClampedMillis(time)));
    }

    /**
     * Sets an inclusive upper bound.
     *
     * @param id the highest id to include
     * @return a copy of this range with that upper bound
     */
    public Range to(RecordId id) {
        return new Range(first, id, newestFirst, gapListener, cursor);
    }

    /**
     * Sets an exclusive upper bound.
     *
     * @param id the lowest id to exclude
     * @return a copy of this range with that upper bound
     */
    public Range before(RecordId id) {
        return to(new RecordId(id.partition(), id.millis(), id.offset() - 1));
    }

    /** {@return a copy of this range with the same records in the opposite order} */
    public Range reversed() {
        return new Range(first, last, !newestFirst, gapListener, cursor);
    }

    /**
     * Makes the read continue past records that were deleted or lost. By default it fails there with the reason
     * {@link RingstreamException.Reason#NOT_FOUND}.
     *
     * @param listener called for each gap, on the thread that reads the records
     * @return a copy of this range with that listener
     */
    public Range onGap(Consumer<Gap> listener) {
        return new Range(first, last, newestFirst, listener, cursor);
    }

    /**
     * Tests an id against this range.
     *
     * @param id a record's id
     * @return whether {@code id} is within the bounds and after the cursor
     */
    public boolean contains(RecordId id) {
        return ID_ORDER.compare(first, id) <= 0 && ID_ORDER.compare(id, last) <= 0 && cursor.isBefore(id);
    }

    private static RecordId createMaxId(long millis) {
        return new RecordId(Integer.MAX_VALUE, millis, Long.MAX_VALUE);
    }

    private static long toClampedMillis(Instant time) {
        if (time.isBefore(Instant.EPOCH)) {
            return 0;
        }
        return time.isAfter(Instant.ofEpochMilli(Long.MAX_VALUE)) ? Long.MAX_VALUE : time.toEpochMilli();
    }
}
