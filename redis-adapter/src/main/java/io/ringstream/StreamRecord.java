package io.ringstream;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A stored record. The methods that return strings decode UTF-8; use the methods that return byte arrays for binary
 * keys and values.
 */
public interface StreamRecord {
    /** {@return the record's permanent id} */
    RecordId id();

    /** {@return whether the record was published with a key, which may be empty} */
    boolean hasKey();

    /** {@return the key decoded as UTF-8, or an empty string if the record has no key} */
    String key();

    /** {@return the bytes of the key, or an empty array if the record has no key} */
    byte[] keyBytes();

    /**
     * Returns the value of one field as text.
     *
     * @param name the field's name
     * @return the value decoded as UTF-8, or null if the record has no such field
     */
    @Nullable
    String get(String name);

    /**
     * Returns the value of one field as bytes.
     *
     * @param name the field's name
     * @return the value, or null if the record has no such field
     */
    byte @Nullable [] getBytes(String name);

    /** {@return all fields with their values decoded as UTF-8, in the order in which they were published} */
    Map<String, String> fields();

    /** {@return all fields with their values as bytes, in the order in which they were published} */
    Map<String, byte[]> fieldBytes();
}
