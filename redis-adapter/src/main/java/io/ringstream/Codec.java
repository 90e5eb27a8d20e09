package io.ringstream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.ringstream.internal.record.ProducerRecord;
import java.nio.ByteBuffer;
import java.util.Map;

/**
 * Converts between values and the fields of records. Implementations must be thread-safe. The codecs for protobuf and
 * JSON are in {@link io.ringstream.codec}.
 *
 * @param <T> the type of the values
 * @see RecordStream#as
 */
public interface Codec<T> {
    /** The name of the single field in which the built-in codecs store a value. */
    String FIELD = "value";

    /**
     * Encodes a value.
     *
     * @param value the value to publish
     * @return the record's fields, each with a {@code String} or {@code byte[]} value
     * @throws Exception if the value cannot be encoded; the publish then fails with the reason {@code INVALID_RECORD}
     */
    Map<String, ?> encode(T value) throws Exception;

    /**
     * Decodes a record.
     *
     * @param record a stored record
     * @return the record's value, which must not be null
     * @throws Exception if the record cannot be decoded; a subscription treats this as a failure of its handler
     */
    T decode(StreamRecord record) throws Exception;

    /**
     * A function that may throw a checked exception.
     *
     * @param <A> the input type
     * @param <B> the result type
     */
    @FunctionalInterface
    interface Conversion<A, B> {
        /**
         * Converts one value.
         *
         * @param input the value to convert
         * @return the converted value
         * @throws Exception if {@code input} cannot be converted
         */
        B apply(A input) throws Exception;
    }

    /**
     * Creates a codec that stores a value's bytes in the field {@link #FIELD}. It fails to decode a record without that
     * field.
     *
     * @param <T> the type of the values
     * @param serializer converts a value to bytes
     * @param deserializer converts bytes to a value
     * @return the codec
     */
    static <T> Codec<T> of(Conversion<T, byte[]> serializer, Conversion<byte[], T> deserializer) {
        requireNonNull(serializer, "serializer");
        requireNonNull(deserializer, "deserializer");
        return new Codec<>() {
            @Override
            public Map<String, ?> encode(T value) throws Exception {
                return Map.of(FIELD, serializer.apply(value));
            }

            @Override
            public T decode(StreamRecord record) throws Exception {
                byte[] bytes = record.getBytes(FIELD);
                if (bytes == null) {
                    throw new RingstreamException(
                            RingstreamException.Reason.INVALID_RECORD, "it has no field '" + FIELD + "'");
                }
                return deserializer.apply(bytes);
            }
        };
    }

    /**
     * Creates a codec for strings. Malformed input is never replaced: an unpaired surrogate fails to encode, and bytes
     * that are not UTF-8 fail to decode.
     *
     * @return a codec that stores UTF-8 in the field {@link #FIELD}
     */
    static Codec<String> text() {
        return of(
                ProducerRecord::encodeUtf8,
                bytes -> UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString());
    }

    /** {@return a codec that stores a byte array unchanged in the field {@link #FIELD}} */
    static Codec<byte[]> bytes() {
        return of(bytes -> bytes, bytes -> bytes);
    }
}
