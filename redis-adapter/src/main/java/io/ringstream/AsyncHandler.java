package io.ringstream;

import java.util.concurrent.CompletionStage;

/**
 * Processes a consumer group's records asynchronously, one record per call.
 *
 * @see Group#subscribeAsync
 */
@FunctionalInterface
public interface AsyncHandler {
    /**
     * Starts processing one record. A subscription makes one call at a time, so this method should not block. The next
     * record with the same key is delivered only after the returned stage has completed normally.
     *
     * @param record the record to process
     * @return a stage that completes when the record has been processed; if it fails, the record is retried
     * @throws Exception if processing cannot start; the record is then retried
     */
    CompletionStage<?> handle(Delivery record) throws Exception;
}
