package io.ringstream.cli.console;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;

/** JSON through Jackson's streaming API, which initializes much faster than {@code ObjectMapper}. */
public final class Json {
    /**
     * Generators from this factory neither flush nor close their target, and write no separator between root values.
     * Parsers assume UTF-8 and have no length limits, so the caller must limit the input size.
     */
    public static final JsonFactory FACTORY = new JsonFactoryBuilder()
            .disable(StreamWriteFeature.AUTO_CLOSE_TARGET)
            .disable(StreamWriteFeature.FLUSH_PASSED_TO_STREAM)
            .enable(JsonWriteFeature.COMBINE_UNICODE_SURROGATES_IN_UTF8)
            .rootValueSeparator((String) null)
            .disable(JsonFactory.Feature.CHARSET_DETECTION)
            .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
            .disable(JsonFactory.Feature.FAIL_ON_SYMBOL_HASH_OVERFLOW)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNameLength(Integer.MAX_VALUE)
                    .maxNumberLength(Integer.MAX_VALUE)
                    .maxStringLength(Integer.MAX_VALUE)
                    .build())
            .build();

    private Json() {}

    /** A value that can serialize itself as JSON. */
    @FunctionalInterface
    public interface Value {
        /**
         * Writes exactly one JSON value.
         *
         * @param json the generator to write to
         * @throws IOException if the generator's target fails
         */
        void writeTo(JsonGenerator json) throws IOException;
    }

    /**
     * Prints a value followed by a newline, without flushing.
     *
     * @param out the destination
     * @param value the value to serialize
     * @throws UncheckedIOException if serialization fails
     */
    public static void printLine(PrintWriter out, Value value) {
        try (JsonGenerator json = FACTORY.createGenerator(out)) {
            value.writeTo(json);
            json.writeRaw('\n');
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
