package io.ringstream;

import static java.util.Objects.requireNonNull;

import java.util.Locale;

/**
 * The options of a stream, which cannot change after the stream is created.
 *
 * @param partitions the number of partitions, which is also the maximum number of active subscriptions in a group
 * @param copies the replication factor; a cluster with fewer nodes stores one replica on each
 * @param format the layout of the records in Redis
 * @see Ringstream#stream(String, StreamOptions)
 */
public record StreamOptions(int partitions, int copies, Format format) {
    /** The maximum number of partitions of a stream. */
    public static final int MAX_PARTITIONS = 4096;

    /** The maximum replication factor. */
    public static final int MAX_COPIES = 3;

    /** The layout of records in Redis. */
    public enum Format {
        /** One Redis stream entry per batch, which is the faster format. */
        PACKED,
        /** One Redis stream entry per record with the record's fields, which any Redis client can read. */
        PLAIN
    }

    /**
     * Creates options. Most callers start from {@link #defaults()} instead.
     *
     * @param partitions the number of partitions, from 1 to {@value #MAX_PARTITIONS}
     * @param copies the replication factor, from 1 to {@value #MAX_COPIES}
     * @param format the layout of the records in Redis
     * @throws IllegalArgumentException if {@code partitions} or {@code copies} is out of range
     */
    public StreamOptions {
        if (partitions < 1 || partitions > MAX_PARTITIONS) {
            throw new IllegalArgumentException(
                    "partitions must be from 1 to " + MAX_PARTITIONS + ", not " + partitions);
        }
        if (copies < 1 || copies > MAX_COPIES) {
            throw new IllegalArgumentException("copies must be from 1 to " + MAX_COPIES + ", not " + copies);
        }
        requireNonNull(format, "format");
    }

    /** {@return the default options: 64 partitions, a replication factor of 2, and {@link Format#PACKED}} */
    public static StreamOptions defaults() {
        return new StreamOptions(64, 2, Format.PACKED);
    }

    /**
     * Sets the number of partitions. The default is 64.
     *
     * @param partitions from 1 to {@value #MAX_PARTITIONS}
     * @return a copy of these options with that value
     * @throws IllegalArgumentException if {@code partitions} is out of range
     */
    public StreamOptions withPartitions(int partitions) {
        return new StreamOptions(partitions, copies, format);
    }

    /**
     * Sets the replication factor. The default is 2. With 1, the failure of a node can lose acknowledged records.
     *
     * @param copies from 1 to {@value #MAX_COPIES}
     * @return a copy of these options with that value
     * @throws IllegalArgumentException if {@code copies} is out of range
     */
    public StreamOptions withCopies(int copies) {
        return new StreamOptions(partitions, copies, format);
    }

    /**
     * Sets the layout of the records in Redis. The default is {@link Format#PACKED}.
     *
     * @param format the layout
     * @return a copy of these options with that value
     */
    public StreamOptions withFormat(Format format) {
        return new StreamOptions(partitions, copies, format);
    }

    /** {@return the options as text, for example {@code partitions 64, copies 2, format packed}} */
    @Override
    public String toString() {
        return "partitions " + partitions + ", copies " + copies + ", format "
                + format.name().toLowerCase(Locale.ROOT);
    }
}
