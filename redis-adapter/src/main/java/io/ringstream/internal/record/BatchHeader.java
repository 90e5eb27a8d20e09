package io.ringstream.internal.record;

/**
 * The first fields of a batch, which identify it across retries.
 *
 * @param producerId the id of the producer that wrote the batch
 * @param sequence the producer's sequence number for the batch
 * @param recordCount the number of records in the batch
 */
public record BatchHeader(long producerId, long sequence, int recordCount) {
    /** Matches every batch id. A replica has it if a format 1 client or a repair wrote its last batch. */
    public static final long UNKNOWN_BATCH_ID = 0;

    /**
     * Computes a batch's id.
     *
     * @param producerId the id of the producer
     * @param sequence the batch's sequence number
     * @return a 52-bit hash, which a Lua number represents exactly; never {@link #UNKNOWN_BATCH_ID}
     */
    public static long computeBatchId(long producerId, long sequence) {
        return (producerId + sequence * 0x9E3779B97F4A7C15L) >>> 12 | 1;
    }

    /**
     * {@return true if the ids are equal, or either is unknown}
     *
     * @param batchId one batch id
     * @param otherBatchId the other batch id
     */
    public static boolean mayBeSameBatch(long batchId, long otherBatchId) {
        return batchId == otherBatchId || batchId == UNKNOWN_BATCH_ID || otherBatchId == UNKNOWN_BATCH_ID;
    }

    /** {@return the result of {@link #computeBatchId} for this batch} */
    public long batchId() {
        return computeBatchId(producerId, sequence);
    }
}
