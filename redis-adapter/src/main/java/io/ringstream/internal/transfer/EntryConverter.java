package io.ringstream.internal.transfer;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.StreamRecord;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.transport.StreamEntry;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Converts an external stream's entry to a record's fields and back, without loss. An entry's field names may repeat or be
 * binary, and a record's may not. Of equal names the last is kept, as in the maps of Redis clients; the others are escaped.
 */
final class EntryConverter {
    /** The key of an imported record whose entry lacks the key field. */
    static final byte[] EMPTY_KEY = {};

    private static final String SOURCE_ID_FIELD = "ringstream.source";
    private static final String ESCAPE_PREFIX = "ringstream.field.";
    private static final Pattern ESCAPED_NAME = Pattern.compile(Pattern.quote(ESCAPE_PREFIX) + "\\d+\\.([\\w.*+%-]*)");
    private static final int MAX_SAMPLE_NAMES = 12;
    private static final int MAX_SAMPLE_NAME_CHARS = 60;

    private EntryConverter() {}

    /** The fields of {@code entry}, in order, followed by its id as {@link #SOURCE_ID_FIELD}. */
    static Map<String, byte[]> toRecordFields(StreamEntry entry) {
        List<byte[]> fieldsAndValues = entry.fieldsAndValues();
        String[] names = new String[fieldsAndValues.size() / 2];
        Map<String, Integer> lastIndexByName = new HashMap<>();
        for (int index = 0; index < names.length; index++) {
            byte[] nameBytes = fieldsAndValues.get(2 * index);
            String name = new String(nameBytes, UTF_8);
            names[index] = name;
            boolean isUtf8 = name.indexOf('\uFFFD') < 0 || Arrays.equals(name.getBytes(UTF_8), nameBytes);
            if (isUtf8 && !name.equals(SOURCE_ID_FIELD) && !name.startsWith(ESCAPE_PREFIX)) {
                lastIndexByName.put(name, index);
            }
        }
        Map<String, byte[]> fields = new LinkedHashMap<>();
        for (int index = 0; index < names.length; index++) {
            boolean keepsName = lastIndexByName.getOrDefault(names[index], -1) == index;
            fields.put(
                    keepsName ? names[index] : escapeName(fieldsAndValues.get(2 * index), index),
                    fieldsAndValues.get(2 * index + 1));
        }
        fields.put(SOURCE_ID_FIELD, entry.id().toString().getBytes(UTF_8));
        return fields;
    }

    /**
     * The fields and values of the entry that {@code record} is exported as; for an imported record, those of its source entry.
     * The key is added in front as {@code keyField}, unless the record has that field.
     */
    static List<byte[]> toFieldsAndValues(StreamRecord record, String keyField) {
        boolean isImported = findSourceId(record) != null;
        List<byte[]> fieldsAndValues = new ArrayList<>();
        record.fieldBytes().forEach((name, value) -> {
            if (!isImported || !name.equals(SOURCE_ID_FIELD)) {
                Collections.addAll(fieldsAndValues, isImported ? unescapeName(name) : name.getBytes(UTF_8), value);
            }
        });
        byte[] key = record.keyBytes();
        byte[] keyFieldValue = record.getBytes(keyField);
        boolean hasKey = record.hasKey() && !(isImported && key.length == 0);
        if (hasKey && keyFieldValue != null && !Arrays.equals(keyFieldValue, key)) {
            throw new RingstreamException(
                    Reason.CONFLICT,
                    "record " + record.id() + " has a field '" + keyField
                            + "' that is not its key; choose another key field");
        }
        // Redis rejects an entry without a field.
        if ((hasKey && keyFieldValue == null) || fieldsAndValues.isEmpty()) {
            fieldsAndValues.addAll(0, List.of(keyField.getBytes(UTF_8), key));
        }
        return fieldsAndValues;
    }

    /** The id of the entry that {@code record} was imported from, or null if it was published directly. */
    static @Nullable Position findSourceId(StreamRecord record) {
        String sourceId = record.get(SOURCE_ID_FIELD);
        try {
            return sourceId == null || sourceId.indexOf('-') < 0 ? null : Position.parse(sourceId);
        } catch (NumberFormatException _) {
            return null;
        }
    }

    /** Whether {@code record} has every field that an import of {@code entry} would give it. */
    static boolean hasFieldsOf(StreamRecord record, StreamEntry entry) {
        return toRecordFields(entry).entrySet().stream()
                .allMatch(field -> Arrays.equals(field.getValue(), record.getBytes(field.getKey())));
    }

    /** The first few field names of {@code entry}, for an error message. */
    static List<String> sampleFieldNames(StreamEntry entry) {
        return toRecordFields(entry).keySet().stream()
                .filter(name -> !name.equals(SOURCE_ID_FIELD) && name.length() <= MAX_SAMPLE_NAME_CHARS)
                .limit(MAX_SAMPLE_NAMES)
                .toList();
    }

    private static String escapeName(byte[] nameBytes, int fieldIndex) {
        return ESCAPE_PREFIX + (fieldIndex + 1) + "."
                + URLEncoder.encode(new String(nameBytes, ISO_8859_1), ISO_8859_1);
    }

    /** A name that {@link #escapeName} cannot have produced is returned unchanged. */
    private static byte[] unescapeName(String name) {
        Matcher matcher = ESCAPED_NAME.matcher(name);
        try {
            return matcher.matches()
                    ? URLDecoder.decode(matcher.group(1), ISO_8859_1).getBytes(ISO_8859_1)
                    : name.getBytes(UTF_8);
        } catch (IllegalArgumentException _) {
            return name.getBytes(UTF_8);
        }
    }
}
