package io.ringstream.internal.rpc;

import io.ringstream.internal.record.BatchHeader;
import io.ringstream.internal.record.EntryFormat;
import io.ringstream.internal.transport.ByteSlice;
import java.util.List;

/**
 * A finished batch, encoded as the Redis entries that store it.
 *
 * @param sequence numbers this producer's batches in the partition
 * @param batchId identifies the batch among all producers' batches
 * @param recordCount the number of records
 * @param entries the fields and values of each entry
 * @param payloadBytes the size of all those fields and values
 */
public record EncodedBatch(
        long sequence, long batchId, int recordCount, List<List<ByteSlice>> entries, int payloadBytes) {
    /** An entry costs a server about as much time as this many bytes do. */
    private static final int ENTRY_COST_BYTES = 256;

    /** The batch of a probe, which has no records. */
    static final EncodedBatch EMPTY = new EncodedBatch(0, 0, 0, List.of(), 0);

    /**
     * Encodes a packed batch in a stream's format.
     *
     * @param format the stream's entry format
     * @param packed the batch, with its header
     * @param producerId the id in that header
     * @param sequence the sequence number in that header
     * @param recordCount the record count in that header
     * @return entries that share the array of {@code packed}
     */
    public static EncodedBatch encode(
            EntryFormat format, ByteSlice packed, long producerId, long sequence, int recordCount) {
        List<List<ByteSlice>> entries = format.encodeEntries(packed);
        int payloadBytes = 0;
        for (List<ByteSlice> entry : entries) {
            for (ByteSlice fieldOrValue : entry) {
                payloadBytes += fieldOrValue.length();
            }
        }
        return new EncodedBatch(
                sequence, BatchHeader.computeBatchId(producerId, sequence), recordCount, entries, payloadBytes);
    }

    /** Estimates the server's work for the batch, as a number of bytes. */
    int estimateCostBytes() {
        return payloadBytes + ENTRY_COST_BYTES * entries.size();
    }
}
