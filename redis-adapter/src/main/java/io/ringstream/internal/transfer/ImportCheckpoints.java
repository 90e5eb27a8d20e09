package io.ringstream.internal.transfer;

import static java.util.Objects.requireNonNullElse;

import io.ringstream.StreamRecord;
import io.ringstream.internal.metadata.Position;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;

/**
 * The progress of earlier runs, as read from the target stream. Each partition has a contiguous sequence of the source's entries
 * for it, followed by any records that were published directly.
 *
 * @param lastImportedIds by partition index, the source id of the last imported record
 * @param hasPublishedRecords whether any record was published directly
 * @param hasSameKeyField whether the earlier runs took the key from the same field as this one
 */
record ImportCheckpoints(List<Position> lastImportedIds, boolean hasPublishedRecords, boolean hasSameKeyField) {
    static ImportCheckpoints readFrom(TargetSnapshot snapshot, String keyField) {
        List<Position> lastImportedIds = new ArrayList<>();
        boolean hasPublishedRecords = false;
        boolean hasSameKeyField = true;
        for (int partitionIndex = 0; partitionIndex < snapshot.getPartitionCount(); partitionIndex++) {
            Iterator<StreamRecord> records =
                    snapshot.scanBackward(partitionIndex).iterator();
            Position sourceId = null;
            while (sourceId == null && records.hasNext()) {
                StreamRecord record = records.next();
                sourceId = EntryConverter.findSourceId(record);
                if (sourceId == null) {
                    hasPublishedRecords = true;
                } else {
                    hasSameKeyField &= Arrays.equals(
                            record.keyBytes(), requireNonNullElse(record.getBytes(keyField), EntryConverter.EMPTY_KEY));
                }
            }
            lastImportedIds.add(requireNonNullElse(sourceId, Position.START));
        }
        return new ImportCheckpoints(lastImportedIds, hasPublishedRecords, hasSameKeyField);
    }

    Position getHighestId() {
        return Collections.max(lastImportedIds);
    }

    /** Whether the partition's checkpoint is at or after {@code sourceId}. */
    boolean covers(int partitionIndex, Position sourceId) {
        return !sourceId.isAfter(lastImportedIds.get(partitionIndex));
    }
}
