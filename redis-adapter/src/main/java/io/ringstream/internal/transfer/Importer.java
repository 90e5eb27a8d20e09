package io.ringstream.internal.transfer;

import io.ringstream.CopyProgress;
import io.ringstream.ImportReport;
import io.ringstream.PublishException;
import io.ringstream.RedisStream;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.lease.ImportLease;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.StreamState;
import io.ringstream.internal.record.ProducerRecord;
import io.ringstream.internal.transfer.OrderedPublisher.PendingRecord;
import io.ringstream.internal.transport.StreamEntry;
import io.ringstream.internal.transport.lettuce.ExternalStreamClient;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** One run of an import: it finds where the last run ended, copies the newer entries, and then imports the groups' positions. */
final class Importer {
    private final RedisStream source;
    private final ExternalStreamClient sourceClient;
    private final ImportTarget target;
    private final int maxRecordBytes;
    private final Consumer<CopyProgress> progressListener;
    private final SourcePageReader pageReader;
    private long addedCount;
    private long missingKeyCount;

    /** Null until the batches that an earlier run left in doubt are resolved. */
    private @Nullable OrderedPublisher publisher;

    Importer(
            RedisStream source,
            ExternalStreamClient sourceClient,
            ImportTarget target,
            int maxRecordBytes,
            Consumer<CopyProgress> progressListener) {
        this.source = source;
        this.sourceClient = sourceClient;
        this.target = target;
        this.maxRecordBytes = maxRecordBytes;
        this.progressListener = progressListener;
        this.pageReader = new SourcePageReader(sourceClient);
    }

    ImportReport importStream(boolean withGroups, UnaryOperator<String> groupNameValidator) {
        requireSourceStream();
        // The groups are read first, so that this run copies every entry that was delivered to them.
        List<SourceGroup> groups = withGroups ? SourceGroup.readAll(sourceClient, groupNameValidator) : List.of();
        List<StreamEntry> newestEntries = pageReader.readBackward(Position.END);
        requireUntrimmedTarget();
        requireKeyField(newestEntries);

        StreamState stream = target.createStreamIfAbsent();
        ImportLease lease = target.createLease(stream);
        try {
            target.acquireLease(lease, stream);
            copyEntries(
                    newestEntries.isEmpty()
                            ? Position.START
                            : newestEntries.getFirst().id(),
                    lease);
            progressListener.accept(new CopyProgress(addedCount, addedCount));
            List<SourceGroup> currentGroups = groups.stream()
                    .map(group -> group.withoutDeletedEntries(sourceClient))
                    .toList();
            return new ImportReport(
                    addedCount,
                    missingKeyCount,
                    /* outrun= */ false,
                    GroupOffsetImporter.importOffsets(currentGroups, target));
        } finally {
            target.closeLease(lease, /* release= */ publisher != null && !publisher.isInDoubt());
        }
    }

    private void copyEntries(Position newestId, ImportLease lease) {
        TargetSnapshot snapshot = target.takeSnapshot();
        publisher = target.createPublisher(snapshot);
        ImportCheckpoints checkpoints = ImportCheckpoints.readFrom(snapshot, source.keyField());
        var checker = new SourceContinuityChecker(source, sourceClient, pageReader, snapshot, checkpoints);
        Position readId = checker.findResumePosition(newestId);
        long expectedCount = sourceClient.fetchLength() - snapshot.countRecords();
        while (newestId.isAfter(readId)) {
            progressListener.accept(new CopyProgress(addedCount, Math.max(addedCount + 1, expectedCount)));
            List<StreamEntry> entries = pageReader.readForward(readId, newestId);
            checker.requireNotTrimmedAfter(readId, addedCount);
            List<PendingRecord> records = convertNewEntries(entries, snapshot, checkpoints);
            target.renewLease(lease);
            publisher.publishAll(records);
            addedCount += records.size();
            readId = entries.isEmpty() ? newestId : entries.getLast().id();
        }
    }

    /** Skips the entries that {@code checkpoints} cover. */
    private List<PendingRecord> convertNewEntries(
            List<StreamEntry> entries, TargetSnapshot snapshot, ImportCheckpoints checkpoints) {
        List<PendingRecord> records = new ArrayList<>();
        for (StreamEntry entry : entries) {
            Map<String, byte[]> fields = EntryConverter.toRecordFields(entry);
            byte[] key = fields.getOrDefault(source.keyField(), EntryConverter.EMPTY_KEY);
            int partitionIndex = snapshot.computePartitionIndex(key);
            if (checkpoints.covers(partitionIndex, entry.id())) {
                continue;
            }
            if (checkpoints.hasPublishedRecords()) {
                throw new RingstreamException(
                        Reason.CONFLICT,
                        "entry " + entry.id() + " of " + source
                                + " is not imported yet, and would be stored after newer"
                                + " records that were published to stream '" + target.getStreamName()
                                + "'; import into a new stream");
            }
            try {
                records.add(new PendingRecord(
                        partitionIndex, ProducerRecord.of(key, fields, ProducerRecord.MAX_FIELDS, maxRecordBytes)));
            } catch (PublishException invalidRecord) {
                throw new RingstreamException(
                        Reason.INVALID_RECORD,
                        "entry " + entry.id() + " of " + source + " cannot be imported: " + invalidRecord.getMessage(),
                        invalidRecord);
            }
            missingKeyCount += fields.containsKey(source.keyField()) ? 0 : 1;
        }
        return records;
    }

    private void requireSourceStream() {
        String keyType = sourceClient.fetchKeyType();
        if (!keyType.equals("stream")) {
            throw new RingstreamException(
                    Reason.NOT_FOUND,
                    keyType.equals("none")
                            ? "there is no stream " + source
                            : source + " is a " + keyType + ", not a stream");
        }
    }

    /** A misspelled key field would give every record the empty key. */
    private void requireKeyField(List<StreamEntry> newestEntries) {
        // The reader's pages grow, so reading the newest entries again covers more of them.
        if (!newestEntries.isEmpty()
                && !hasKeyField(newestEntries)
                && !hasKeyField(pageReader.readBackward(Position.END))
                && !hasKeyField(pageReader.readForward(Position.START, Position.END))) {
            throw new RingstreamException(
                    Reason.NOT_FOUND,
                    "neither the oldest nor the newest entries of " + source + " have a field '" + source.keyField()
                            + "'; the last has " + EntryConverter.sampleFieldNames(newestEntries.getFirst()));
        }
    }

    private boolean hasKeyField(List<StreamEntry> entries) {
        return entries.stream()
                .anyMatch(entry -> EntryConverter.toRecordFields(entry).containsKey(source.keyField()));
    }

    private void requireUntrimmedTarget() {
        StreamState stream = target.fetchStream();
        if (stream != null
                && (!stream.retention().keepsAll()
                        || stream.partitions().stream()
                                .anyMatch(partition -> partition.logStart().isAfter(Position.START)))) {
            throw new RingstreamException(
                    Reason.CONFLICT,
                    "stream '" + stream.name()
                            + "' has or had retention, which deletes the records that an import resumes from;"
                            + " import first, and set retention after the last run");
        }
    }
}
