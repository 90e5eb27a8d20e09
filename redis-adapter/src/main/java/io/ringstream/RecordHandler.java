package io.ringstream;

/**
 * Processes a consumer group's records, one record per call.
 *
 * @see Group#subscribe
 */
@FunctionalInterface
public interface RecordHandler {
    /**
     * Processes one record. Returning normally marks it as processed. This method may block. Concurrent calls never
     * have records with the same key.
     *
     * @param record the record to process
     * @throws Exception if processing failed; the record is then retried, and later records with its key wait
     */
    void handle(Delivery record) throws Exception;
}
