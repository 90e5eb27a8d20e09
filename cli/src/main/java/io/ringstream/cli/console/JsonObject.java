package io.ringstream.cli.console;

import com.fasterxml.jackson.core.JsonGenerator;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A mutable JSON object whose members are written in insertion order. */
public final class JsonObject implements Json.Value {
    private final Map<String, @Nullable Object> members = new LinkedHashMap<>();

    /**
     * Adds a member, or replaces its value.
     *
     * @param name the member's name
     * @param value null, a string, a number, a boolean, an enum constant, a {@link Json.Value}, or a list of these
     * @return this object
     */
    public JsonObject put(String name, @Nullable Object value) {
        members.put(name, value);
        return this;
    }

    @Override
    public void writeTo(JsonGenerator json) throws IOException {
        json.writeStartObject();
        for (Map.Entry<String, @Nullable Object> member : members.entrySet()) {
            json.writeFieldName(member.getKey());
            writeValue(json, member.getValue());
        }
        json.writeEndObject();
    }

    private static void writeValue(JsonGenerator json, @Nullable Object value) throws IOException {
        if (value instanceof Json.Value object) {
            object.writeTo(json);
        } else if (value instanceof List<?> list) {
            json.writeStartArray();
            for (Object element : list) {
                writeValue(json, element);
            }
            json.writeEndArray();
        } else {
            json.writeObject(value instanceof Enum<?> constant ? Units.formatEnum(constant) : value);
        }
    }
}
