package io.ringstream.membership;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * One agent's view of the cluster at one point in time.
 *
 * @param members the members sorted by id, including the agent itself
 * @param endpoints the health of each watched endpoint, sorted by name
 * @param announcement the announcement with the highest version that the agent has received
 */
public record Snapshot(List<Member> members, Map<String, Health> endpoints, Announcement announcement) {
    /** Creates a snapshot with immutable copies of the collections. */
    public Snapshot {
        members = List.copyOf(members);
        endpoints = Collections.unmodifiableMap(new TreeMap<>(endpoints));
    }
}
