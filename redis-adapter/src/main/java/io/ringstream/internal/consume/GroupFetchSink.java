package io.ringstream.internal.consume;

import io.ringstream.internal.dispatch.PartitionDispatcher;
import io.ringstream.internal.fetch.FetchSink;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.transport.StreamEntry;
import java.util.List;
import java.util.function.IntSupplier;
import java.util.function.Supplier;

/**
 * Connects a partition's fetcher to its dispatcher. On the event loop.
 *
 * @param dispatcher buffers the fetched entries
 * @param readLimit supplies the position after which the group must not read
 * @param maxReadBytes supplies the size of one read, which is also the buffer's low watermark
 * @param gapListener is told of records that were trimmed or lost before the group handled them
 */
record GroupFetchSink(
        PartitionDispatcher dispatcher, Supplier<Position> readLimit, IntSupplier maxReadBytes, GapListener gapListener)
        implements FetchSink {

    /** Receives the inclusive offset range of a gap. */
    @FunctionalInterface
    interface GapListener {
        void onGap(long firstOffset, long lastOffset);
    }

    @Override
    public Position getFetchPosition() {
        return dispatcher.getFetchPosition();
    }

    @Override
    public Position getReadLimit() {
        return readLimit.get();
    }

    @Override
    public int getMaxReadBytes() {
        return maxReadBytes.getAsInt();
    }

    @Override
    public boolean hasCapacity() {
        return dispatcher.requestBufferSpace(getMaxReadBytes());
    }

    @Override
    public boolean addEntries(Position after, List<StreamEntry> entries, Position upTo, boolean caughtUp) {
        return dispatcher.addEntries(after, entries, upTo, caughtUp);
    }

    @Override
    public boolean isPositionCurrent() {
        return dispatcher.isLeaseValid();
    }

    @Override
    public void onGap(long firstOffset, long lastOffset) {
        gapListener.onGap(firstOffset, lastOffset);
    }
}
