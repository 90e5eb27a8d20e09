package io.ringstream;

import java.util.List;

/**
 * Processes a consumer group's records in batches.
 *
 * @see Group#subscribeBatches
 */
@FunctionalInterface
public interface BatchHandler {
    /**
     * Processes one batch. Returning normally marks every record in it as processed. This method may block.
     *
     * @param records an unmodifiable list of at least one record, in order for each key
     * @throws Exception if processing failed; the records are then retried one per call, which isolates the failing one
     */
    void handle(List<Delivery> records) throws Exception;
}
