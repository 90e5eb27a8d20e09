package io.ringstream.membership.internal.members;

import io.ringstream.membership.internal.timing.Timeouts;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Addresses at which to attempt a join: the seeds, and the addresses of members that were declared dead. Retrying the
 * latter heals a network partition even if no seed is running.
 */
public final class JoinCandidates {
    private static final int MAX_SEEDS_PER_ATTEMPT = 16;
    private static final int MAX_DEAD_ADDRESSES = 64;
    private static final long DEAD_ADDRESS_TTL_MILLIS = 24 * 60 * 60 * 1000L;

    private final Timeouts timeouts;
    private final Map<String, Long> lastAttemptAtBySeed = new HashMap<>();
    /** Iteration order is least recently attempted first. */
    private final Map<String, Long> removedAtByDeadAddress = new LinkedHashMap<>();

    /** Creates an empty set of candidates. */
    public JoinCandidates(Timeouts timeouts) {
        this.timeouts = timeouts;
    }

    /** Replaces the seeds, and returns true if any of them is new. */
    public boolean setSeeds(Set<String> seeds) {
        lastAttemptAtBySeed.keySet().retainAll(seeds);
        int retainedCount = lastAttemptAtBySeed.size();
        seeds.forEach(seed -> lastAttemptAtBySeed.putIfAbsent(seed, Timeouts.NEVER));
        return lastAttemptAtBySeed.size() > retainedCount;
    }

    /** Adds the address of a dead member, and evicts the oldest one above {@code MAX_DEAD_ADDRESSES}. */
    public void addDeadAddress(String address, long now) {
        removedAtByDeadAddress.put(address, now);
        if (removedAtByDeadAddress.size() > MAX_DEAD_ADDRESSES) {
            removedAtByDeadAddress.entrySet().stream()
                    .min(Map.Entry.comparingByValue())
                    .ifPresent(oldest -> removedAtByDeadAddress.remove(oldest.getKey()));
        }
    }

    /**
     * Returns the seeds that are not members and are due for an attempt, least recently attempted first, and records
     * the attempt.
     */
    public List<String> pollDueSeeds(Predicate<String> isMemberAddress, long now) {
        List<String> due = lastAttemptAtBySeed.entrySet().stream()
                .filter(seed -> now >= timeouts.nextSyncAt(seed.getValue()) && !isMemberAddress.test(seed.getKey()))
                .sorted(Comparator.comparingLong(Map.Entry::getValue))
                .limit(MAX_SEEDS_PER_ATTEMPT)
                .map(Map.Entry::getKey)
                .toList();
        due.forEach(seed -> lastAttemptAtBySeed.put(seed, now));
        return due;
    }

    /** Returns the next two addresses of dead members, in round-robin order. */
    public List<String> pollDeadAddresses(Predicate<String> isMemberAddress, long now) {
        removedAtByDeadAddress
                .entrySet()
                .removeIf(entry ->
                        isMemberAddress.test(entry.getKey()) || now - entry.getValue() > DEAD_ADDRESS_TTL_MILLIS);
        List<String> due =
                new ArrayList<>(removedAtByDeadAddress.keySet()).subList(0, Math.min(2, removedAtByDeadAddress.size()));
        due.forEach(address -> removedAtByDeadAddress.put(address, removedAtByDeadAddress.remove(address)));
        return due;
    }
}
