package io.ringstream.testkit;

import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * One server's reply to {@code CLUSTER NODES}.
 *
 * @param members the known members by node id, without those in a handshake
 */
record ClusterView(Map<String, Member> members) {
    private static final int FIRST_SLOT_FIELD = 8;

    /**
     * One line of the reply.
     *
     * @param primaryId the id of the member's primary, or its own id if it is a primary
     * @param configEpoch the version of the member's claim to its slots
     * @param failing true if the member is flagged as {@code fail} or {@code fail?}
     * @param slots the slots that the member owns
     */
    record Member(String primaryId, long configEpoch, boolean failing, BitSet slots) {}

    static ClusterView fetchFrom(RedisServer server) {
        Map<String, Member> members = new HashMap<>();
        for (String line : server.call("CLUSTER", "NODES").lines().toList()) {
            List<String> fields = List.of(line.split(" ", -1));
            String flags = fields.get(2);
            if (!flags.contains("handshake")) {
                members.put(
                        fields.getFirst(),
                        new Member(
                                fields.get(flags.contains("slave") ? 3 : 0),
                                Long.parseLong(fields.get(6)),
                                List.of(flags.split(",", -1)).stream().anyMatch(flag -> flag.startsWith("fail")),
                                parseSlots(fields.subList(FIRST_SLOT_FIELD, fields.size()))));
            }
        }
        return new ClusterView(members);
    }

    Member getMember(String nodeId) {
        Member member = members.get(nodeId);
        if (member == null) {
            throw new IllegalStateException("CLUSTER NODES does not list the node " + nodeId);
        }
        return member;
    }

    private static BitSet parseSlots(List<String> ranges) {
        BitSet slots = new BitSet();
        for (String range : ranges) {
            // An entry in brackets describes a migration in progress.
            if (!range.isEmpty() && !range.startsWith("[")) {
                String[] bounds = range.split("-", -1);
                slots.set(Integer.parseInt(bounds[0]), Integer.parseInt(bounds[bounds.length - 1]) + 1);
            }
        }
        return slots;
    }
}
