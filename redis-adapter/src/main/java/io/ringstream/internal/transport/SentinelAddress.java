package io.ringstream.internal.transport;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import java.util.Comparator;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A node that is the current primary of a Sentinel group. Its string form is {@code redis-sentinel://a:26379+b:26379[/database]#name}.
 *
 * @param sentinels the Sentinels to ask, at least one
 * @param masterName the name under which they monitor the primary
 * @param database the Redis database number on the primary
 */
public record SentinelAddress(List<Address> sentinels, String masterName, int database) implements NodeAddress {
    static final String SCHEME = "redis-sentinel://";

    private static final int DEFAULT_PORT = 26_379;
    private static final int MAX_SENTINELS = 16;
    private static final Pattern PATTERN =
            Pattern.compile("(?<sentinels>[^#/]+)(?:/(?<database>\\d{1,4})?)?#(?<name>[\\w.:-]{1,128})");

    /**
     * Tests the kind of an address without parsing it.
     *
     * @param address the string form of a node's address
     * @return true if it names a Sentinel group
     */
    public static boolean isSentinelAddress(String address) {
        return address.startsWith(SCHEME);
    }

    /** Parses the part after the scheme. Sentinels are separated by commas or plus signs, and are sorted. */
    static @Nullable SentinelAddress tryParse(String text) {
        Matcher matcher = PATTERN.matcher(text);
        if (!matcher.matches()) {
            return null;
        }
        SortedSet<Address> sentinels = new TreeSet<>(Comparator.comparing(Address::toString));
        for (String part : matcher.group("sentinels").split("[,+]", -1)) {
            String sentinelText = part.strip();
            Address sentinel = Address.tryParse(
                    sentinelText.matches(".*:\\d+") ? sentinelText : sentinelText + ":" + DEFAULT_PORT);
            if (sentinel == null) {
                return null;
            }
            sentinels.add(sentinel);
        }
        int database = Integer.parseInt(requireNonNullElse(matcher.group("database"), "0"));
        return sentinels.size() > MAX_SENTINELS
                ? null
                : new SentinelAddress(List.copyOf(sentinels), matcher.group("name"), database);
    }

    @Override
    public Address getContactAddress() {
        return sentinels.getFirst();
    }

    @Override
    public String toString() {
        return SCHEME + sentinels.stream().map(Address::toString).collect(joining("+"))
                + (database == 0 ? "" : "/" + database) + "#" + masterName;
    }
}
