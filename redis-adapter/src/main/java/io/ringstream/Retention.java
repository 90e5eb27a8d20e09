package io.ringstream;

import java.time.Duration;

/**
 * The retention policy of a stream. A record is deleted when any one rule permits it, but by default not before every
 * consumer group has processed it. Each limit applies to the whole stream, and zero means no limit.
 *
 * @param maxAge the age after which a record is deleted
 * @param maxRecords the number of records above which the oldest are deleted
 * @param maxBytes the size, counted for one replica, above which the oldest records are deleted
 * @param untilHandled whether a record is deleted as soon as every group has processed it; this rule deletes nothing
 *     while the stream has no group
 * @param dropsUnhandled whether the limits also delete records that a group has not processed, which that group's
 *     {@link PartitionListener#missed} then reports
 * @see RecordStream#retain
 */
public record Retention(Duration maxAge, long maxRecords, long maxBytes, boolean untilHandled, boolean dropsUnhandled) {
    /**
     * Creates a policy. Most callers start from {@link #keepAll()} instead.
     *
     * @param maxAge the age limit, which is truncated to milliseconds, or zero
     * @param maxRecords the limit on the number of records, or 0
     * @param maxBytes the size limit, or 0
     * @param untilHandled whether a record is deleted as soon as every group has processed it
     * @param dropsUnhandled whether the limits also delete records that a group has not processed
     * @throws IllegalArgumentException if a limit is negative, or {@code maxAge} is positive but less than 1 ms
     */
    public Retention {
        if (maxAge.isNegative() || maxRecords < 0 || maxBytes < 0) {
            throw new IllegalArgumentException("a retention limit cannot be negative");
        }
        if (!maxAge.isZero() && maxAge.toMillis() == 0) {
            throw new IllegalArgumentException("a maximum age is at least one millisecond");
        }
        maxAge = Duration.ofMillis(maxAge.toMillis());
    }

    /** {@return the default policy, which deletes nothing} */
    public static Retention keepAll() {
        return new Retention(Duration.ZERO, 0, 0, false, false);
    }

    /**
     * Sets the age limit.
     *
     * @param maxAge the age after which a record is deleted, or zero for no limit
     * @return a copy of this policy with that limit
     * @throws IllegalArgumentException if {@code maxAge} is neither zero nor at least 1 ms
     */
    public Retention withMaxAge(Duration maxAge) {
        return new Retention(maxAge, maxRecords, maxBytes, untilHandled, dropsUnhandled);
    }

    /**
     * Sets the limit on the number of records. A stream can exceed it by one batch per partition.
     *
     * @param maxRecords the number of records above which the oldest are deleted, or 0 for no limit
     * @return a copy of this policy with that limit
     * @throws IllegalArgumentException if {@code maxRecords} is negative
     */
    public Retention withMaxRecords(long maxRecords) {
        return new Retention(maxAge, maxRecords, maxBytes, untilHandled, dropsUnhandled);
    }

    /**
     * Sets the size limit. A stream can exceed it by one batch per partition.
     *
     * @param maxBytes the size, counted for one replica, above which the oldest records are deleted, or 0 for no limit
     * @return a copy of this policy with that limit
     * @throws IllegalArgumentException if {@code maxBytes} is negative
     */
    public Retention withMaxBytes(long maxBytes) {
        return new Retention(maxAge, maxRecords, maxBytes, untilHandled, dropsUnhandled);
    }

    /**
     * Sets whether a record is deleted as soon as every group has processed it. The default is false.
     *
     * @param untilHandled true to delete processed records; this rule deletes nothing while the stream has no group
     * @return a copy of this policy with that setting
     */
    public Retention withUntilHandled(boolean untilHandled) {
        return new Retention(maxAge, maxRecords, maxBytes, untilHandled, dropsUnhandled);
    }

    /**
     * Sets whether the limits also delete records that a group has not processed. The default is false.
     *
     * @param dropsUnhandled true to enforce the limits regardless of lag
     * @return a copy of this policy with that setting
     */
    public Retention withDropsUnhandled(boolean dropsUnhandled) {
        return new Retention(maxAge, maxRecords, maxBytes, untilHandled, dropsUnhandled);
    }

    /** {@return whether this policy has no rule that deletes records} */
    public boolean keepsAll() {
        return maxAge.isZero() && maxRecords == 0 && maxBytes == 0 && !untilHandled;
    }
}
