package io.ringstream.internal.fetch;

import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.transport.StreamEntry;
import java.util.List;

/** Receives one partition's entries from a {@link PartitionFetcher}. Every method is called on the event loop. */
public interface FetchSink {
    /** {@return the position after which the next fetch starts} */
    Position getFetchPosition();

    /** {@return the position after which no record is fetched, or {@link Position#END} if there is no limit} */
    Position getReadLimit();

    /** {@return the preferred size of one read, in bytes of heap memory} */
    int getMaxReadBytes();

    /**
     * Tests whether the sink accepts more entries. After it has returned false, the sink's owner must call
     * {@link PartitionFetcher#onSinkChange} when capacity is available again.
     *
     * @return false to pause the fetcher
     */
    boolean hasCapacity();

    /**
     * Adds the entries of the range {@code (after, upTo]}, and advances the fetch position to {@code upTo}.
     *
     * @param after the fetch position at which the read started
     * @param entries the entries, oldest first; empty if the range has no stored record
     * @param upTo the new fetch position
     * @param caughtUp whether {@code upTo} was the partition's end at the time of the read
     * @return false if the entries were discarded, for example because {@code after} is no longer the fetch position
     */
    boolean addEntries(Position after, List<StreamEntry> entries, Position upTo, boolean caughtUp);

    /**
     * {@return false while another consumer may have advanced past the fetch position} No gap is reported then, because
     * that consumer may have handled the missing records.
     */
    default boolean isPositionCurrent() {
        return true;
    }

    /**
     * Reports records that were trimmed or lost before they were fetched.
     *
     * @param firstOffset the first missing offset
     * @param lastOffset the last missing offset
     */
    void onGap(long firstOffset, long lastOffset);
}
