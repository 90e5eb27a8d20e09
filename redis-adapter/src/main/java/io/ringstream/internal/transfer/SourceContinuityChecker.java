package io.ringstream.internal.transfer;

import io.ringstream.RedisStream;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.transport.StreamEntry;
import io.ringstream.internal.transport.lettuce.ExternalStreamClient;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Verifies that the source continues what earlier runs imported, so that a run skips only entries that are in the target. */
final class SourceContinuityChecker {
    private final RedisStream source;
    private final ExternalStreamClient sourceClient;
    private final SourcePageReader pageReader;
    private final TargetSnapshot snapshot;
    private final ImportCheckpoints checkpoints;

    SourceContinuityChecker(
            RedisStream source,
            ExternalStreamClient sourceClient,
            SourcePageReader pageReader,
            TargetSnapshot snapshot,
            ImportCheckpoints checkpoints) {
        this.source = source;
        this.sourceClient = sourceClient;
        this.pageReader = pageReader;
        this.snapshot = snapshot;
        this.checkpoints = checkpoints;
    }

    /**
     * Returns the source id after which this run reads.
     *
     * @param newestId the id of the source's newest entry; {@link Position#START} if it is empty
     */
    Position findResumePosition(Position newestId) {
        Position highestId = checkpoints.getHighestId();
        if (highestId.equals(Position.START)) {
            return Position.START;
        }
        if (!checkpoints.hasSameKeyField()) {
            throw createMismatchException("its records have another key field");
        }
        // If the source's last id was lowered, the entries added since then are the newest covered ones.
        StreamEntry newestCovered = findNewestCoveredEntry();
        if (newestCovered != null) {
            requireImported(newestCovered);
        }
        if (highestId.isAfter(newestId)) {
            Position lastId = sourceClient.fetchCounters().lastId();
            if (highestId.isAfter(lastId)) {
                throw createMismatchException(
                        "entry " + highestId + " was imported, but the source's last id is " + lastId);
            }
        }
        if (newestCovered == null) {
            requireOnlyImportedRemoved(highestId, 0);
            return Position.START;
        }
        for (StreamEntry oldest :
                sourceClient.readRange(Position.START, highestId, 1).entries()) {
            if (isCovered(oldest)) {
                requireImported(oldest);
            }
        }
        return pageReader.findIdOnePageBefore(newestCovered.id());
    }

    /**
     * Fails if a trim may have removed entries after {@code readId} before they were read. Call it after reading them.
     *
     * @param addedCount the number of records that this run has added
     */
    void requireNotTrimmedAfter(Position readId, long addedCount) {
        Position copiedId = readId.max(checkpoints.getHighestId());
        // A trim removes the oldest entries first.
        if (copiedId.isAfter(Position.START)
                && sourceClient.readRange(Position.START, copiedId, 1).entries().isEmpty()) {
            requireOnlyImportedRemoved(copiedId, addedCount);
        }
    }

    /** For a source that has none of the imported entries left: only its counters can prove that it removed no others. */
    private void requireOnlyImportedRemoved(Position copiedId, long addedCount) {
        ExternalStreamClient.Counters counters = sourceClient.fetchCounters();
        Long removedCount = counters.removedCount();
        boolean removedOnlyImported = removedCount != null
                && !checkpoints.hasPublishedRecords()
                && removedCount == snapshot.countRecords() + addedCount;
        if (!removedOnlyImported && !counters.lastId().equals(copiedId)) {
            throw new RingstreamException(
                    Reason.CONFLICT,
                    source + " was trimmed ahead of the import: it has removed every entry up to " + copiedId
                            + ", the last one copied, and may have removed later ones that were never copied; stop its"
                            + " trimming and deleting, and import into a new stream");
        }
    }

    private @Nullable StreamEntry findNewestCoveredEntry() {
        Position highestId = checkpoints.getHighestId();
        List<StreamEntry> entries = pageReader.readBackward(new Position(highestId.millis(), highestId.offset() + 1));
        while (!entries.isEmpty()) {
            for (StreamEntry entry : entries) {
                if (isCovered(entry)) {
                    return entry;
                }
            }
            entries = pageReader.readBackward(entries.getLast().id());
        }
        return null;
    }

    private boolean isCovered(StreamEntry entry) {
        return checkpoints.covers(computePartitionIndex(entry), entry.id());
    }

    private void requireImported(StreamEntry entry) {
        if (!snapshot.containsEntry(computePartitionIndex(entry), entry)) {
            throw createMismatchException("the import has passed id " + entry.id() + " without copying that entry");
        }
    }

    private int computePartitionIndex(StreamEntry entry) {
        return snapshot.computePartitionIndex(
                EntryConverter.toRecordFields(entry).getOrDefault(source.keyField(), EntryConverter.EMPTY_KEY));
    }

    private RingstreamException createMismatchException(String detail) {
        return new RingstreamException(
                Reason.CONFLICT,
                source + " does not continue stream '" + snapshot.getStream().name() + "': " + detail
                        + ". The source's last id was lowered (by XSETID, a restore or a failover), or the stream came"
                        + " from another source or key field; import into a new stream");
    }
}
