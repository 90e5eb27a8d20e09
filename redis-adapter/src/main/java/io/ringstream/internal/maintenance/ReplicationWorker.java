package io.ringstream.internal.maintenance;

import io.ringstream.internal.admin.RepairCapacity;
import io.ringstream.internal.concurrent.CoalescingTask;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.concurrent.RateLimitedLogger;
import io.ringstream.internal.consensus.ClusterChangeNotifier;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.failover.SegmentSealer;
import io.ringstream.internal.gossip.AgentMembership;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.Partition;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Replica;
import io.ringstream.internal.metadata.ReplicationTask;
import io.ringstream.internal.rpc.NodeClient;
import io.ringstream.internal.rpc.NodeHealthTracker;
import io.ringstream.internal.rpc.NodeInfo;
import io.ringstream.internal.rpc.ReplicaStatus;
import io.ringstream.internal.rpc.ReplicaStatusReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntPredicate;

/**
 * Repairs sealed segments, so that they are replicated on the nodes of their partition's chain. One iteration selects
 * partitions, reads the status of their unverified replicas, commits replication tasks, runs them, and commits the new replicas.
 */
final class ReplicationWorker {
    /** Gives priority to the writes that a failover has delayed, and combines a burst of view changes into one iteration. */
    private static final long DEBOUNCE_MILLIS = 300;

    private static final long RETRY_MILLIS = 500;
    private static final long MEMORY_RETRY_MILLIS = 2000;

    /** If no repair progresses for this time plus some rank delays, this agent also repairs the partitions of other agents. */
    private static final long TAKEOVER_DELAY_MILLIS = 5000;

    private static final int TAKEOVER_RANK_DELAY_FACTOR = 12;
    private static final int MAX_PARTITIONS_PER_ITERATION = 2048;
    private static final long MAX_BYTES_PER_ITERATION = 64 << 20;

    private final EventLoop loop;
    private final ClusterStateStore stateStore;
    private final ClusterChangeNotifier changeNotifier;
    private final NodeClient nodeClient;
    private final NodeHealthTracker healthTracker;
    private final AgentMembership membership;
    private final ReplicationTaskRunner taskRunner;
    private final NodeDecommissioner decommissioner;
    private final RateLimitedLogger log;
    private final CoalescingTask task;

    /** A hash of the replicas of all repairable partitions. A change means that some agent has made progress. */
    private int backlogHash;

    private long backlogChangeMillis;
    private int attemptCount;
    private int roundRobinIndex;

    ReplicationWorker(
            EventLoop loop,
            ClusterStateStore stateStore,
            ClusterChangeNotifier changeNotifier,
            NodeClient nodeClient,
            NodeHealthTracker healthTracker,
            AgentMembership membership,
            ReplicationTaskRunner taskRunner,
            NodeDecommissioner decommissioner) {
        this.loop = loop;
        this.stateStore = stateStore;
        this.changeNotifier = changeNotifier;
        this.nodeClient = nodeClient;
        this.healthTracker = healthTracker;
        this.membership = membership;
        this.taskRunner = taskRunner;
        this.decommissioner = decommissioner;
        this.log = new RateLimitedLogger(ReplicationWorker.class, loop);
        this.task = new CoalescingTask(loop, this::runIteration);
    }

    void start() {
        stateStore.addListener((previous, current) -> {
            if (previous.epoch() != current.epoch()) {
                task.suspendFor(DEBOUNCE_MILLIS + SegmentSealer.estimateSealMillis(current));
            }
        });
        changeNotifier.addListener(() -> task.scheduleWithin(DEBOUNCE_MILLIS));
        membership.addListener(() -> task.scheduleWithin(DEBOUNCE_MILLIS));
        task.scheduleWithin(DEBOUNCE_MILLIS);
    }

    private CompletableFuture<Void> runIteration() {
        ClusterState state = stateStore.getState();
        boolean needsRepair = state.getPartitionsById().entrySet().stream()
                .anyMatch(entry -> ReplicationPlanner.needsRepair(state, entry.getKey(), entry.getValue(), _ -> true));
        List<NodeState> nodesToCheck = needsRepair ? healthTracker.filterUsable(state.nodes()) : List.of();
        return Futures.collectSuccesses(nodesToCheck, nodeClient::checkNode)
                .thenCompose(nodeInfos -> repairAndDecommission(List.copyOf(nodeInfos.values()), needsRepair));
    }

    /** @param needsRepair whether any partition needs repair, even if no node has the memory for it */
    private CompletableFuture<Void> repairAndDecommission(List<NodeInfo> nodeInfos, boolean needsRepair) {
        ClusterState state = stateStore.getState();
        List<PartitionId> backlog = needsRepair ? listRepairablePartitions(state, nodeInfos) : List.of();
        if (needsRepair && backlog.isEmpty()) {
            RepairCapacity.findProblems(state, nodeInfos).stream()
                    .findFirst()
                    .ifPresent(problem -> log.warn("memory", "Replicas are missing, and {}", problem));
        }
        recordBacklog(state, backlog);
        List<PartitionId> selected = selectPartitions(state, backlog);
        CompletableFuture<Void> iteration = (selected.isEmpty()
                        ? Futures.completedVoid()
                        : repairPartitions(state, selected, nodeInfos))
                .thenCompose(_ -> decommissioner.decommissionDrainedNodes());
        Futures.addCallbacks(
                iteration,
                _ -> {
                    if (!backlog.isEmpty() || state.nodes().stream().anyMatch(NodeState::draining)) {
                        boolean hasStateChanged = stateStore.getState().version() > state.version();
                        task.scheduleWithin(hasStateChanged ? 0 : RETRY_MILLIS);
                    } else if (needsRepair) {
                        task.scheduleWithin(MEMORY_RETRY_MILLIS);
                    }
                },
                failure -> {
                    log.warn("repair", "Repair is blocked: {}", failure.getMessage());
                    task.scheduleWithin(RETRY_MILLIS);
                });
        return iteration;
    }

    private List<PartitionId> listRepairablePartitions(ClusterState state, List<NodeInfo> nodeInfos) {
        var capacity = new RepairCapacity(state, nodeInfos);
        List<PartitionId> repairable = new ArrayList<>();
        state.getPartitionsById().forEach((partitionId, partition) -> {
            if (ReplicationPlanner.needsRepair(
                    state, partitionId, partition, createCapacityFilter(state, capacity, partition))) {
                repairable.add(partitionId);
            }
        });
        return repairable;
    }

    private void recordBacklog(ClusterState state, List<PartitionId> backlog) {
        int hash = 0;
        for (PartitionId partitionId : backlog) {
            hash = 31 * hash + state.getPartition(partitionId).listReplicas().hashCode();
        }
        if (hash != backlogHash) {
            backlogHash = hash;
            backlogChangeMillis = loop.nowMillis();
        }
    }

    /** Selects round-robin, so that partitions whose repair keeps failing do not starve the others. */
    private List<PartitionId> selectPartitions(ClusterState state, List<PartitionId> backlog) {
        boolean isStalled = loop.nowMillis() - backlogChangeMillis
                > TAKEOVER_DELAY_MILLIS + TAKEOVER_RANK_DELAY_FACTOR * membership.getRankDelayMillis();
        List<PartitionId> candidates = backlog.stream()
                .filter(partitionId ->
                        isStalled || membership.isAssignedTask(partitionId.streamId() + partitionId.index()))
                .toList();
        List<PartitionId> selected = new ArrayList<>();
        long bytes = 0;
        while (selected.size() < Math.min(candidates.size(), MAX_PARTITIONS_PER_ITERATION)
                && bytes < MAX_BYTES_PER_ITERATION) {
            roundRobinIndex = (roundRobinIndex + 1) % candidates.size();
            PartitionId partitionId = candidates.get(roundRobinIndex);
            selected.add(partitionId);
            bytes += ReplicationTaskRunner.countSealedBytes(state.getPartition(partitionId));
        }
        return selected;
    }

    private CompletableFuture<Void> repairPartitions(
            ClusterState state, List<PartitionId> partitionIds, List<NodeInfo> nodeInfos) {
        int attemptNumber = attemptCount++;
        return readUnverifiedReplicas(state, partitionIds)
                .thenCompose(statuses -> stateStore.update(current ->
                        current.epoch() == state.epoch() ? planTasks(current, statuses, nodeInfos) : current))
                .thenCompose(planned -> taskRunner.runTasks(
                        planned,
                        partitionIds,
                        new RepairAttempt(attemptNumber, new RepairCapacity(planned, nodeInfos))))
                // If the view has changed meanwhile, an update now would make its seal repeat a Paxos round.
                .thenCompose(completedTasks -> task.awaitResume().thenCompose(_ -> commitTasks(completedTasks)));
    }

    /** The result has a map for each of {@code partitionIds}, without the replicas whose node did not reply. */
    private CompletableFuture<Map<PartitionId, Map<Replica, ReplicaStatus>>> readUnverifiedReplicas(
            ClusterState state, List<PartitionId> partitionIds) {
        var statusReader = new ReplicaStatusReader(nodeClient, state);
        return Futures.collectSuccesses(partitionIds, partitionId -> {
            List<Replica> replicas = state.getPartition(partitionId).sealedSegments().stream()
                    .flatMap(segment -> ReplicationPlanner.listVerifiableReplicas(state, segment).stream())
                    .filter(replica -> healthTracker.isUsable(state.getNode(replica.nodeId())))
                    .distinct()
                    .toList();
            return Futures.collectSuccesses(
                    replicas, replica -> statusReader.readStatus(partitionId, replica, /* withLeases= */ false));
        });
    }

    private ClusterState planTasks(
            ClusterState state,
            Map<PartitionId, Map<Replica, ReplicaStatus>> statusesByPartition,
            List<NodeInfo> nodeInfos) {
        var capacity = new RepairCapacity(state, nodeInfos);
        return state.mapPartitions((partitionId, partition) -> {
            Map<Replica, ReplicaStatus> statuses = statusesByPartition.get(partitionId);
            return statuses == null || partition.activeSegment().sealing()
                    ? partition
                    : planPartition(state, partitionId, statuses, capacity);
        });
    }

    private Partition planPartition(
            ClusterState state,
            PartitionId partitionId,
            Map<Replica, ReplicaStatus> statuses,
            RepairCapacity capacity) {
        Partition original = state.getPartition(partitionId);
        Partition verified = ReplicationPlanner.pruneReplicas(
                state, partitionId, ReplicationPlanner.verifyReplicas(original, statuses, state.version()));
        // A task that waits for memory is replaced, because it would block the tasks that free memory on its target.
        if (canContinueTask(state, capacity, verified)) {
            return verified;
        }
        capacity.removeReservation(original);
        Partition planned = verified.withReplicationTask(ReplicationPlanner.planNextTask(
                state, partitionId, verified, createCapacityFilter(state, capacity, verified)));
        capacity.addReservation(planned);
        return planned;
    }

    private CompletableFuture<Void> commitTasks(Map<PartitionId, ReplicationTask> completedTasks) {
        return Futures.toVoid(stateStore.update(current -> current.mapPartitions((partitionId, partition) -> {
            ReplicationTask completed = completedTasks.get(partitionId);
            return completed != null && completed.equals(partition.replicationTask())
                    ? ReplicationPlanner.pruneReplicas(
                            current, partitionId, ReplicationPlanner.completeTask(partition, completed))
                    : partition;
        })));
    }

    private boolean canContinueTask(ClusterState state, RepairCapacity capacity, Partition partition) {
        ReplicationTask replicationTask = partition.replicationTask();
        return replicationTask != null
                && replicationTask.targetNodeIds().stream()
                        .allMatch(nodeId ->
                                hasFreeMemory(state, nodeId) && capacity.canContinueTask(partition, nodeId, 0));
    }

    /** Accepts the ids of the nodes that have the memory for the next task of {@code partition}. */
    private IntPredicate createCapacityFilter(ClusterState state, RepairCapacity capacity, Partition partition) {
        return nodeId -> hasFreeMemory(state, nodeId) && capacity.canStartTask(partition, nodeId);
    }

    private boolean hasFreeMemory(ClusterState state, int nodeId) {
        return healthTracker.getMemoryFailure(state.getNode(nodeId)) == null;
    }
}
