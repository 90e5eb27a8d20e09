package io.ringstream.internal.client;

import static java.nio.charset.StandardCharsets.UTF_8;

/** Validates the names of clusters, streams and groups. */
public final class NameValidator {
    private static final int MAX_NAME_BYTES = 255;

    /** The name of a dead-letter stream contains the names of a stream and a group. */
    private static final int MAX_DEAD_LETTER_NAME_BYTES = 3 * MAX_NAME_BYTES;

    private NameValidator() {}

    /**
     * Validates a cluster's name.
     *
     * @param name the name
     * @return {@code name}
     * @throws IllegalArgumentException unless it has 1 to 64 ASCII letters, digits, dots, dashes or underscores
     */
    public static String validateClusterName(String name) {
        if (!name.matches("[A-Za-z0-9._-]{1,64}")) {
            throw new IllegalArgumentException(
                    "a cluster's name has 1 to 64 letters, digits, dots, dashes or underscores");
        }
        return name;
    }

    /**
     * Validates a stream's name.
     *
     * @param name the name
     * @return {@code name}
     * @throws IllegalArgumentException if it is empty, too long or not valid Unicode
     */
    public static String validateStreamName(String name) {
        return validateName("stream", name, name.startsWith("dead:") ? MAX_DEAD_LETTER_NAME_BYTES : MAX_NAME_BYTES);
    }

    /**
     * Validates a group's name.
     *
     * @param name the name
     * @return {@code name}
     * @throws IllegalArgumentException if it is empty, too long or not valid Unicode
     */
    public static String validateGroupName(String name) {
        return validateName("group", name, MAX_NAME_BYTES);
    }

    private static String validateName(String kind, String name, int maxBytes) {
        if (name.isEmpty()) {
            throw new IllegalArgumentException("a " + kind + "'s name cannot be empty");
        }
        if (!UTF_8.newEncoder().canEncode(name)) {
            throw new IllegalArgumentException(
                    "a " + kind + "'s name has half of a surrogate pair, which is not valid Unicode");
        }
        int byteCount = name.getBytes(UTF_8).length;
        if (byteCount > maxBytes) {
            throw new IllegalArgumentException(
                    "a " + kind + "'s name has at most " + maxBytes + " bytes, and this one has " + byteCount);
        }
        return name;
    }
}
