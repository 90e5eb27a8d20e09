package io.ringstream.internal.produce;

/** Receives the producer's events, for metrics. A method must not block. */
public interface ProducerListener {
    /** Ignores every event. */
    ProducerListener NONE = new ProducerListener() {};

    /**
     * Called on the event loop when every replica has stored a batch.
     *
     * @param stream the stream's name
     * @param recordCount the number of records in the batch
     * @param byteCount the batch's encoded size
     */
    default void onBatchAcknowledged(String stream, int recordCount, int byteCount) {}

    /**
     * Called on the event loop when a batch is sent again, after a failed call or a seal.
     *
     * @param stream the stream's name
     */
    default void onAppendRetry(String stream) {}

    /**
     * Called on the publishing thread after it has waited for buffer space.
     *
     * @param stream the stream's name
     * @param waitNanos the duration of the wait
     */
    default void onBufferWait(String stream, long waitNanos) {}
}
