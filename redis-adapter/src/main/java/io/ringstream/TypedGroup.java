package io.ringstream;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.concurrent.CompletionStage;

/**
 * A consumer group whose handlers receive decoded values. A record that cannot be decoded is treated like one whose
 * handler throws: it is retried, and dead-lettered if {@link Group#deadLetterAfter} is set.
 *
 * <p>Instances are immutable and thread-safe.
 *
 * @param <T> the type of the values
 * @see TypedStream#group(String)
 */
public final class TypedGroup<T> {
    /**
     * A {@link RecordHandler} that also receives the decoded value.
     *
     * @param <T> the type of the values
     */
    @FunctionalInterface
    public interface Handler<T> {
        /**
         * Processes one record. Returning normally marks it as processed.
         *
         * @param value the decoded value
         * @param record the record from which it was decoded
         * @throws Exception if processing failed; the record is then retried
         */
        void handle(T value, Delivery record) throws Exception;
    }

    /**
     * A {@link BatchHandler} that also receives the decoded values.
     *
     * @param <T> the type of the values
     */
    @FunctionalInterface
    public interface Batches<T> {
        /**
         * Processes one batch. Returning normally marks every record in it as processed.
         *
         * @param values the decoded values, each at the index of its record
         * @param records the records from which they were decoded
         * @throws Exception if processing failed; the records are then retried one per call
         */
        void handle(List<T> values, List<Delivery> records) throws Exception;
    }

    /**
     * An {@link AsyncHandler} that also receives the decoded value.
     *
     * @param <T> the type of the values
     */
    @FunctionalInterface
    public interface Async<T> {
        /**
         * Starts processing one record.
         *
         * @param value the decoded value
         * @param record the record from which it was decoded
         * @return a stage that completes when the record has been processed; if it fails, the record is retried
         * @throws Exception if processing cannot start; the record is then retried
         */
        CompletionStage<?> handle(T value, Delivery record) throws Exception;
    }

    private final TypedStream<T> stream;
    private final Group group;

    TypedGroup(TypedStream<T> stream, Group group) {
        this.stream = stream;
        this.group = group;
    }

    /**
     * Starts a subscription that passes one value at a time to a handler, like {@link Group#subscribe}.
     *
     * @param handler processes the values
     * @return the running subscription
     * @throws RingstreamException with {@code CONFLICT} in the same cases as {@link Group#subscribe}
     * @throws IllegalStateException if this client is an observer
     */
    public Subscription subscribe(Handler<T> handler) {
        requireNonNull(handler, "handler");
        return group.subscribe(record -> handler.handle(stream.decode(record), record));
    }

    /**
     * Starts a subscription that passes batches to a handler, like {@link Group#subscribeBatches}.
     *
     * @param maxRecords the maximum number of records in a batch, from 1 to 65,536
     * @param handler processes the batches
     * @return the running subscription
     * @throws RingstreamException with {@code CONFLICT} in the same cases as {@link Group#subscribe}
     * @throws IllegalArgumentException if {@code maxRecords} is out of range
     * @throws IllegalStateException if this client is an observer
     */
    public Subscription subscribeBatches(int maxRecords, Batches<T> handler) {
        requireNonNull(handler, "handler");
        return group.subscribeBatches(
                maxRecords,
                records -> handler.handle(records.stream().map(stream::decode).toList(), records));
    }

    /**
     * Starts a subscription with an asynchronous handler, like {@link Group#subscribeAsync}.
     *
     * @param handler starts processing each value
     * @return the running subscription
     * @throws RingstreamException with {@code CONFLICT} in the same cases as {@link Group#subscribe}
     * @throws IllegalStateException if this client is an observer
     */
    public Subscription subscribeAsync(Async<T> handler) {
        requireNonNull(handler, "handler");
        return group.subscribeAsync(record -> handler.handle(stream.decode(record), record));
    }
}
