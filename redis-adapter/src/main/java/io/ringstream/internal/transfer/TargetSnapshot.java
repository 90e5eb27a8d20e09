package io.ringstream.internal.transfer;

import io.ringstream.Range;
import io.ringstream.StreamRecord;
import io.ringstream.internal.client.Client;
import io.ringstream.internal.fetch.EndOffsetFetcher.PartitionOffsets;
import io.ringstream.internal.fetch.EndOffsetFetcher.StreamOffsets;
import io.ringstream.internal.fetch.PartitionRange;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.StreamState;
import io.ringstream.internal.scan.RangeScan;
import io.ringstream.internal.transport.StreamEntry;
import io.ringstream.ring.KeyHash;
import java.util.List;
import java.util.stream.Stream;

/**
 * The stream that an import writes to, up to the end offsets of one moment.
 *
 * @param client reads the records
 * @param offsets the offsets and leases of all its partitions
 */
record TargetSnapshot(Client client, StreamOffsets offsets) {
    StreamState getStream() {
        return offsets.stream();
    }

    int getPartitionCount() {
        return offsets.partitions().size();
    }

    int computePartitionIndex(byte[] key) {
        return KeyHash.partition(KeyHash.of(key), getPartitionCount());
    }

    Position getEnd(int partitionIndex) {
        return offsets.partitions().get(partitionIndex).end();
    }

    long countRecords() {
        return offsets.partitions().stream()
                .mapToLong(PartitionOffsets::countRecords)
                .sum();
    }

    /** Whether the partition has a record with the id and the fields of {@code entry}. */
    boolean containsEntry(int partitionIndex, StreamEntry entry) {
        return scanBackward(partitionIndex)
                .filter(record -> entry.id().equals(EntryConverter.findSourceId(record)))
                .limit(1)
                .anyMatch(record -> EntryConverter.hasFieldsOf(record, entry));
    }

    /** The partition's records, newest first. They are read lazily. */
    Stream<StreamRecord> scanBackward(int partitionIndex) {
        var range =
                new PartitionRange(getStream().getPartitionId(partitionIndex), Position.START, getEnd(partitionIndex));
        return new RangeScan(client, Range.all().reversed(), getStream(), List.of(range)).streamRecords();
    }
}
