package io.ringstream.internal.transfer;

import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.transport.EntryPage;
import io.ringstream.internal.transport.StreamEntry;
import io.ringstream.internal.transport.lettuce.ExternalStreamClient;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;

/** Reads an external stream in pages of a few megabytes at most. A page takes as many requests as it needs. */
final class SourcePageReader {
    /** A run stores one page at a time, so an interrupted run has gaps only within this many entries of its newest. */
    private static final int MAX_PAGE_ENTRIES = 2048;

    /** A page with at least this many bytes is complete. */
    private static final int TARGET_PAGE_BYTES = 2 << 20;

    private static final int GROWTH_FACTOR = 8;

    private final ExternalStreamClient sourceClient;
    private int entriesPerPage = 4;

    SourcePageReader(ExternalStreamClient sourceClient) {
        this.sourceClient = sourceClient;
    }

    /** The first entries in {@code (after, upTo]}, oldest first. */
    List<StreamEntry> readForward(Position after, Position upTo) {
        return readPage(after, (position, maxEntries) -> sourceClient.readRange(position, upTo, maxEntries));
    }

    /** The last entries before the id {@code before}, newest first. */
    List<StreamEntry> readBackward(Position before) {
        return readPage(before, sourceClient::readReverseRange);
    }

    /** The id at least {@link #MAX_PAGE_ENTRIES} entries before {@code entryId}, or {@link Position#START} if there are fewer. */
    Position findIdOnePageBefore(Position entryId) {
        Position position = entryId;
        int skippedCount = 0;
        while (skippedCount < MAX_PAGE_ENTRIES) {
            List<StreamEntry> entries = readBackward(position);
            if (entries.isEmpty()) {
                return Position.START;
            }
            skippedCount += entries.size();
            position = entries.getLast().id();
        }
        return position;
    }

    private List<StreamEntry> readPage(Position start, BiFunction<Position, Integer, EntryPage> request) {
        List<StreamEntry> entries = new ArrayList<>();
        long bytes = 0;
        while (entries.size() < entriesPerPage && bytes < TARGET_PAGE_BYTES) {
            EntryPage reply =
                    request.apply(entries.isEmpty() ? start : entries.getLast().id(), entriesPerPage - entries.size());
            if (reply.entries().isEmpty()) {
                break;
            }
            entries.addAll(reply.entries());
            bytes += reply.estimateHeapBytes();
        }
        entriesPerPage = Math.min(GROWTH_FACTOR * entriesPerPage, MAX_PAGE_ENTRIES);
        return entries;
    }
}
