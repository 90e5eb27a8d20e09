package io.ringstream.internal.metadata;

import io.ringstream.Retention;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.StreamOptions;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The state transitions that change streams and groups. Each takes a {@code state} whose {@code version} is already the
 * next one, and returns the updated state.
 */
public final class StreamTransitions {
    /** Every update rewrites the whole state, so this limit on its size bounds the duration of a failover. */
    public static final int MAX_PARTITIONS_IN_CLUSTER = 65_536;

    /** The limit for each stream. */
    public static final int MAX_GROUPS = 256;

    private StreamTransitions() {}

    /**
     * Adds a stream with {@code options}, unless a stream called {@code name} exists.
     *
     * @throws RingstreamException with {@code CONFLICT} if that would exceed {@link #MAX_PARTITIONS_IN_CLUSTER}
     */
    public static ClusterState createStream(ClusterState state, String name, StreamOptions options) {
        if (state.streams().containsKey(name)) {
            return state;
        }
        if (state.countPartitions() + options.partitions() > MAX_PARTITIONS_IN_CLUSTER) {
            throw new RingstreamException(
                    Reason.CONFLICT,
                    "stream '" + name + "' would take the cluster past its limit of " + MAX_PARTITIONS_IN_CLUSTER
                            + " partitions in all; it has " + state.countPartitions());
        }
        var placement = new ChainPlacement(state);
        List<Partition> partitions = IntStream.range(0, options.partitions())
                .mapToObj(index ->
                        Segment.create(state.version(), Position.START, placement.computeChain(name, options, index)))
                .map(segment -> new Partition(List.of(), segment, null, null, Position.START))
                .toList();
        return state.withStream(
                        new StreamState(state.nextId(), name, options, partitions, Map.of(), Retention.keepAll()))
                .incrementNextId();
    }

    /** Replaces {@code stream} with a tombstone. A later stream with the same name is kept. */
    public static ClusterState deleteStream(ClusterState state, StreamState stream) {
        if (!state.hasPartition(stream.getPartitionId(0))) {
            return state;
        }
        Map<String, StreamState> streams = new LinkedHashMap<>(state.streams());
        streams.remove(stream.name());
        return state.withStreams(
                streams,
                Stream.concat(state.tombstones().stream(), Stream.of(createTombstone(stream)))
                        .toList());
    }

    /**
     * Adds a tombstone for each deleted stream that {@code restoredState} knows. A node that was restored from an old
     * snapshot has the keys of those streams again.
     *
     * @param restoredState the state that such a node stores, or null if it stores none
     */
    public static ClusterState restoreTombstones(ClusterState state, @Nullable ClusterState restoredState) {
        if (restoredState == null || !restoredState.id().equals(state.id())) {
            return state;
        }
        Stream<StreamTombstone> restored = Stream.concat(
                        restoredState.tombstones().stream(),
                        restoredState.streams().values().stream().map(StreamTransitions::createTombstone))
                .filter(tombstone -> tombstone.id() < state.nextId()
                        && !state.hasPartition(tombstone.listPartitionIds().getFirst()));
        return state.withStreams(
                state.streams(),
                Stream.concat(state.tombstones().stream(), restored).distinct().toList());
    }

    /** Removes {@code tombstones}, whose streams must have no keys left on any node. */
    public static ClusterState removeTombstones(ClusterState state, Collection<StreamTombstone> tombstones) {
        return state.withStreams(
                state.streams(),
                state.tombstones().stream()
                        .filter(tombstone -> !tombstones.contains(tombstone))
                        .toList());
    }

    /**
     * Applies {@code update} to the current metadata of {@code stream}, which may come from an earlier state.
     *
     * @throws RingstreamException with {@code NOT_FOUND} if {@code stream} has been deleted
     */
    public static ClusterState updateStream(ClusterState state, StreamState stream, UnaryOperator<StreamState> update) {
        if (!state.hasPartition(stream.getPartitionId(0))) {
            throw new RingstreamException(Reason.NOT_FOUND, "stream '" + stream.name() + "' was deleted");
        }
        return state.withStream(update.apply(state.requireStream(stream.name())));
    }

    /**
     * Adds a group to {@code stream}, unless it has a group called {@code name}.
     *
     * @param startPositions see {@link GroupState#startPositions}
     * @param limit see {@link GroupState#limit}
     * @throws RingstreamException with {@code NOT_FOUND} if {@code stream} has been deleted, or with {@code CONFLICT} if
     *     it has {@link #MAX_GROUPS} groups
     */
    public static ClusterState createGroup(
            ClusterState state,
            StreamState stream,
            String name,
            List<CommittedPosition> startPositions,
            Position limit) {
        Map<String, GroupState> groups = state.requireStream(stream.name()).groups();
        if (groups.containsKey(name)) {
            return state;
        }
        if (groups.size() >= MAX_GROUPS) {
            throw new RingstreamException(
                    Reason.CONFLICT,
                    "stream '" + stream.name() + "' has reached its limit of " + MAX_GROUPS + " groups");
        }
        var group = new GroupState(state.nextId(), name, 1, startPositions, limit);
        return updateStream(state, stream, current -> current.withGroup(group)).incrementNextId();
    }

    private static StreamTombstone createTombstone(StreamState stream) {
        return new StreamTombstone(
                stream.id(), stream.name(), stream.partitions().size());
    }
}
