package io.ringstream.membership.internal.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Map;

/** Size limits that apply both to API arguments and to received messages. */
public final class Limits {
    public static final int MAX_MEMBERS = 1024;
    public static final int MAX_ENDPOINTS = 1024;
    public static final int MAX_SEEDS = 4096;
    public static final int MAX_NAME_BYTES = 300;
    public static final int MAX_METADATA_BYTES = 64 * 1024;
    public static final int MAX_METADATA_ENTRIES = 8192;
    public static final int MAX_ANNOUNCEMENT_BYTES = 256 * 1024;
    public static final int MAX_FRAME_BYTES = 1024 * 1024;

    private Limits() {}

    /** Validates and returns {@code name}. Names appear in logs, so control characters are rejected. */
    public static String checkName(String description, String name) {
        if (name.isBlank()) {
            throw new IllegalArgumentException(description + " is empty");
        }
        checkAtMost(description + " in bytes", countUtf8Bytes(name), MAX_NAME_BYTES);
        for (int i = 0; i < name.length(); i++) {
            if (Character.isISOControl(name.charAt(i))) {
                throw new IllegalArgumentException(description + " has a control character at index " + i);
            }
        }
        return name;
    }

    /** Validates the entry count and the size of {@code metadata}, and returns it. */
    public static Map<String, String> checkMetadata(Map<String, String> metadata) {
        checkAtMost("the number of metadata entries", metadata.size(), MAX_METADATA_ENTRIES);
        long bytes = 0;
        for (Map.Entry<String, String> entry : metadata.entrySet()) {
            bytes += countUtf8Bytes(entry.getKey()) + countUtf8Bytes(entry.getValue());
        }
        checkAtMost("the metadata in bytes", bytes, MAX_METADATA_BYTES);
        return metadata;
    }

    /** Validates the sign of {@code version} and the size of {@code value}. */
    public static void checkAnnouncement(long version, String value) {
        if (version < 0) {
            throw new IllegalArgumentException("the announcement's version is negative: " + version);
        }
        checkAtMost("the announcement in bytes", countUtf8Bytes(value), MAX_ANNOUNCEMENT_BYTES);
    }

    /** Throws an {@link IllegalArgumentException} with {@code description} if {@code actual} exceeds {@code limit}. */
    public static void checkAtMost(String description, long actual, long limit) {
        if (actual > limit) {
            throw new IllegalArgumentException(description + " is " + actual + ", above the limit of " + limit);
        }
    }

    private static long countUtf8Bytes(String text) {
        return text.getBytes(UTF_8).length;
    }
}
