package io.ringstream.internal.fetch;

import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;

/**
 * The entries of one partition in {@code (after, upTo]}. Both bounds are entry boundaries.
 *
 * @param partition the partition
 * @param after the exclusive start
 * @param upTo the inclusive end
 */
public record PartitionRange(PartitionId partition, Position after, Position upTo) {
    /** {@return the number of offsets in the range, including any whose records were trimmed or lost} */
    public long countRecords() {
        return Math.max(0, upTo.offset() - after.offset());
    }

    /** {@return whether the range contains no offset} */
    public boolean isEmpty() {
        return countRecords() == 0;
    }

    PartitionRange startingAfter(Position position) {
        return new PartitionRange(partition, after.max(position), upTo);
    }

    PartitionRange endingAt(Position position) {
        return new PartitionRange(partition, after, upTo.min(position));
    }
}
