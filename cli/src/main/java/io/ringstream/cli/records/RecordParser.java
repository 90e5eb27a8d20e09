package io.ringstream.cli.records;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.io.JsonEOFException;
import io.ringstream.cli.console.FileErrors;
import io.ringstream.cli.console.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Parses one JSON line into a record. It accepts the output of {@link io.ringstream.codec.JsonLines}, and also unquoted
 * numbers and booleans, and member names in any case.
 */
final class RecordParser {
    private static final String EXPECTED_FORMAT =
            "each line is one object, like {\"key\":\"k\",\"fields\":{\"a\":\"b\"}}";
    private static final int MAX_QUOTED_CHARS = 60;

    private RecordParser() {}

    /**
     * An unpublished record. {@code key}, unless null, and each field value are a {@code String} or a {@code byte[]}.
     */
    record ParsedRecord(@Nullable Object key, Map<String, Object> fields) {}

    /** Thrown if a line is not a valid record. It has no stack trace. */
    static final class MalformedRecordException extends Exception {
        private static final long serialVersionUID = 1;

        MalformedRecordException(String message) {
            // The message may quote an unpaired surrogate, which cannot be printed; re-encoding replaces it.
            super(new String(message.getBytes(UTF_8), UTF_8), null, false, false);
        }
    }

    /** Parses one line. A number or a boolean is converted to its literal text. */
    static ParsedRecord parseRecord(byte[] line, int offset, int length) throws MalformedRecordException {
        requireUtf8(line, offset, length);
        try (JsonParser json = Json.FACTORY.createParser(line, offset, length)) {
            if (json.nextToken() != JsonToken.START_OBJECT) {
                throw new MalformedRecordException("the line is not a JSON object; " + EXPECTED_FORMAT);
            }
            ParsedRecord record = readMembers(json);
            if (json.nextToken() != null) {
                throw new MalformedRecordException("the record is followed by trailing content; " + EXPECTED_FORMAT);
            }
            return record;
        } catch (JsonProcessingException e) {
            throw new MalformedRecordException(describeSyntaxError(e));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Validates the encoding, because Jackson decodes some invalid UTF-8 sequences without an error. */
    private static void requireUtf8(byte[] line, int offset, int length) throws MalformedRecordException {
        int highBits = 0;
        for (int i = offset; i < offset + length; i++) {
            highBits |= line[i];
        }
        try {
            if (highBits < 0) {
                UTF_8.newDecoder().decode(ByteBuffer.wrap(line, offset, length));
            }
        } catch (CharacterCodingException e) {
            throw new MalformedRecordException("cannot read the line: " + FileErrors.describeCause(e));
        }
    }

    private static ParsedRecord readMembers(JsonParser json) throws IOException, MalformedRecordException {
        Object key = null;
        Map<String, Object> fields = null;
        for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
            JsonToken token = json.nextToken();
            switch (name.toLowerCase(Locale.ROOT)) {
                case "key" -> {
                    requireUnique(key, name);
                    key = token == JsonToken.VALUE_NULL ? null : readValue(json, name);
                }
                case "fields" -> {
                    requireUnique(fields, name);
                    fields = readFields(json);
                }
                case "id", "partition" -> json.skipChildren();
                // Ignoring an unknown member could drop data, or a misspelled key and thus the ordering per key.
                default ->
                    throw new MalformedRecordException(
                            quoteName(name) + " is neither \"key\" nor \"fields\"; " + EXPECTED_FORMAT);
            }
        }
        if (fields == null) {
            throw new MalformedRecordException("\"fields\" is missing; " + EXPECTED_FORMAT);
        }
        return new ParsedRecord(key, fields);
    }

    private static Map<String, Object> readFields(JsonParser json) throws IOException, MalformedRecordException {
        if (json.currentToken() != JsonToken.START_OBJECT) {
            throw new MalformedRecordException("\"fields\" is not an object; " + EXPECTED_FORMAT);
        }
        Map<String, Object> fields = new LinkedHashMap<>();
        for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
            json.nextToken();
            requireUnique(fields.put(name, readValue(json, name)), name);
        }
        return fields;
    }

    private static Object readValue(JsonParser json, String name) throws IOException, MalformedRecordException {
        JsonToken token = json.currentToken();
        if (token.isScalarValue() && token != JsonToken.VALUE_NULL) {
            return json.getText();
        }
        if (token == JsonToken.START_OBJECT && "base64".equals(json.nextFieldName())) {
            String encoded = json.nextTextValue();
            if (encoded != null && json.nextToken() == JsonToken.END_OBJECT) {
                try {
                    return Base64.getDecoder().decode(encoded);
                } catch (IllegalArgumentException e) {
                    throw new MalformedRecordException(quoteName(name) + " is not valid Base64");
                }
            }
        }
        throw new MalformedRecordException(quoteName(name) + (token == JsonToken.VALUE_NULL ? " is null" : " is nested")
                + "; write a string, a number, true, false or {\"base64\":\"...\"}");
    }

    private static void requireUnique(@Nullable Object previousValue, String name) throws MalformedRecordException {
        if (previousValue != null) {
            throw new MalformedRecordException(quoteName(name) + " appears twice");
        }
    }

    private static String describeSyntaxError(JsonProcessingException failure) {
        String cause = failure.getOriginalMessage();
        if (failure instanceof JsonEOFException || cause.startsWith("Unexpected end-of-input")) {
            return "the line ends before the JSON value is complete; " + EXPECTED_FORMAT;
        }
        String location = failure.getLocation() == null
                ? ""
                : " near byte " + failure.getLocation().getColumnNr();
        // Jackson's text after the first colon is advice on parser configuration.
        String summary = cause.replaceFirst("(?s): .*", "").replaceFirst(" \\(code [^)]*\\)", "");
        return "the line is not valid JSON" + location + ": " + summary + "; " + EXPECTED_FORMAT;
    }

    private static String quoteName(String name) {
        return name.codePointCount(0, name.length()) <= MAX_QUOTED_CHARS
                ? '"' + name + '"'
                : '"' + name.substring(0, name.offsetByCodePoints(0, MAX_QUOTED_CHARS)) + "...\"";
    }
}
