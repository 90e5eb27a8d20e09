package io.ringstream.internal.fetch;

import io.ringstream.internal.metadata.Position;

/**
 * A request for one page.
 *
 * @param target the replica and the range to read
 * @param reverse whether to read the newest entry first
 * @param maxEntries the limit of entries
 * @param maxBytes the limit of heap memory; an entry is omitted if the entries before it exceed this
 */
record ReadRequest(ReadTarget target, boolean reverse, int maxEntries, int maxBytes) {
    /** The end of the range at which reading starts. */
    Position getStart() {
        return reverse ? target.upTo() : target.after();
    }

    /** The end of the range at which reading stops. */
    Position getEnd() {
        return reverse ? target.after() : target.upTo();
    }

    String getAddress() {
        return target.node().address();
    }
}
