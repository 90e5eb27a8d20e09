package io.ringstream;

import java.util.function.Consumer;

/**
 * A range of records that no longer existed when a reader reached them, because retention deleted them or every replica
 * was lost.
 *
 * @param stream the stream's name
 * @param partition the partition's index
 * @param firstOffset the first missing offset
 * @param lastOffset the last missing offset, inclusive
 * @see Range#onGap
 * @see RecordStream#tail(Start, Consumer)
 */
public record Gap(String stream, int partition, long firstOffset, long lastOffset) {
    /** The default gap listener, which fails the read. */
    static final Consumer<Gap> THROWING_LISTENER = gap -> {
        throw new RingstreamException(RingstreamException.Reason.NOT_FOUND, gap.toString());
    };

    /** {@return a sentence that names the stream, the partition and the missing offsets} */
    @Override
    public String toString() {
        return "offsets " + firstOffset + " to " + lastOffset + " of stream '" + stream + "' partition " + partition
                + " were trimmed or lost before they were read";
    }
}
