package io.ringstream;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The permanent id of a record within its stream. Failover, re-replication and redelivery do not change it.
 *
 * @param partition the index of the record's partition
 * @param millis the time at which the record was stored, in epoch milliseconds by the node's clock; it never decreases
 *     within a partition
 * @param offset the record's sequence number within the partition, starting at 1
 */
public record RecordId(int partition, long millis, long offset) {
    private static final Pattern TEXT_FORMAT = Pattern.compile("(\\d{1,9})-(\\d{1,18})-(\\d{1,18})");

    /**
     * Parses the result of {@link #toString()}.
     *
     * @param text an id such as {@code 7-1767225600000-42}; surrounding white space is ignored
     * @return the id
     * @throws IllegalArgumentException if {@code text} does not have that format
     */
    public static RecordId parse(String text) {
        Matcher matcher = TEXT_FORMAT.matcher(text.strip());
        if (!matcher.matches()) {
            throw new IllegalArgumentException(
                    "'" + text + "' is not a record id, which looks like 7-1767225600000-42");
        }
        return new RecordId(
                Integer.parseInt(matcher.group(1)), Long.parseLong(matcher.group(2)), Long.parseLong(matcher.group(3)));
    }

    /** {@return the id as {@code partition-millis-offset}} */
    @Override
    public String toString() {
        return partition + "-" + millis + "-" + offset;
    }
}
