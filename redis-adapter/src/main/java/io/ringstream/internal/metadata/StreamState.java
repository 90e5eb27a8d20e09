package io.ringstream.internal.metadata;

import io.ringstream.Retention;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.StreamOptions;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.stream.IntStream;

/**
 * The metadata of one stream.
 *
 * @param id distinguishes it from an earlier stream with the same name
 * @param name the stream's name
 * @param options the options that it was created with, which never change
 * @param partitions its partitions by index
 * @param groups its consumer groups by name, in order of creation
 * @param retention its retention policy
 */
public record StreamState(
        int id,
        String name,
        StreamOptions options,
        List<Partition> partitions,
        Map<String, GroupState> groups,
        Retention retention) {

    /** Returns the id of the partition at {@code index}. */
    public PartitionId getPartitionId(int index) {
        return new PartitionId(name, id, index);
    }

    /** Returns the ids of all partitions, in index order. */
    public List<PartitionId> listPartitionIds() {
        return IntStream.range(0, partitions.size())
                .mapToObj(this::getPartitionId)
                .toList();
    }

    /**
     * Returns the group called {@code groupName}.
     *
     * @throws RingstreamException with {@code NOT_FOUND} if there is none
     */
    public GroupState requireGroup(String groupName) {
        GroupState group = groups.get(groupName);
        if (group == null) {
            throw new RingstreamException(Reason.NOT_FOUND, "stream '" + name + "' has no group '" + groupName + "'");
        }
        return group;
    }

    /** Returns this stream with each partition replaced by the result of {@code mapper}. */
    public StreamState mapPartitions(BiFunction<PartitionId, Partition, Partition> mapper) {
        List<Partition> updated = new ArrayList<>(partitions.size());
        for (int index = 0; index < partitions.size(); index++) {
            updated.add(mapper.apply(getPartitionId(index), partitions.get(index)));
        }
        return new StreamState(id, name, options, List.copyOf(updated), groups, retention);
    }

    /** Returns this stream with another {@code retention}. */
    public StreamState withRetention(Retention retention) {
        return new StreamState(id, name, options, partitions, groups, retention);
    }

    /** Returns this stream with {@code group} added, or in place of the group with the same name. */
    public StreamState withGroup(GroupState group) {
        Map<String, GroupState> updated = new LinkedHashMap<>(groups);
        updated.put(group.name(), group);
        return new StreamState(id, name, options, partitions, updated, retention);
    }

    /** Returns this stream without {@code group}. A later group with the same name is kept. */
    public StreamState withoutGroup(GroupState group) {
        Map<String, GroupState> updated = new LinkedHashMap<>(groups);
        updated.values().removeIf(other -> other.id() == group.id());
        return new StreamState(id, name, options, partitions, updated, retention);
    }
}
