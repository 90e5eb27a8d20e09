package io.ringstream.membership;

import io.ringstream.membership.internal.codec.Limits;

/**
 * A versioned value that is replicated to every member. The highest version wins, so each version must have only one
 * value.
 *
 * @param version the version, which is not negative
 * @param value at most 256 KiB of UTF-8
 */
public record Announcement(long version, String value) {
    /** The announcement of a snapshot before any value is announced. */
    public static final Announcement NONE = new Announcement(0, "");

    /**
     * Creates an announcement.
     *
     * @throws IllegalArgumentException if {@code version} is negative or {@code value} exceeds 256 KiB
     */
    public Announcement {
        Limits.checkAnnouncement(version, value);
    }
}
