package io.ringstream;

import static java.util.Objects.requireNonNull;

import io.ringstream.internal.client.RedactingCodec;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;

/**
 * A stream of values, each of which a {@link Codec} stores as one record. Publishing works as in {@link RecordStream}.
 * If the codec cannot encode a value, the publish fails with a {@link PublishException} with the reason
 * {@code INVALID_RECORD}.
 *
 * <p>This class is thread-safe.
 *
 * @param <T> the type of the values
 * @see RecordStream#as
 */
public final class TypedStream<T> {
    private final RecordStream records;
    private final RedactingCodec<T> codec;

    TypedStream(RecordStream records, Codec<T> codec) {
        this.records = records;
        this.codec = new RedactingCodec<>(requireNonNull(codec, "codec"));
    }

    /** {@return the same stream without the codec, for reading, polling and administration} */
    public RecordStream records() {
        return records;
    }

    /**
     * Publishes a value, and blocks until every replica has it.
     *
     * @param key the key, which selects the partition
     * @param value the value
     * @return the id of the stored record
     * @throws PublishException if the record is not acknowledged
     * @throws IllegalStateException if this client is an observer
     */
    public RecordId add(String key, T value) {
        return records.add(key, codec.encode(value));
    }

    /**
     * Publishes a value without a key, and blocks until every replica has it. Records without a key are unordered.
     *
     * @param value the value
     * @return the id of the stored record
     * @throws PublishException if the record is not acknowledged
     * @throws IllegalStateException if this client is an observer
     */
    public RecordId add(T value) {
        return records.add(codec.encode(value));
    }

    /**
     * Publishes a value without blocking, like {@link RecordStream#addAsync(String, Map)}.
     *
     * @param key the key, which selects the partition
     * @param value the value
     * @return a future for the id of the stored record, which fails with a {@link PublishException}
     * @throws IllegalStateException if this client is an observer
     */
    public CompletableFuture<RecordId> addAsync(String key, T value) {
        return codec.encodeAndPublish(value, fields -> records.addAsync(key, fields));
    }

    /**
     * Publishes a value without a key and without blocking, like {@link RecordStream#addAsync(Map)}.
     *
     * @param value the value
     * @return a future for the id of the stored record, which fails with a {@link PublishException}
     * @throws IllegalStateException if this client is an observer
     */
    public CompletableFuture<RecordId> addAsync(T value) {
        return codec.encodeAndPublish(value, records::addAsync);
    }

    /**
     * Publishes a value, and blocks only while the buffer is full, like {@link RecordStream#submit(String, Map)}.
     *
     * @param key the key, which selects the partition
     * @param value the value
     * @return a future for the id of the stored record, which fails with a {@link PublishException}
     * @throws IllegalStateException if this client is an observer
     */
    public CompletableFuture<RecordId> submit(String key, T value) {
        return codec.encodeAndPublish(value, fields -> records.submit(key, fields));
    }

    /**
     * Publishes a value without a key, and blocks only while the buffer is full, like {@link RecordStream#submit(Map)}.
     *
     * @param value the value
     * @return a future for the id of the stored record, which fails with a {@link PublishException}
     * @throws IllegalStateException if this client is an observer
     */
    public CompletableFuture<RecordId> submit(T value) {
        return codec.encodeAndPublish(value, records::submit);
    }

    /**
     * Returns a consumer group with the default settings.
     *
     * @param name the group's name, of 1 to 255 bytes of UTF-8
     * @return a handle for the group
     * @throws IllegalArgumentException if {@code name} is invalid
     */
    public TypedGroup<T> group(String name) {
        return group(name, UnaryOperator.identity());
    }

    /**
     * Returns a consumer group with other settings, for example {@code group("billing", group -> group.concurrency(8))}.
     *
     * @param name the group's name, of 1 to 255 bytes of UTF-8
     * @param configurer receives the group with the default settings, and returns the configured copy
     * @return a handle for the group
     * @throws IllegalArgumentException if {@code name} is invalid
     */
    public TypedGroup<T> group(String name, UnaryOperator<Group> configurer) {
        return new TypedGroup<>(this, configurer.apply(records.group(name)));
    }

    /**
     * Decodes a record from a range, a tail or a poll.
     *
     * @param record the record
     * @return its value
     * @throws RingstreamException with {@code INVALID_RECORD} if the codec throws or returns null. The cause has the
     *     class names and stack traces of the codec's exceptions, but not their messages, which often quote the record.
     */
    public T decode(StreamRecord record) {
        return codec.decode(record);
    }
}
