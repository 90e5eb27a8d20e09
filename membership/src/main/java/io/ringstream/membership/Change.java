package io.ringstream.membership;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * A snapshot, and its differences from the previous snapshot that the listener received.
 *
 * @param snapshot the complete new state
 * @param joined members that were added
 * @param left members that left or were declared dead
 * @param updated members whose metadata changed, with the new metadata
 * @param endpoints endpoints that are newly watched or whose health changed
 * @param unwatched endpoints that are no longer watched
 * @param announced whether the announcement changed
 */
public record Change(
        Snapshot snapshot,
        List<Member> joined,
        List<Member> left,
        List<Member> updated,
        Map<String, Health> endpoints,
        Set<String> unwatched,
        boolean announced) {
    /** Creates a change with immutable copies of the collections. */
    public Change {
        joined = List.copyOf(joined);
        left = List.copyOf(left);
        updated = List.copyOf(updated);
        endpoints = Map.copyOf(endpoints);
        unwatched = Set.copyOf(unwatched);
    }

    static Change between(Snapshot before, Snapshot after) {
        Map<String, Member> left = new LinkedHashMap<>();
        before.members().forEach(member -> left.put(member.id(), member));
        List<Member> joined = new ArrayList<>();
        List<Member> updated = new ArrayList<>();
        for (Member member : after.members()) {
            Member previous = left.remove(member.id());
            if (previous == null) {
                joined.add(member);
            } else if (!previous.equals(member)) {
                updated.add(member);
            }
        }
        Map<String, Health> endpoints = new TreeMap<>(after.endpoints());
        before.endpoints().forEach(endpoints::remove);
        Set<String> unwatched = new TreeSet<>(before.endpoints().keySet());
        unwatched.removeAll(after.endpoints().keySet());
        boolean announced = !after.announcement().equals(before.announcement());
        return new Change(after, joined, List.copyOf(left.values()), updated, endpoints, unwatched, announced);
    }
}
