package io.ringstream.membership.internal.members;

import io.ringstream.membership.internal.codec.Limits;
import io.ringstream.proto.Gossip.MemberStatus;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The last status of removed members, which prevents a stale update from adding them again. A tombstone is sent only to
 * an agent that still lists its member, so it does not circulate and eventually expires.
 */
final class Tombstones {
    private static final int CAPACITY = 4 * Limits.MAX_MEMBERS;
    private static final int MAX_RECENT_LEAVES = 8;

    private record Tombstone(MemberStatus status, long recordedAt) {}

    /** Iteration order is oldest first. */
    private final Map<String, Tombstone> byId = new LinkedHashMap<>();

    private final Deque<Tombstone> recentLeaves = new ArrayDeque<>();

    /**
     * Records the leave of a member of the local list. Other leaves are excluded, so that new members do not forward
     * them to each other indefinitely.
     */
    void recordLeave(MemberStatus status, long now) {
        recentLeaves.add(new Tombstone(status, now));
        if (recentLeaves.size() > MAX_RECENT_LEAVES) {
            recentLeaves.remove();
        }
    }

    List<MemberStatus> getLeavesSince(long timeMillis) {
        return recentLeaves.stream()
                .filter(leave -> leave.recordedAt() >= timeMillis)
                .map(Tombstone::status)
                .toList();
    }

    @Nullable
    MemberStatus findById(String id) {
        Tombstone tombstone = byId.get(id);
        return tombstone == null ? null : tombstone.status();
    }

    void put(MemberStatus status, long now) {
        byId.remove(status.getId());
        byId.put(status.getId(), new Tombstone(status, now));
        if (byId.size() > CAPACITY) {
            byId.remove(byId.keySet().iterator().next());
        }
    }

    void remove(String id) {
        byId.remove(id);
    }

    void expireBefore(long timeMillis) {
        var oldestFirst = byId.values().iterator();
        while (oldestFirst.hasNext() && oldestFirst.next().recordedAt() < timeMillis) {
            oldestFirst.remove();
        }
    }

    int size() {
        return byId.size();
    }
}
