package io.ringstream;

import static java.util.stream.Collectors.joining;

import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The position of a paged read: the id of the last record read from each partition of one stream. Pass it to
 * {@link Range#after(PageCursor)} to read the next page. A single id is not sufficient on a stream that is being
 * written, because a new record in one partition can sort before the last record read from another.
 *
 * <p>Instances are immutable.
 */
public final class PageCursor {
    /** The position before the first record of every partition. */
    public static final PageCursor START = new PageCursor(Stream.empty());

    private static final Comparator<RecordId> PARTITION_ORDER =
            Comparator.comparingLong(RecordId::millis).thenComparingLong(RecordId::offset);

    private final Map<Integer, RecordId> lastIds = new TreeMap<>();

    private PageCursor(Stream<RecordId> ids) {
        ids.forEach(id -> lastIds.merge(id.partition(), id, BinaryOperator.maxBy(PARTITION_ORDER)));
    }

    /**
     * Parses the result of {@link #toString()}.
     *
     * @param text record ids separated by commas
     * @return the cursor, which is {@link #START} if {@code text} is blank
     * @throws IllegalArgumentException if an element of {@code text} is not a record id
     */
    public static PageCursor parse(String text) {
        return text.isBlank()
                ? START
                : new PageCursor(Stream.of(text.split(",", -1)).map(RecordId::parse));
    }

    /**
     * Computes the cursor for the next page.
     *
     * @param page the first records of a forward read that started at this cursor
     * @return the position after those records
     */
    public PageCursor advancePast(Collection<? extends StreamRecord> page) {
        return advancePastIds(page.stream().map(StreamRecord::id).toList());
    }

    /**
     * Computes the cursor for the next page from record ids.
     *
     * @param ids the ids of the first records of a forward read that started at this cursor
     * @return the position after those records
     */
    public PageCursor advancePastIds(Collection<RecordId> ids) {
        return new PageCursor(Stream.concat(lastIds.values().stream(), ids.stream()));
    }

    /**
     * Returns the id of the last record read from each partition.
     *
     * @return the ids in partition order, without the partitions from which no record has been read
     */
    public List<RecordId> lastIds() {
        return List.copyOf(lastIds.values());
    }

    boolean isBefore(RecordId id) {
        RecordId lastId = lastIds.get(id.partition());
        return lastId == null || PARTITION_ORDER.compare(lastId, id) < 0;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof PageCursor cursor && lastIds.equals(cursor.lastIds);
    }

    @Override
    public int hashCode() {
        return lastIds.hashCode();
    }

    /** {@return the {@link #lastIds()} separated by commas, which {@link #parse} accepts} */
    @Override
    public String toString() {
        return lastIds.values().stream().map(RecordId::toString).collect(joining(","));
    }
}
