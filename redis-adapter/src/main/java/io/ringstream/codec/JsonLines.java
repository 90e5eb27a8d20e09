package io.ringstream.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import io.ringstream.StreamRecord;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.Iterator;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Writes records in the JSON Lines format that {@code ringstream produce} reads. The application must add
 * {@code jackson-core} 2 as a dependency.
 *
 * <p>Each record is an object with the members {@code key}, {@code fields}, {@code id} and {@code partition}. A record
 * without a key has no member {@code key}. A key or a field value is a string if its bytes are valid UTF-8, and
 * {@code {"base64":"…"}} otherwise.
 */
public final class JsonLines {
    private static final JsonFactory FACTORY = new JsonFactoryBuilder()
            .rootValueSeparator("")
            .enable(JsonWriteFeature.COMBINE_UNICODE_SURROGATES_IN_UTF8)
            .disable(StreamWriteFeature.AUTO_CLOSE_TARGET)
            .build();

    private JsonLines() {}

    /**
     * Writes one line of UTF-8 for each record.
     *
     * @param records the records, for example the result of {@link io.ringstream.RecordStream#range()}
     * @param output the destination, which is flushed but not closed
     * @return the number of records written
     * @throws IOException if writing to {@code output} fails
     */
    public static long export(Stream<? extends StreamRecord> records, OutputStream output) throws IOException {
        long recordCount = 0;
        try (JsonGenerator generator = FACTORY.createGenerator(output)) {
            for (Iterator<? extends StreamRecord> iterator = records.iterator(); iterator.hasNext(); recordCount++) {
                write(generator, iterator.next());
                generator.writeRaw('\n');
            }
        }
        return recordCount;
    }

    /**
     * Writes one record as a JSON object, without a line terminator.
     *
     * @param generator the destination
     * @param record the record to write
     * @throws IOException if {@code generator} fails
     */
    public static void write(JsonGenerator generator, StreamRecord record) throws IOException {
        generator.writeStartObject();
        if (record.hasKey()) {
            writeBytes(generator, "key", record.keyBytes());
        }
        generator.writeObjectFieldStart("fields");
        for (Map.Entry<String, byte[]> field : record.fieldBytes().entrySet()) {
            writeBytes(generator, field.getKey(), field.getValue());
        }
        generator.writeEndObject();
        generator.writeStringField("id", record.id().toString());
        generator.writeNumberField("partition", record.id().partition());
        generator.writeEndObject();
    }

    private static void writeBytes(JsonGenerator generator, String name, byte[] bytes) throws IOException {
        String text = new String(bytes, UTF_8);
        if (text.indexOf('\uFFFD') < 0 || Arrays.equals(text.getBytes(UTF_8), bytes)) {
            generator.writeStringField(name, text);
        } else {
            generator.writeObjectFieldStart(name);
            generator.writeBinaryField("base64", bytes);
            generator.writeEndObject();
        }
    }
}
