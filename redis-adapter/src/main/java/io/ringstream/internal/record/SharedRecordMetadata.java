package io.ringstream.internal.record;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What consecutive records of a batch share while their field names are equal. Sharing it halves the size of a
 * {@link StoredRecord}, and lets one index of the field names serve all of those records.
 */
final class SharedRecordMetadata {
    final byte[] array;
    final String[] fieldNames;
    final int partition;
    final long timestampMillis;

    /** A record's offset is this plus its {@code offsetDelta}. */
    final long baseOffset;

    /** Built on first use. Threads that race build equal maps. */
    private volatile @Nullable Map<String, Integer> indexesByName;

    SharedRecordMetadata(byte[] array, String[] fieldNames, int partition, long timestampMillis, long baseOffset) {
        this.array = array;
        this.fieldNames = fieldNames;
        this.partition = partition;
        this.timestampMillis = timestampMillis;
        this.baseOffset = baseOffset;
    }

    SharedRecordMetadata withFieldNames(String[] otherNames) {
        return new SharedRecordMetadata(array, otherNames, partition, timestampMillis, baseOffset);
    }

    /** Returns the name's index in {@link #fieldNames}, or -1. */
    int findFieldIndex(String name) {
        Map<String, Integer> indexes = indexesByName;
        if (indexes == null) {
            indexes = HashMap.newHashMap(fieldNames.length);
            for (int i = 0; i < fieldNames.length; i++) {
                indexes.putIfAbsent(fieldNames[i], i);
            }
            indexesByName = indexes;
        }
        return indexes.getOrDefault(name, -1);
    }
}
