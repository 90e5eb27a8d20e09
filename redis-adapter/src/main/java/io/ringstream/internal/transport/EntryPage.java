package io.ringstream.internal.transport;

import io.ringstream.internal.metadata.Position;
import java.util.List;

/**
 * Consecutive entries of one Redis stream.
 *
 * @param entries the entries, in the order in which they were read
 * @param truncated whether a count or byte limit ended the page, so that more entries may be available
 */
public record EntryPage(List<StreamEntry> entries, boolean truncated) {
    public static final EntryPage EMPTY = new EntryPage(List.of(), false);

    /** {@return the id of the last entry of a page that is not empty} */
    public Position getLastId() {
        return entries.getLast().id();
    }

    /** {@return the approximate heap size of the entries} */
    public long estimateHeapBytes() {
        long bytes = 0;
        for (StreamEntry entry : entries) {
            bytes += entry.estimateHeapBytes();
        }
        return bytes;
    }
}
