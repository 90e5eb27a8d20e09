package io.ringstream.internal.admin;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.fetch.EndOffsetFetcher;
import io.ringstream.internal.fetch.EndOffsetFetcher.PartitionOffsets;
import io.ringstream.internal.fetch.OffsetResolver;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.GroupState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.StreamState;
import io.ringstream.internal.rpc.AgentRegistryRpc;
import io.ringstream.internal.rpc.Lease;
import io.ringstream.internal.rpc.NodeHealthTracker;
import io.ringstream.internal.rpc.ReplicaStatusReader;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Finds, for one state, the groups that have no subscription and block retention, and the subscriptions whose stream is missing
 * or has never had a record. It calls only {@code respondingNodes}, which have just passed a check.
 */
final class GroupProblemFinder {
    /** A subscription is not reported before this age, because a consumer often starts shortly before its producer. */
    static final long STARTUP_GRACE_MILLIS = 5000;

    private final NodeHealthTracker healthTracker;
    private final AgentRegistryRpc registryRpc;
    private final EndOffsetFetcher endOffsetFetcher;
    private final OffsetResolver offsetResolver;
    private final ReplicaStatusReader statusReader;
    private final ClusterState state;
    private final Set<NodeState> respondingNodes;

    GroupProblemFinder(
            NodeHealthTracker healthTracker,
            AgentRegistryRpc registryRpc,
            EndOffsetFetcher endOffsetFetcher,
            OffsetResolver offsetResolver,
            ReplicaStatusReader statusReader,
            ClusterState state,
            Set<NodeState> respondingNodes) {
        this.healthTracker = healthTracker;
        this.registryRpc = registryRpc;
        this.endOffsetFetcher = endOffsetFetcher;
        this.offsetResolver = offsetResolver;
        this.statusReader = statusReader;
        this.state = state;
        this.respondingNodes = respondingNodes;
    }

    /** Dead-letter streams are expected to be missing or empty. */
    static boolean isDeadLetterStream(String streamName) {
        return streamName.startsWith("dead:");
    }

    /** Omits a stream whose offsets cannot be read, since the unreachable node is reported separately. */
    CompletableFuture<List<String>> findProblems() {
        CompletableFuture<List<String>> missingStreamProblems =
                MissingStreamRegistry.findProblems(registryRpc, state, respondingNodes);
        return Futures.collectAll(state.streams().values().stream()
                        .filter(stream -> !stream.groups().isEmpty())
                        .map(stream -> Futures.recover(checkStream(stream), _ -> completedFuture(List.of())))
                        .toList())
                .thenCombine(
                        missingStreamProblems,
                        (problemsByStream, otherProblems) -> HealthMessages.truncateMessages(
                                Stream.concat(problemsByStream.stream().flatMap(List::stream), otherProblems.stream())
                                        .toList(),
                                "groups"));
    }

    /** Reads the first partition, and the others only if that one does not rule out both problems. */
    private CompletableFuture<List<String>> checkStream(StreamState stream) {
        boolean mayBeUnused = !isDeadLetterStream(stream.name())
                && stream.partitions().stream()
                        .allMatch(partition -> partition.activeSegment().base().equals(Position.START));
        boolean hasRetention = !stream.retention().keepsAll();
        if ((!mayBeUnused && !hasRetention) || !areChainsResponding(stream)) {
            return completedFuture(List.of());
        }
        PartitionId firstPartitionId = stream.getPartitionId(0);
        return fetchOffsets(firstPartitionId).thenCompose(firstOffsets -> {
            Map<PartitionId, PartitionOffsets> sample = Map.of(firstPartitionId, firstOffsets);
            boolean needsAllPartitions = stream.groups().values().stream()
                    .anyMatch(group -> isSubscribed(group, sample)
                            ? mayBeUnused && firstOffsets.end().equals(Position.START)
                            : hasRetention);
            return needsAllPartitions
                    ? Futures.collectSuccesses(stream.listPartitionIds(), this::fetchOffsets)
                            .thenCompose(offsets -> checkGroups(stream, offsets, mayBeUnused))
                    : completedFuture(List.of());
        });
    }

    private CompletableFuture<PartitionOffsets> fetchOffsets(PartitionId partitionId) {
        return endOffsetFetcher.fetchPartitionOffsets(statusReader, state, partitionId);
    }

    private boolean areChainsResponding(StreamState stream) {
        return stream.listPartitionIds().stream().map(state::getChain).allMatch(respondingNodes::containsAll);
    }

    private CompletableFuture<List<String>> checkGroups(
            StreamState stream, Map<PartitionId, PartitionOffsets> offsets, boolean mayBeUnused) {
        if (offsets.size() < stream.partitions().size()) {
            return completedFuture(List.of());
        }
        boolean isUnused = mayBeUnused
                && offsets.values().stream().map(PartitionOffsets::end).allMatch(Position.START::equals);
        var planner = new RetentionPlanner(healthTracker, offsetResolver, state, stream, offsets);
        return Futures.collectAll(stream.groups().values().stream()
                        .map(group -> isUnused
                                ? completedFuture(checkUnusedStream(stream, group, offsets))
                                : checkRetention(stream, group, offsets, planner))
                        .toList())
                .thenApply(
                        problems -> problems.stream().flatMap(Optional::stream).toList());
    }

    private Optional<String> checkUnusedStream(
            StreamState stream, GroupState group, Map<PartitionId, PartitionOffsets> offsets) {
        return streamLeaseAges(group, offsets).anyMatch(ageMillis -> ageMillis >= STARTUP_GRACE_MILLIS)
                ? Optional.of("group '" + group.name() + "' is subscribed to stream '" + stream.name()
                        + "', to which nothing has been published; check the stream's name")
                : Optional.empty();
    }

    private CompletableFuture<Optional<String>> checkRetention(
            StreamState stream,
            GroupState group,
            Map<PartitionId, PartitionOffsets> offsets,
            RetentionPlanner planner) {
        if (isSubscribed(group, offsets)) {
            return completedFuture(Optional.empty());
        }
        long lag = offsets.entrySet().stream()
                .mapToLong(entry ->
                        entry.getValue().computeLag(group, entry.getKey().index()))
                .sum();
        return Futures.collectAll(stream.listPartitionIds().stream()
                        .map(partitionId -> planner.isBlockedBy(partitionId, group))
                        .toList())
                .thenApply(blockedFlags -> blockedFlags.contains(true)
                        ? Optional.of("group '" + group.name() + "' of stream '" + stream.name()
                                + "' has no subscription and blocks retention, with a lag of " + lag
                                + "; run the group, or delete it with 'groups delete'")
                        : Optional.empty());
    }

    private boolean isSubscribed(GroupState group, Map<PartitionId, PartitionOffsets> offsets) {
        return streamLeaseAges(group, offsets).findAny().isPresent();
    }

    /** The age in milliseconds of each unexpired lease. A fencing token is the head's time when the lease was granted. */
    private LongStream streamLeaseAges(GroupState group, Map<PartitionId, PartitionOffsets> offsets) {
        return offsets.entrySet().stream().mapMultiToLong((entry, ages) -> {
            Long nowMillis = healthTracker.estimateClockMillis(state.getHead(entry.getKey()));
            if (nowMillis != null) {
                Lease lease = entry.getValue().findLiveLease(group, nowMillis);
                if (lease != null) {
                    ages.accept(nowMillis - lease.token());
                }
            }
        });
    }
}
