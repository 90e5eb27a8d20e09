package io.ringstream.internal.transfer;

import io.ringstream.CopyProgress;
import io.ringstream.RedisStream;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.StreamRecord;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.scan.RangeScan;
import io.ringstream.internal.transport.StreamEntry;
import io.ringstream.internal.transport.lettuce.ExternalStreamClient;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** One run of an export. An entry's id is its record's timestamp, with a sequence number within the millisecond. */
final class Exporter {
    private static final int PAGE_BYTES = 1 << 20;

    private final RedisStream target;
    private final ExternalStreamClient targetClient;
    private final Consumer<CopyProgress> progressListener;

    Exporter(RedisStream target, ExternalStreamClient targetClient, Consumer<CopyProgress> progressListener) {
        this.target = target;
        this.targetClient = targetClient;
        this.progressListener = progressListener;
    }

    /** Writes the records of a scan, which is opened only if the target does not exist, and returns their count. */
    long exportRecords(Supplier<RangeScan> scanFactory) {
        if (!targetClient.fetchKeyType().equals("none")) {
            throw new RingstreamException(Reason.CONFLICT, target + " exists; export to a new name");
        }
        RangeScan scan = scanFactory.get();
        try {
            return writeRecords(scan);
        } catch (RingstreamException failure) {
            throw new RingstreamException(
                    failure.reason(),
                    failure.getMessage() + " (delete the incomplete " + target + " before you export again)",
                    failure);
        }
    }

    private long writeRecords(RangeScan scan) {
        Iterator<StreamRecord> records = scan.streamRecords().iterator();
        Position entryId = Position.START;
        long exportedCount = 0;
        while (records.hasNext()) {
            progressListener.accept(new CopyProgress(exportedCount, scan.countRecords()));
            List<StreamEntry> entries = new ArrayList<>();
            long bytes = 0;
            while (bytes < PAGE_BYTES && records.hasNext()) {
                StreamRecord record = records.next();
                entryId =
                        new Position(record.id().millis(), 0).max(new Position(entryId.millis(), entryId.offset() + 1));
                var entry = new StreamEntry(entryId, EntryConverter.toFieldsAndValues(record, target.keyField()));
                entries.add(entry);
                bytes += entry.estimateHeapBytes();
            }
            targetClient.addEntries(entries);
            exportedCount += entries.size();
        }
        targetClient.requireEntriesOnCurrentPrimary();
        progressListener.accept(new CopyProgress(exportedCount, exportedCount));
        return exportedCount;
    }
}
