package io.ringstream.internal.client;

import static java.util.concurrent.CompletableFuture.failedFuture;

import io.ringstream.PublishException;
import io.ringstream.PublishException.Outcome;
import io.ringstream.RecordId;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.produce.PublishInterceptor;
import io.ringstream.internal.produce.StreamProducer;
import io.ringstream.internal.produce.StreamProducer.Mode;
import io.ringstream.internal.record.ProducerRecord;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * Validates the records for one stream on the calling thread, and passes them through the instrumentation to the
 * producer. A key is a {@code String}, a {@code byte[]} or null. Every publish throws {@link IllegalStateException} if
 * the client is an observer. Thread-safe.
 */
public final class PublishOperations {
    private record PublishTarget(
            StreamProducer producer, @Nullable PublishInterceptor interceptor) {}

    private final Client client;
    private final String streamName;

    /** Set by the first publish, so that a handle that never publishes registers no producer and no meter. */
    private volatile @Nullable PublishTarget cachedTarget;

    /**
     * Creates the operations.
     *
     * @param client the client that runs them
     * @param streamName the stream's name
     */
    public PublishOperations(Client client, String streamName) {
        this.client = client;
        this.streamName = streamName;
    }

    /**
     * Encodes a key as a publish does.
     *
     * @param key the key
     * @return its UTF-8 bytes
     * @throws PublishException if {@code key} is not valid Unicode
     */
    public static byte[] encodeKey(String key) {
        return ProducerRecord.encodeUtf8(key);
    }

    /**
     * Publishes a record, and waits for its acknowledgement.
     *
     * @param key the record's key
     * @param fields the record's fields
     * @return the record's id
     * @throws PublishException if the record is not acknowledged
     */
    public RecordId publishAndWait(@Nullable Object key, Map<String, ?> fields) {
        try {
            return publishRecord(key, fields, Mode.BLOCKING).get();
        } catch (ExecutionException e) {
            throw BlockingLoopCaller.toCallerException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new PublishException(
                    Outcome.UNKNOWN,
                    Reason.INTERRUPTED,
                    "the thread was interrupted while the record was in flight",
                    e);
        }
    }

    /**
     * Publishes a record if the buffer has space for it.
     *
     * @param key the record's key
     * @param fields the record's fields
     * @return a future for the record's id
     */
    public CompletableFuture<RecordId> publishWithoutBlocking(@Nullable Object key, Map<String, ?> fields) {
        return publishRecord(key, fields, Mode.ASYNC);
    }

    /**
     * Waits until the buffer has space for a record, and publishes it.
     *
     * @param key the record's key
     * @param fields the record's fields
     * @return a future for the record's id
     */
    public CompletableFuture<RecordId> publishWithBackPressure(@Nullable Object key, Map<String, ?> fields) {
        return publishRecord(key, fields, Mode.WAIT_FOR_BUFFER);
    }

    private CompletableFuture<RecordId> publishRecord(@Nullable Object key, Map<String, ?> fields, Mode mode) {
        client.requireAgent("publish");
        if (mode == Mode.BLOCKING && Thread.currentThread().isInterrupted()) {
            throw new PublishException(
                    Outcome.NOT_WRITTEN, Reason.INTERRUPTED, "the thread was interrupted before the record was sent");
        }
        PublishTarget target = getTarget();
        StreamProducer producer = target.producer();
        PublishInterceptor interceptor = target.interceptor();
        return interceptor == null
                ? sendRecord(producer, key, fields, mode, null)
                : interceptor.intercept(mode, traceContext -> sendRecord(producer, key, fields, mode, traceContext));
    }

    private PublishTarget getTarget() {
        PublishTarget target = cachedTarget;
        if (target == null || target.producer().isEvicted()) {
            target = new PublishTarget(
                    client.getEngine().getProducerManager().getStreamProducer(streamName),
                    client.getInstrumentation().getPublishInterceptor(streamName));
            cachedTarget = target;
        }
        return target;
    }

    private CompletableFuture<RecordId> sendRecord(
            StreamProducer producer,
            @Nullable Object key,
            Map<String, ?> fields,
            Mode mode,
            byte @Nullable [] traceContext) {
        try {
            byte[] keyBytes = key instanceof String text ? encodeKey(text) : (byte[]) key;
            ProducerRecord record =
                    ProducerRecord.of(keyBytes, fields, ProducerRecord.MAX_FIELDS, client.getMaxRecordBytes());
            return producer.publish(record.withTraceContext(traceContext), mode);
        } catch (PublishException invalidRecord) {
            return failedFuture(invalidRecord);
        }
    }
}
