package io.ringstream;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The progress of a consumer group, as of its last commits.
 *
 * @param stream the stream's name
 * @param name the group's name
 * @param lag the number of stored records that the group has not processed
 * @param oldestAge the age of the oldest such record, or zero if there is none
 * @param partitions the group's progress in each partition, by index
 * @see Group#describe()
 */
public record GroupInfo(String stream, String name, long lag, Duration oldestAge, List<Partition> partitions) {
    /**
     * The progress of a consumer group in one partition.
     *
     * @param index the partition's index
     * @param lag the number of stored records in the partition that the group has not processed
     * @param holder the id of the subscription that owns the partition's lease, or null if there is no owner
     * @param pending the offsets of unfinished records: those in flight, and those that wait for an earlier record with
     *     the same key
     * @param stalls the records that fail repeatedly
     * @param crashes the number of consecutive owners whose lease expired without being released
     */
    public record Partition(
            int index, long lag, @Nullable String holder, List<Long> pending, List<Stall> stalls, int crashes) {}

    /** {@return the records that fail repeatedly, from all partitions} */
    public List<Stall> stalls() {
        return partitions.stream()
                .flatMap(partition -> partition.stalls().stream())
                .toList();
    }
}
