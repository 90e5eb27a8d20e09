package io.ringstream.internal.dispatch;

import io.ringstream.RecordId;
import io.ringstream.internal.record.ProducerRecord;
import java.util.concurrent.CompletableFuture;

/** Publishes to one group's dead-letter stream. Called on the event loop. */
@FunctionalInterface
public interface DeadLetterPublisher {
    /**
     * Publishes a record, and creates the stream if it does not exist.
     *
     * @param record the dead-letter record
     * @return its id in the dead-letter stream; completes on the event loop
     */
    CompletableFuture<RecordId> publish(ProducerRecord record);
}
