package io.ringstream;

import java.time.Instant;

/**
 * The position at which a new consumer group, a reset group or a tail starts to read.
 *
 * @see Group#startAt
 * @see Group#reset
 * @see RecordStream#tail(Start)
 */
public sealed interface Start {
    /** The oldest stored record. */
    Start BEGINNING = new At(Instant.EPOCH);

    /** The next record to be published. */
    Start END = new End();

    /**
     * Selects a position by time. If {@code time} is up to 5 s ahead of the nodes' clocks, the operation that uses the
     * position waits until then. If it is further ahead, that operation fails with
     * {@link RingstreamException.Reason#CONFLICT}.
     *
     * @param time a time by the nodes' clocks
     * @return the position of the first record that was stored at or after {@code time}
     */
    static Start at(Instant time) {
        return new At(time);
    }

    /**
     * Selects a position by record id.
     *
     * @param id the id of the first record to read from its partition
     * @return the position of that record in its own partition, and of its time in all other partitions
     */
    static Start at(RecordId id) {
        return new AtRecord(id);
    }

    /**
     * The result of {@link #at(Instant)}.
     *
     * @param time the earliest time to include
     */
    record At(Instant time) implements Start {}

    /**
     * The result of {@link #at(RecordId)}.
     *
     * @param id the id of the first record to read from its partition
     */
    record AtRecord(RecordId id) implements Start {}

    /** The type of {@link #END}. */
    record End() implements Start {}
}
