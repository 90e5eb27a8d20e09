package io.ringstream.internal.admin;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.ringstream.GroupInfo;
import io.ringstream.Start;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.concurrent.Polling;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.fetch.EndOffsetFetcher;
import io.ringstream.internal.fetch.EndOffsetFetcher.PartitionOffsets;
import io.ringstream.internal.fetch.EndOffsetFetcher.StreamOffsets;
import io.ringstream.internal.fetch.StartPositionResolver;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.CommittedPosition;
import io.ringstream.internal.metadata.GroupState;
import io.ringstream.internal.metadata.Partition;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.StreamState;
import io.ringstream.internal.metadata.StreamTransitions;
import io.ringstream.internal.rpc.Lease;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Creates, describes, resets and deletes consumer groups. */
public final class GroupAdmin {
    private static final long RESET_TIMEOUT_MILLIS = 3000;
    private static final long RESET_POLL_MILLIS = 50;

    /** A {@link Start} as one position per partition, with the offsets that it was resolved against. */
    private record ResolvedStart(StreamOffsets offsets, List<CommittedPosition> positions) {
        long computeLag() {
            return IntStream.range(0, positions.size())
                    .mapToLong(index ->
                            offsets.partitions().get(index).storedRanges().computeLag(positions.get(index)))
                    .sum();
        }
    }

    private final EventLoop loop;
    private final ClusterStateStore stateStore;
    private final EndOffsetFetcher endOffsetFetcher;
    private final StartPositionResolver startPositionResolver;
    private final GroupDescriber describer;

    GroupAdmin(
            EventLoop loop,
            ClusterStateStore stateStore,
            EndOffsetFetcher endOffsetFetcher,
            StartPositionResolver startPositionResolver,
            GroupDescriber describer) {
        this.loop = loop;
        this.stateStore = stateStore;
        this.endOffsetFetcher = endOffsetFetcher;
        this.startPositionResolver = startPositionResolver;
        this.describer = describer;
    }

    /**
     * Creates a group, unless it exists.
     *
     * @param streamName the stream
     * @param groupName the group
     * @param start where a new group starts
     * @return completes once the group is committed
     */
    public CompletableFuture<Void> createGroup(String streamName, String groupName, Start start) {
        StreamState stream = stateStore.getState().streams().get(streamName);
        if (stream != null && start.equals(Start.BEGINNING)) {
            // The log starts are in the state, so this works while partitions are unreachable.
            return updateState(current -> StreamTransitions.createGroup(
                    current, stream, groupName, listLogStarts(current.requireStream(streamName)), Position.END));
        }
        return resolveStart(streamName, start)
                .thenCompose(resolved -> createGroupAt(resolved.offsets().stream(), groupName, resolved.positions()));
    }

    /**
     * Creates a group at given positions, unless it exists.
     *
     * @param stream the stream
     * @param groupName the group
     * @param startPositions by partition index, where a new group starts
     * @return completes once the group is committed
     */
    public CompletableFuture<Void> createGroupAt(
            StreamState stream, String groupName, List<CommittedPosition> startPositions) {
        return updateState(
                current -> StreamTransitions.createGroup(current, stream, groupName, startPositions, Position.END));
    }

    /**
     * Creates a group, unless it exists or its stream does not.
     *
     * @param streamName the stream
     * @param groupName the group
     * @param start where a new group starts
     * @return fails if {@code start} is a time in the future, even if the stream does not exist
     */
    public CompletableFuture<Void> createGroupIfStreamExists(String streamName, String groupName, Start start) {
        return stateStore.refresh().thenCompose(state -> {
            StreamState stream = state.streams().get(streamName);
            if (stream == null) {
                return startPositionResolver.awaitStartTime(start);
            }
            return stream.groups().containsKey(groupName)
                    ? Futures.completedVoid()
                    : createGroup(streamName, groupName, start);
        });
    }

    /**
     * Describes a group.
     *
     * @param streamName the stream
     * @param groupName the group
     * @return its lag, lease owners and failing records, as of its last commits
     */
    public CompletableFuture<GroupInfo> describeGroup(String streamName, String groupName) {
        return describer.describeGroup(streamName, groupName);
    }

    /**
     * Moves a group in all partitions with one state update. The lease owners then restart from the new positions.
     *
     * @param streamName the stream
     * @param groupName the group
     * @param start the new position
     * @param dryRun true to only compute the result
     * @return the group's lag at {@code start}
     */
    public CompletableFuture<Long> resetGroup(String streamName, String groupName, Start start, boolean dryRun) {
        return resolveStart(streamName, start).thenCompose(resolved -> {
            GroupState group = resolved.offsets().stream().requireGroup(groupName);
            CompletableFuture<Void> reset = dryRun
                    ? Futures.completedVoid()
                    : startNewGeneration(resolved.offsets(), group, resolved.positions())
                            .thenCompose(_ -> awaitLeaseOwners(streamName, group));
            return reset.thenApply(_ -> resolved.computeLag());
        });
    }

    /**
     * Starts a new generation of a group, which invalidates its committed positions.
     *
     * @param offsets the offsets and leases of all the stream's partitions
     * @param group the group, as of {@code offsets}
     * @param startPositions by partition index, where the generation starts
     * @return completes once the generation is committed
     */
    public CompletableFuture<Void> startNewGeneration(
            StreamOffsets offsets, GroupState group, List<CommittedPosition> startPositions) {
        // A lease can outlive a reset that every node has lost. The new generation must exceed that one too.
        int highestGeneration = IntStream.range(0, offsets.partitions().size())
                .map(index -> offsets.partitions()
                        .get(index)
                        .getCommittedPosition(group, index)
                        .generation())
                .reduce(group.generation(), Math::max);
        return updateState(current -> updateGroup(
                current,
                offsets.stream(),
                group.name(),
                latest -> advanceGeneration(latest, highestGeneration, startPositions)));
    }

    /**
     * Deletes a group. Garbage collection deletes its leases later.
     *
     * @param streamName the stream
     * @param groupName the group
     * @return completes once the deletion is committed
     */
    public CompletableFuture<Void> deleteGroup(String streamName, String groupName) {
        return stateStore.refresh().thenCompose(state -> {
            StreamState stream = state.requireStream(streamName);
            GroupState group = stream.requireGroup(groupName);
            return updateState(
                    current -> StreamTransitions.updateStream(current, stream, latest -> latest.withoutGroup(group)));
        });
    }

    /**
     * Lets a group's redrive group read its dead-letter stream up to the current end.
     *
     * @param streamName the stream
     * @param groupName the group
     * @param deadLetterStreamName the group's dead-letter stream, which need not exist
     * @param redriveGroupName the group of that stream through which the records are redelivered
     * @param dryRun true to only compute the result
     * @return the number of dead-letter records that the redrive group has not finished
     */
    public CompletableFuture<Long> redriveDeadLetters(
            String streamName, String groupName, String deadLetterStreamName, String redriveGroupName, boolean dryRun) {
        return stateStore.refresh().thenCompose(state -> {
            state.requireStream(streamName).requireGroup(groupName);
            return state.streams().containsKey(deadLetterStreamName)
                    ? redriveStream(deadLetterStreamName, redriveGroupName, dryRun)
                    : completedFuture(0L);
        });
    }

    private CompletableFuture<Long> redriveStream(
            String deadLetterStreamName, String redriveGroupName, boolean dryRun) {
        return endOffsetFetcher.fetchStreamOffsets(deadLetterStreamName).thenCompose(offsets -> {
            long recordCount = countUnfinishedRecords(offsets, redriveGroupName);
            return dryRun
                    ? completedFuture(recordCount)
                    : raiseReadLimit(offsets, redriveGroupName).thenApply(_ -> recordCount);
        });
    }

    private static long countUnfinishedRecords(StreamOffsets offsets, String groupName) {
        GroupState group = offsets.stream().groups().get(groupName);
        List<PartitionOffsets> partitions = offsets.partitions();
        return IntStream.range(0, partitions.size())
                .mapToLong(index -> group == null
                        ? partitions.get(index).countRecords()
                        : partitions.get(index).computeLag(group, index))
                .sum();
    }

    /** A group has one limit for all partitions, and a dead-letter stream that was created explicitly can have several. */
    private CompletableFuture<Void> raiseReadLimit(StreamOffsets offsets, String groupName) {
        StreamState stream = offsets.stream();
        Position limit = offsets.partitions().stream()
                .filter(partition -> partition.countRecords() > 0)
                .map(PartitionOffsets::end)
                .reduce(Position.START, Position::max);
        UnaryOperator<GroupState> raiseLimit = group -> new GroupState(
                group.id(),
                group.name(),
                group.generation(),
                group.startPositions(),
                group.limit().max(limit));
        return updateState(current -> {
            ClusterState withGroup =
                    StreamTransitions.createGroup(current, stream, groupName, listLogStarts(stream), limit);
            return updateGroup(withGroup, stream, groupName, raiseLimit);
        });
    }

    /** Idempotent, because a state update is applied again if its outcome is unknown. */
    private static GroupState advanceGeneration(
            GroupState group, int highestGeneration, List<CommittedPosition> startPositions) {
        if (group.generation() > highestGeneration && group.startPositions().equals(startPositions)) {
            return group;
        }
        int generation = Math.max(group.generation(), highestGeneration) + 1;
        return new GroupState(group.id(), group.name(), generation, startPositions, group.limit());
    }

    /**
     * A lease owner delivers its prefetched records until it sees the reset. One that still has the old generation after
     * {@link #RESET_TIMEOUT_MILLIS} has crashed, or has seen the reset and is waiting for a handler.
     */
    private CompletableFuture<Void> awaitLeaseOwners(String streamName, GroupState groupBeforeReset) {
        StreamState stream = stateStore.getState().streams().get(streamName);
        int generation = stream == null
                ? 0
                : stream.groups()
                        .getOrDefault(groupBeforeReset.name(), groupBeforeReset)
                        .generation();
        CompletableFuture<Boolean> wait = Polling.waitUntil(
                loop,
                RESET_POLL_MILLIS,
                RESET_TIMEOUT_MILLIS,
                () -> endOffsetFetcher
                        .fetchStreamOffsets(streamName)
                        .thenApply(offsets -> !hasOwnerBeforeGeneration(offsets, groupBeforeReset.id(), generation)));
        // The reset is already committed, so a failure to read the leases does not fail it.
        return Futures.recover(Futures.toVoid(wait), _ -> Futures.completedVoid());
    }

    private static boolean hasOwnerBeforeGeneration(StreamOffsets offsets, int groupId, int generation) {
        return offsets.partitions().stream().anyMatch(partition -> {
            Lease lease = partition.leases().get(groupId);
            return lease != null && lease.owned() && lease.progress().generation() < generation;
        });
    }

    /** Start positions for {@link Start#BEGINNING}, so that the group reports no gap for records trimmed before it existed. */
    private static List<CommittedPosition> listLogStarts(StreamState stream) {
        List<Position> logStarts =
                stream.partitions().stream().map(Partition::logStart).toList();
        return logStarts.stream().allMatch(Position.START::equals)
                ? List.of()
                : logStarts.stream().map(CommittedPosition::at).toList();
    }

    private CompletableFuture<ResolvedStart> resolveStart(String streamName, Start start) {
        return endOffsetFetcher.withStreamOffsets(
                streamName,
                offsets -> startPositionResolver
                        .resolveStartPositions(offsets, start)
                        .thenApply(positions -> new ResolvedStart(
                                offsets,
                                positions.stream().map(CommittedPosition::at).toList())));
    }

    private static ClusterState updateGroup(
            ClusterState state, StreamState stream, String groupName, UnaryOperator<GroupState> update) {
        return StreamTransitions.updateStream(
                state, stream, latest -> latest.withGroup(update.apply(latest.requireGroup(groupName))));
    }

    private CompletableFuture<Void> updateState(UnaryOperator<ClusterState> transition) {
        return Futures.toVoid(stateStore.update(transition));
    }
}
