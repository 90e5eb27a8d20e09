package io.ringstream.internal.transport;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A node on a Redis Cluster: the keys of one hash slot, on whichever primary owns that slot. Its string form is
 * {@code host:port#slot}.
 *
 * @param member the primary that owned the slot when the node joined; a client that knows no other member asks it for the slot map
 * @param slot the hash slot of all the node's keys
 */
public record ShardAddress(Address member, int slot) implements NodeAddress {
    private static final Pattern PATTERN = Pattern.compile("([^#]+)#(\\d{1,5})");

    static @Nullable ShardAddress tryParse(String text) {
        Matcher matcher = PATTERN.matcher(text);
        Address member = matcher.matches() ? Address.tryParse(matcher.group(1)) : null;
        return member == null || member.database() != 0 || Integer.parseInt(matcher.group(2)) >= SlotMap.SLOT_COUNT
                ? null
                : new ShardAddress(member, Integer.parseInt(matcher.group(2)));
    }

    @Override
    public Address getContactAddress() {
        return member;
    }

    @Override
    public String toString() {
        return member + "#" + slot;
    }
}
