package io.ringstream.internal.maintenance;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.ringstream.internal.admin.RetentionPlanner;
import io.ringstream.internal.concurrent.CoalescingTask;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.concurrent.RateLimitedLogger;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.fetch.EndOffsetFetcher;
import io.ringstream.internal.fetch.OffsetResolver;
import io.ringstream.internal.gossip.AgentMembership;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.Replica;
import io.ringstream.internal.metadata.StreamState;
import io.ringstream.internal.rpc.NodeClient;
import io.ringstream.internal.rpc.NodeHealthTracker;
import io.ringstream.internal.rpc.ReplicaStatusReader;
import io.ringstream.internal.rpc.TrimRpc;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Applies the streams' retention rules. It commits a higher log start before it deletes entries, so that no reader or audit reports
 * trimmed records as lost.
 */
final class RetentionEnforcer {
    private static final long INTERVAL_MILLIS = 2000;

    /** Retention is a single task for one agent, so that all log starts advance in one state update. */
    private static final long TASK_ID = 0;

    private final EventLoop loop;
    private final ClusterStateStore stateStore;
    private final NodeClient nodeClient;
    private final NodeHealthTracker healthTracker;
    private final AgentMembership membership;
    private final EndOffsetFetcher endOffsetFetcher;
    private final Function<ClusterState, OffsetResolver> offsetResolverFactory;
    private final TrimRpc trimRpc;
    private final RateLimitedLogger log;
    private final CoalescingTask task;

    /** The log start that each node was last trimmed to. Only a node that is behind the state gets another call. */
    private final Map<NodeState, Map<PartitionId, Position>> trimmedPositionsByNode = new HashMap<>();

    RetentionEnforcer(
            EventLoop loop,
            ClusterStateStore stateStore,
            NodeClient nodeClient,
            NodeHealthTracker healthTracker,
            AgentMembership membership,
            EndOffsetFetcher endOffsetFetcher,
            Function<ClusterState, OffsetResolver> offsetResolverFactory) {
        this.loop = loop;
        this.stateStore = stateStore;
        this.nodeClient = nodeClient;
        this.healthTracker = healthTracker;
        this.membership = membership;
        this.endOffsetFetcher = endOffsetFetcher;
        this.offsetResolverFactory = offsetResolverFactory;
        this.trimRpc = new TrimRpc(nodeClient);
        this.log = new RateLimitedLogger(RetentionEnforcer.class, loop);
        this.task = new CoalescingTask(loop, this::runIteration);
    }

    void start() {
        loop.schedulePeriodically(INTERVAL_MILLIS, () -> task.scheduleWithin(0));
    }

    private CompletableFuture<Void> runIteration() {
        if (!membership.isAssignedTask(TASK_ID)) {
            return Futures.completedVoid();
        }
        ClusterState state = stateStore.getState();
        CompletableFuture<Void> iteration = findTrimPositions(state)
                .thenCompose(positions -> positions.isEmpty()
                        ? completedFuture(state)
                        : stateStore.update(current -> advanceLogStarts(current, state, positions)))
                .thenCompose(this::trimReplicas);
        Futures.addCallbacks(
                iteration, _ -> {}, failure -> log.warn("trim", "Retention is blocked: {}", failure.getMessage()));
        return iteration;
    }

    /** The position that each partition's log start may advance to. It omits a partition with an unreachable node. */
    private CompletableFuture<Map<PartitionId, Position>> findTrimPositions(ClusterState state) {
        var statusReader = new ReplicaStatusReader(nodeClient, state);
        OffsetResolver offsetResolver = offsetResolverFactory.apply(state);
        Map<PartitionId, Position> positions = new HashMap<>();
        return Futures.collectAll(state.streams().values().stream()
                        .filter(stream -> !stream.retention().keepsAll())
                        .map(stream -> findStreamTrimPositions(state, stream, statusReader, offsetResolver)
                                .thenAccept(positions::putAll))
                        .toList())
                .thenApply(_ -> positions);
    }

    private CompletableFuture<Map<PartitionId, Position>> findStreamTrimPositions(
            ClusterState state, StreamState stream, ReplicaStatusReader statusReader, OffsetResolver offsetResolver) {
        List<PartitionId> reachable = stream.listPartitionIds().stream()
                .filter(partitionId -> state.getChain(partitionId).stream().allMatch(healthTracker::isUsable))
                .toList();
        return Futures.collectSuccesses(
                        reachable,
                        partitionId -> endOffsetFetcher.fetchWithReplicatedLeases(statusReader, state, partitionId))
                .thenCompose(offsets -> {
                    var planner = new RetentionPlanner(healthTracker, offsetResolver, state, stream, offsets);
                    return Futures.collectSuccesses(offsets.keySet(), planner::findTrimPosition);
                });
    }

    /** Skips a partition whose groups, retention or active segment differ from {@code evaluated}: it may need the records. */
    private static ClusterState advanceLogStarts(
            ClusterState current, ClusterState evaluated, Map<PartitionId, Position> trimPositions) {
        return current.mapPartitions((partitionId, partition) -> {
            Position position = trimPositions.get(partitionId);
            if (position == null || !position.isAfter(partition.logStart())) {
                return partition;
            }
            StreamState stream = current.getStream(partitionId);
            StreamState evaluatedStream = evaluated.getStream(partitionId);
            boolean isStillValid = stream.groups().equals(evaluatedStream.groups())
                    && stream.retention().equals(evaluatedStream.retention())
                    && !partition.activeSegment().sealing()
                    && partition.activeSegment().id()
                            == evaluated
                                    .getPartition(partitionId)
                                    .activeSegment()
                                    .id();
            return isStillValid ? partition.advanceLogStart(position) : partition;
        });
    }

    private CompletableFuture<Void> trimReplicas(ClusterState state) {
        trimmedPositionsByNode.keySet().retainAll(state.nodes());
        trimmedPositionsByNode
                .values()
                .forEach(positions -> positions.keySet().removeIf(partitionId -> !state.hasPartition(partitionId)));
        List<CompletableFuture<Void>> trims = new ArrayList<>();
        state.getPartitionsById().forEach((partitionId, partition) -> {
            if (!partition.logStart().equals(Position.START)) {
                partition.listReplicas().stream()
                        .collect(Collectors.groupingBy(Replica::nodeId, TreeMap::new, Collectors.toList()))
                        .forEach((nodeId, replicas) -> trims.add(
                                trimOnNode(state.getNode(nodeId), partitionId, replicas, partition.logStart())));
            }
        });
        return Futures.toVoid(Futures.collectAll(trims));
    }

    private CompletableFuture<Void> trimOnNode(
            NodeState node, PartitionId partitionId, List<Replica> replicas, Position logStart) {
        Map<PartitionId, Position> trimmedPositions =
                trimmedPositionsByNode.computeIfAbsent(node, _ -> new HashMap<>());
        if (!healthTracker.isUsable(node) || logStart.equals(trimmedPositions.get(partitionId))) {
            return Futures.completedVoid();
        }
        return Futures.collectAll(replicas.stream()
                        .map(replica -> Futures.repeatWhileTrue(
                                loop, () -> trimRpc.trimReplica(node, partitionId, replica.id(), logStart)))
                        .toList())
                .thenRun(() -> trimmedPositions.put(partitionId, logStart));
    }
}
