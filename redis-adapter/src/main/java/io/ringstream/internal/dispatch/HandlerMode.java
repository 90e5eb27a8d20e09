package io.ringstream.internal.dispatch;

import io.ringstream.AsyncHandler;
import io.ringstream.BatchHandler;
import io.ringstream.RecordHandler;

/** How a subscription's records reach the user's code. */
public sealed interface HandlerMode {
    /**
     * One record per call.
     *
     * @param handler completes the record by returning
     */
    record PerRecord(RecordHandler handler) implements HandlerMode {}

    /**
     * Several records per call.
     *
     * @param handler completes all of the records by returning
     * @param maxRecords the maximum size of a batch
     */
    record PerBatch(BatchHandler handler, int maxRecords) implements HandlerMode {}

    /**
     * One record per call, completed asynchronously.
     *
     * @param handler returns a stage that completes the record
     */
    record Async(AsyncHandler handler) implements HandlerMode {}

    /** No handler: the user polls and acknowledges. */
    record Pull() implements HandlerMode {}
}
