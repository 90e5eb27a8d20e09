package io.ringstream.internal.transfer;

import io.ringstream.RecordId;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.client.Client;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.produce.StreamProducer;
import io.ringstream.internal.record.EntryFormat;
import io.ringstream.internal.record.ProducerRecord;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Publishes records so that, after a failure, the stored records of each partition are a prefix of its input. Each partition
 * gets one batch at a time, and a batch is atomic. Its records are queued in one task of the event loop, and fit in one batch.
 */
final class OrderedPublisher {
    /** Well below the size limit of a batch, which also counts the framing. */
    private static final int MAX_BATCH_BYTES = 64 << 10;

    /** A record to publish, with the partition that its key hashes to. */
    record PendingRecord(int partitionIndex, ProducerRecord record) {}

    private final Client client;
    private final StreamProducer producer;
    private final String streamName;
    private final int maxBatchRecords;

    /** By partition index, the expected offset of the last record. */
    private final long[] endOffsets;

    private boolean inDoubt;

    OrderedPublisher(Client client, StreamProducer producer, TargetSnapshot snapshot) {
        this.client = client;
        this.producer = producer;
        this.streamName = snapshot.getStream().name();
        this.maxBatchRecords = EntryFormat.of(snapshot.getStream().options()).getMaxBatchRecords();
        this.endOffsets = new long[snapshot.getPartitionCount()];
        Arrays.setAll(
                endOffsets, partitionIndex -> snapshot.getEnd(partitionIndex).offset());
    }

    /** True if a publish has failed, so that a head may have records that its followers lack. */
    boolean isInDoubt() {
        return inDoubt;
    }

    /** Blocks until {@code records} are stored. It fails if their offsets show that another producer has written to the stream. */
    void publishAll(List<PendingRecord> records) {
        int storedCount = 0;
        while (storedCount < records.size()) {
            List<PendingRecord> remaining = records.subList(storedCount, records.size());
            inDoubt = true;
            List<RecordId> recordIds = client.callOnLoop(() -> publishPrefix(remaining));
            inDoubt = false;
            for (RecordId recordId : recordIds) {
                if (recordId.offset() != ++endOffsets[recordId.partition()]) {
                    throw new RingstreamException(
                            Reason.CONFLICT,
                            "another producer has published to stream '" + streamName
                                    + "' during the import, so old and new"
                                    + " records are mixed; stop it, delete the stream and import again");
                }
            }
            storedCount += recordIds.size();
        }
    }

    /** Publishes the longest prefix of {@code records} that fits in the buffer and in one batch per partition. */
    private CompletableFuture<List<RecordId>> publishPrefix(List<PendingRecord> records) {
        int[] recordCounts = new int[endOffsets.length];
        long[] byteCounts = new long[endOffsets.length];
        List<CompletableFuture<RecordId>> results = new ArrayList<>();
        for (PendingRecord pending : records) {
            int index = pending.partitionIndex();
            byteCounts[index] += pending.record().getSizeBytes();
            if (++recordCounts[index] > 1
                    && (recordCounts[index] > maxBatchRecords || byteCounts[index] > MAX_BATCH_BYTES)) {
                break;
            }
            CompletableFuture<RecordId> result = producer.publish(pending.record(), StreamProducer.Mode.INTERNAL);
            if (result.isCompletedExceptionally()) {
                // The buffer is full. It has space again once the earlier records are stored.
                return Futures.collectAll(results.isEmpty() ? List.of(result) : results);
            }
            results.add(result);
        }
        return Futures.collectAll(results);
    }
}
