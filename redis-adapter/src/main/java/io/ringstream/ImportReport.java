package io.ringstream;

import java.util.List;

/**
 * The result of one run of an import.
 *
 * @param added the number of entries that this run copied
 * @param withoutKey the number of those entries that lack the key field and therefore have the empty key
 * @param outrun always false, because an import fails if the source may have deleted entries that were not copied
 * @param groups the result for each consumer group of the source; empty if groups were not imported
 * @see RecordStream#importFrom(RedisStream)
 */
public record ImportReport(long added, long withoutKey, boolean outrun, List<Group> groups) {
    /**
     * The result for one consumer group of the source.
     *
     * @param name the group's name
     * @param placed whether the group's position was imported; false if the group has already had a subscription in
     *     this cluster and therefore keeps its own position
     * @param pending the number of the source's pending entries that are delivered to the group again
     */
    public record Group(String name, boolean placed, long pending) {}
}
