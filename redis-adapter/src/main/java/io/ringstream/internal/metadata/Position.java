package io.ringstream.internal.metadata;

import io.ringstream.RecordId;

/**
 * A record's position in a partition. The Redis id of an entry is the position of its last record. Positions are ordered
 * by {@code millis} first: after every replica has lost its newest records, their offsets are reused but their times are not.
 *
 * @param millis the time of the append by the head's clock, in milliseconds since the epoch
 * @param offset the record's sequence number in the partition, from 1
 */
public record Position(long millis, long offset) implements Comparable<Position> {
    /** Precedes every record. */
    public static final Position START = new Position(0, 0);

    /** Follows every record. */
    public static final Position END = new Position(Long.MAX_VALUE, Long.MAX_VALUE);

    /** Returns the position for {@code redisId}, which must have the form {@code <millis>-<offset>}. */
    public static Position parse(String redisId) {
        int dashIndex = redisId.indexOf('-');
        return new Position(
                Long.parseLong(redisId, 0, dashIndex, 10),
                Long.parseLong(redisId, dashIndex + 1, redisId.length(), 10));
    }

    /** Returns whether this position is greater than {@code other}. */
    public boolean isAfter(Position other) {
        return isAfter(other.millis, other.offset);
    }

    /** Returns whether this position is greater than the one with {@code otherMillis} and {@code otherOffset}. */
    public boolean isAfter(long otherMillis, long otherOffset) {
        return millis > otherMillis || (millis == otherMillis && offset > otherOffset);
    }

    /** Returns the greater of this position and {@code other}. */
    public Position max(Position other) {
        return isAfter(other) ? this : other;
    }

    /** Returns the lesser of this position and {@code other}. */
    public Position min(Position other) {
        return isAfter(other) ? other : this;
    }

    /** Returns the public id of the record at this position of the partition {@code partitionIndex}. */
    public RecordId toRecordId(int partitionIndex) {
        return new RecordId(partitionIndex, millis, offset);
    }

    @Override
    public int compareTo(Position other) {
        return millis != other.millis ? Long.compare(millis, other.millis) : Long.compare(offset, other.offset);
    }

    /** Returns the Redis id. */
    @Override
    public String toString() {
        return millis + "-" + offset;
    }
}
