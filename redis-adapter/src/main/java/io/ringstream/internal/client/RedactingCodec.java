package io.ringstream.internal.client;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.ringstream.Codec;
import io.ringstream.PublishException;
import io.ringstream.PublishException.Outcome;
import io.ringstream.RecordId;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.StreamRecord;
import io.ringstream.internal.concurrent.Throwables;
import io.ringstream.internal.record.DecodingException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * Calls an application's codec, and converts its exceptions to ones without record content.
 *
 * @param <T> the type of the values
 */
public final class RedactingCodec<T> implements Codec<T> {
    private final Codec<T> delegate;

    /**
     * Wraps a codec.
     *
     * @param delegate the application's codec
     */
    public RedactingCodec(Codec<T> delegate) {
        this.delegate = delegate;
    }

    @Override
    public Map<String, ?> encode(T value) {
        requireNonNull(value, "value");
        try {
            return delegate.encode(value);
        } catch (Exception failure) {
            Throwable redacted = redactContent(failure);
            throw new PublishException(
                    Outcome.NOT_WRITTEN, Reason.INVALID_RECORD, "the value cannot be encoded: " + redacted, redacted);
        }
    }

    @Override
    public T decode(StreamRecord record) {
        try {
            T value = delegate.decode(record);
            if (value == null) {
                throw new RingstreamException(Reason.INVALID_RECORD, "the codec returned null");
            }
            return value;
        } catch (Exception failure) {
            throw new DecodingException(record.id(), redactContent(failure));
        }
    }

    /**
     * Encodes a value for an asynchronous publish, which reports an encoding failure through its future.
     *
     * @param value the value
     * @param publishFields publishes the encoded fields
     * @return the result of {@code publishFields}, or a failed future if {@code value} cannot be encoded
     */
    public CompletableFuture<RecordId> encodeAndPublish(
            T value, Function<Map<String, ?>, CompletableFuture<RecordId>> publishFields) {
        try {
            return publishFields.apply(encode(value));
        } catch (PublishException invalidValue) {
            return failedFuture(invalidValue);
        }
    }

    /** Only the message of a {@link RingstreamException} is guaranteed to have no record content. */
    private static Throwable redactContent(Exception codecFailure) {
        return Throwables.redact(codecFailure, RingstreamException.class::isInstance);
    }
}
