package io.ringstream.internal.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.PublishException;
import io.ringstream.PublishException.Outcome;
import io.ringstream.RingstreamException.Reason;
import java.util.Arrays;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A validated record that is to be published, with its key and values as bytes. */
public final class ProducerRecord {
    /** The maximum size of a key. */
    public static final int MAX_KEY_BYTES = 4096;

    /** The names and values of a plain entry are the arguments of one Lua call, which accepts fewer than 8,000. */
    public static final int MAX_FIELDS = 2048;

    private final byte @Nullable [] key;
    private final String[] fieldNames;
    private final byte[][] fieldValues;
    private final byte @Nullable [] traceContext;
    private final int sizeBytes;

    ProducerRecord(byte @Nullable [] key, String[] fieldNames, byte[][] fieldValues, byte @Nullable [] traceContext) {
        this.key = key;
        this.fieldNames = fieldNames;
        this.fieldValues = fieldValues;
        this.traceContext = traceContext;
        long totalBytes = (key == null ? 0L : key.length) + (traceContext == null ? 0 : traceContext.length);
        for (int i = 0; i < fieldNames.length; i++) {
            totalBytes += (long) computeUtf8Length(fieldNames[i]) + fieldValues[i].length;
        }
        this.sizeBytes = (int) Math.min(totalBytes, Integer.MAX_VALUE);
    }

    /**
     * Validates and encodes a record. It shares the caller's arrays; see {@link #copy()}.
     *
     * @param key the key, or null for a record without one
     * @param fields the fields, whose values are strings or byte arrays
     * @param maxFields the maximum number of fields
     * @param maxBytes the maximum of {@link #getSizeBytes}
     * @return the record
     * @throws PublishException with the reason INVALID_RECORD if a limit is exceeded, or a name or value is invalid
     */
    public static ProducerRecord of(byte @Nullable [] key, Map<String, ?> fields, int maxFields, int maxBytes) {
        if (key != null && key.length > MAX_KEY_BYTES) {
            throw createValidationError("the key has " + key.length + " bytes, and the limit is " + MAX_KEY_BYTES);
        }
        int fieldCount = fields.size();
        if (fieldCount > maxFields) {
            throw createValidationError("the record has " + fieldCount + " fields, and the limit is " + maxFields);
        }
        String[] names = new String[fieldCount];
        byte[][] values = new byte[fieldCount][];
        int index = 0;
        for (Map.Entry<String, ?> field : fields.entrySet()) {
            names[index] = field.getKey();
            values[index++] = encodeValue(field.getKey(), field.getValue());
        }
        var record = new ProducerRecord(key, names, values, null);
        if (record.sizeBytes > maxBytes) {
            throw createValidationError("the record has " + record.sizeBytes + " bytes, and the limit is " + maxBytes);
        }
        return record;
    }

    /**
     * Encodes text without loss.
     *
     * @param text a key, name or value
     * @return its UTF-8 bytes
     * @throws PublishException if it has an unpaired surrogate, which would be stored as a question mark
     */
    public static byte[] encodeUtf8(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (Character.isSurrogate(text.charAt(i))) {
                if (!UTF_8.newEncoder().canEncode(text)) {
                    throw createValidationError("the text has half of a surrogate pair, which is not valid Unicode");
                }
                break;
            }
        }
        return text.getBytes(UTF_8);
    }

    /** {@return the key, or null if the record has none} */
    public byte @Nullable [] getKey() {
        return key;
    }

    /**
     * {@return this record with a trace context, which is stored apart from its fields}
     *
     * @param context the encoded context; if null, the result is this record
     */
    public ProducerRecord withTraceContext(byte @Nullable [] context) {
        return context == null ? this : new ProducerRecord(key, fieldNames, fieldValues, context);
    }

    /** {@return the total size of the key, names, values and trace context} */
    public int getSizeBytes() {
        return sizeBytes;
    }

    /** {@return a copy that shares no array with the caller of {@link #of}} */
    public ProducerRecord copy() {
        return new ProducerRecord(
                key == null ? null : key.clone(),
                fieldNames,
                Arrays.stream(fieldValues).map(byte[]::clone).toArray(byte[][]::new),
                traceContext);
    }

    String[] getFieldNames() {
        return fieldNames;
    }

    byte[][] getFieldValues() {
        return fieldValues;
    }

    byte @Nullable [] getTraceContext() {
        return traceContext;
    }

    private static byte[] encodeValue(@Nullable String name, @Nullable Object value) {
        if (name == null) {
            throw createValidationError("a field's name is null");
        }
        if (value instanceof byte[] bytes) {
            return bytes;
        }
        if (value instanceof String text) {
            return encodeUtf8(text);
        }
        throw createValidationError("field '" + name + "' must be a String or a byte[], not "
                + (value == null ? "null" : value.getClass().getName()));
    }

    private static int computeUtf8Length(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) >= 0x80) {
                return encodeUtf8(text).length;
            }
        }
        return text.length();
    }

    private static PublishException createValidationError(String message) {
        return new PublishException(Outcome.NOT_WRITTEN, Reason.INVALID_RECORD, message);
    }
}
