package io.ringstream.internal.consume;

import io.ringstream.internal.gossip.AgentMembership;
import io.ringstream.ring.KeyHash;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Finds a group's subscriptions through gossip. For each group, an agent advertises the comma-separated numbers of its
 * subscriptions, under a hash of the stream's and the group's name. A member id is {@code <agent id>/<number>}.
 */
final class SubscriptionDirectory {
    private final AgentMembership membership;
    private final Map<String, Set<String>> localNumbersByKey = new HashMap<>();
    private int lastNumber;

    SubscriptionDirectory(AgentMembership membership) {
        this.membership = membership;
    }

    /** Returns the member id of a new subscription, which is also its id as a lease owner. */
    String createMemberId() {
        return membership.getAgentId() + "/" + ++lastNumber;
    }

    void addMember(SubscriptionConfig config, String memberId) {
        String metadataKey = computeMetadataKey(config);
        Set<String> numbers = localNumbersByKey.computeIfAbsent(metadataKey, _ -> new LinkedHashSet<>());
        numbers.add(extractNumber(memberId));
        membership.advertiseValue(metadataKey, String.join(",", numbers));
    }

    void removeMember(SubscriptionConfig config, String memberId) {
        String metadataKey = computeMetadataKey(config);
        Set<String> numbers = localNumbersByKey.get(metadataKey);
        if (numbers != null && numbers.remove(extractNumber(memberId))) {
            if (numbers.isEmpty()) {
                localNumbersByKey.remove(metadataKey);
            }
            membership.advertiseValue(metadataKey, String.join(",", numbers));
        }
    }

    /** Returns the group's subscriptions in every agent that gossip knows. */
    List<String> listMemberIds(SubscriptionConfig config) {
        List<String> memberIds = new ArrayList<>();
        membership
                .getAdvertisedValues(computeMetadataKey(config))
                .forEach((agentId, numbers) -> Arrays.stream(numbers.split(",", -1))
                        .distinct()
                        .forEach(number -> memberIds.add(agentId + "/" + number)));
        return memberIds;
    }

    private static String extractNumber(String memberId) {
        return memberId.substring(memberId.lastIndexOf('/') + 1);
    }

    private static String computeMetadataKey(SubscriptionConfig config) {
        return Long.toHexString(KeyHash.of(config.stream().length() + ":" + config.stream() + config.group()));
    }
}
