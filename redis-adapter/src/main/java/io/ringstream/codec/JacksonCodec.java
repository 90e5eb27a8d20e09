package io.ringstream.codec;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import io.ringstream.Codec;

/** Creates codecs that store values as JSON. The application must add {@code jackson-databind} 2 as a dependency. */
public final class JacksonCodec {
    private JacksonCodec() {}

    /**
     * Creates a codec for a class. It fails to decode a field that has further content after the first JSON value.
     *
     * @param <T> the type of the values
     * @param mapper the configured mapper
     * @param type the class of the values
     * @return a codec that stores JSON in the field {@link Codec#FIELD}
     */
    public static <T> Codec<T> of(ObjectMapper mapper, Class<T> type) {
        return createCodec(mapper, mapper.readerFor(type));
    }

    /**
     * Creates a codec for a generic type. It fails to decode a field that has further content after the first JSON
     * value.
     *
     * @param <T> the type of the values
     * @param mapper the configured mapper
     * @param type the type of the values, such as {@code new TypeReference<List<Order>>() {}}
     * @return a codec that stores JSON in the field {@link Codec#FIELD}
     */
    public static <T> Codec<T> of(ObjectMapper mapper, TypeReference<T> type) {
        return createCodec(mapper, mapper.readerFor(type));
    }

    private static <T> Codec<T> createCodec(ObjectMapper mapper, ObjectReader reader) {
        // By default Jackson ignores whatever follows the first value.
        ObjectReader strictReader = reader.with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);
        return Codec.of(mapper::writeValueAsBytes, strictReader::readValue);
    }
}
