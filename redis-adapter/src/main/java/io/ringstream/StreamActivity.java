package io.ringstream;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The placement and record counts of a stream's partitions, and the lag of its consumer groups.
 *
 * @param name the stream's name
 * @param partitions the partitions, by index
 * @param groups the consumer groups
 * @see Ringstream#activity()
 */
public record StreamActivity(String name, List<Partition> partitions, List<Group> groups) {
    /**
     * One partition. Its counts are null while it is unreachable or moving to other nodes.
     *
     * @param chain the addresses of the partition's replicas, head first
     * @param published the number of records ever appended to the partition
     * @param stored the number of those records that have not been deleted
     */
    public record Partition(
            List<String> chain,
            @Nullable Long published,
            @Nullable Long stored) {}

    /**
     * One consumer group, as of its last commits.
     *
     * @param name the group's name
     * @param lag the number of stored records that the group has not processed, or null if a partition has no counts
     * @param consumers the number of subscriptions that own at least one partition
     * @param stalls the number of records that fail repeatedly
     */
    public record Group(String name, @Nullable Long lag, int consumers, int stalls) {}
}
