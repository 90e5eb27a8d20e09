package io.ringstream.internal.fetch;

import io.ringstream.internal.fetch.SizeIndex.Interval;
import io.ringstream.internal.rpc.FetchRpc;
import io.ringstream.internal.transport.EntryPage;

/**
 * Estimates the size of one replica's next entries from those that were read last, and derives each read's byte bound and
 * {@code COUNT}. Every reader uses it through {@link ReadPlanner}. An estimate affects only efficiency: the hard bound of a
 * reply comes from the {@link SizeIndex}.
 */
final class FetchSizeEstimator {
    /** Twice the distance of the size index's points, so that an interval of small entries is never too large. */
    private static final int MIN_BOUND_BYTES = 128 << 10;

    /** From this size on, a round trip for each entry costs less than copying the entry through Lua. */
    static final int LARGE_ENTRY_BYTES = 16 << 10;

    /** The expected heap size of the next entries; 0 before the first page. */
    private long expectedEntryBytes;

    /** The replica's cumulative bytes per stored entry, which is too high after a trim. */
    private long averageEntryBytes;

    /** The heap size of the last page that had entries; 0 before the first, and after it has expired. */
    private long lastPageBytes;

    private boolean hasPageSinceExpiryCheck;

    void recordPage(EntryPage page) {
        if (!page.entries().isEmpty()) {
            hasPageSinceExpiryCheck = true;
            lastPageBytes = page.estimateHeapBytes();
            expectedEntryBytes = lastPageBytes / page.entries().size();
        }
    }

    /** Call after {@link #recordPage} for the same reply: the excluded entry is the next one. */
    void recordResult(FetchRpc.Result result) {
        averageEntryBytes = result.replicaBytes() / Math.max(1, result.replicaEntryCount());
        if (result.excludedBytes() >= LARGE_ENTRY_BYTES) {
            expectedEntryBytes = result.excludedBytes();
        }
    }

    /** Resets {@code lastPageBytes} if no page has arrived since the previous call. */
    void expireLastPage() {
        if (!hasPageSinceExpiryCheck) {
            lastPageBytes = 0;
        }
        hasPageSinceExpiryCheck = false;
    }

    long getLastPageBytes() {
        return lastPageBytes;
    }

    /** The most payload bytes that the reply to {@code request} may have, if the node allows {@code limitBytes}. */
    int computeBoundBytes(ReadRequest request, int limitBytes) {
        long usefulBytes = expectedEntryBytes == 0 ? Long.MAX_VALUE : 2 * expectedEntryBytes * request.maxEntries();
        return (int) Math.min(limitBytes, Math.max(MIN_BOUND_BYTES, Math.min(request.maxBytes(), usefulBytes)));
    }

    /** The {@code COUNT} of an XRANGE over {@code interval}. Entries beyond {@code maxBytes} would be sent and then discarded. */
    int computeEntryCount(ReadRequest request, Interval interval) {
        long entryBytes = expectedEntryBytes == 0 && interval.maxBytes() > request.maxBytes()
                ? averageEntryBytes
                : expectedEntryBytes;
        return Math.clamp(request.maxBytes() / Math.max(1, entryBytes) + 1, 1, request.maxEntries());
    }

    /** The expected size of the first entry of {@code interval}. */
    int estimateEntryBytes(Interval interval) {
        long entryBytes = expectedEntryBytes > 0 ? expectedEntryBytes : interval.maxBytes() / interval.maxRecordCount();
        return (int) Math.min(entryBytes, Integer.MAX_VALUE);
    }
}
