package io.ringstream.internal.transport;

import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which server of a Redis Cluster owns which hash slots, according to one of its members.
 *
 * @param shards the shards that own at least one slot, in the order of their lowest slots
 * @param omitsShards whether a shard is left out because the member has no address for its primary
 */
public record SlotMap(List<Shard> shards, boolean omitsShards) {
    /** The number of hash slots of every Redis Cluster. */
    public static final int SLOT_COUNT = 16_384;

    /**
     * Consecutive hash slots.
     *
     * @param first the lowest slot
     * @param last the highest slot
     */
    public record SlotRange(int first, int last) {}

    /**
     * A primary with its replicas and its slots.
     *
     * @param primary the server that takes the shard's writes
     * @param replicas the Redis replicas that are not known to have failed
     * @param memberIds the Redis Cluster node ids of the primary and those replicas
     * @param ranges the shard's slots, in ascending order
     */
    public record Shard(Address primary, List<Address> replicas, Set<String> memberIds, List<SlotRange> ranges) {
        /**
         * Tests whether the shard owns a slot.
         *
         * @param slot a hash slot
         * @return true if it is in {@code ranges}
         */
        public boolean ownsSlot(int slot) {
            return ranges.stream().anyMatch(range -> range.first() <= slot && slot <= range.last());
        }

        /** {@return the address of a new node on this shard} It takes the highest slot, because redis-cli moves the lowest first. */
        public ShardAddress createNodeAddress() {
            return new ShardAddress(primary, ranges.getLast().last());
        }
    }

    /**
     * Finds a slot's owner.
     *
     * @param slot a hash slot
     * @return its shard, or null if it is unassigned or its shard is omitted
     */
    public @Nullable Shard findShard(int slot) {
        return shards.stream().filter(shard -> shard.ownsSlot(slot)).findFirst().orElse(null);
    }

    /** {@return every primary, and then every replica} */
    public List<Address> listMembers() {
        return Stream.concat(
                        shards.stream().map(Shard::primary),
                        shards.stream().flatMap(shard -> shard.replicas().stream()))
                .toList();
    }

    /**
     * Tests whether two maps describe the same Redis Cluster.
     *
     * @param other another map
     * @return true if they have a node id in common
     */
    public boolean sharesMemberWith(SlotMap other) {
        return shards.stream()
                .anyMatch(shard -> other.shards.stream()
                        .anyMatch(otherShard -> !Collections.disjoint(shard.memberIds(), otherShard.memberIds())));
    }
}
