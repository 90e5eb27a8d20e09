package io.ringstream.internal.maintenance;

import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.Partition;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Replica;
import io.ringstream.internal.metadata.ReplicationTask;
import io.ringstream.internal.metadata.SealedSegment;
import io.ringstream.internal.rpc.NodeHealthTracker;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the replication tasks that a state lists. Large ones run sequentially, under the throttle, and small ones in parallel. */
final class ReplicationTaskRunner {
    private static final Logger log = LoggerFactory.getLogger(ReplicationTaskRunner.class);

    /** Up to this size of its sealed segments, a partition's task is bound by round trips and not by bandwidth. */
    private static final long SMALL_PARTITION_BYTES = 64 << 10;

    private static final int SMALL_QUEUE_COUNT = 16;
    private static final int LARGE_QUEUE_INDEX = 0;

    private final EventLoop loop;
    private final ClusterStateStore stateStore;
    private final NodeHealthTracker healthTracker;
    private final SegmentCopier copier;

    ReplicationTaskRunner(
            EventLoop loop, ClusterStateStore stateStore, NodeHealthTracker healthTracker, SegmentCopier copier) {
        this.loop = loop;
        this.stateStore = stateStore;
        this.healthTracker = healthTracker;
        this.copier = copier;
    }

    /** The size of the partition's sealed segments, which bounds what a task copies to each target. */
    static long countSealedBytes(Partition partition) {
        return partition.sealedSegments().stream()
                .mapToLong(SealedSegment::bytes)
                .sum();
    }

    /** Runs the tasks of {@code partitionIds}, and completes with those that succeeded on all their targets. */
    CompletableFuture<Map<PartitionId, ReplicationTask>> runTasks(
            ClusterState state, List<PartitionId> partitionIds, RepairAttempt attempt) {
        Map<PartitionId, ReplicationTask> completedTasks = new HashMap<>();
        Function<PartitionId, CompletableFuture<?>> runStep =
                partitionId -> runTask(state, partitionId, attempt, completedTasks);
        return Futures.collectSuccesses(
                        assignQueues(state, partitionIds), queue -> Futures.runSequentially(loop, queue, runStep))
                .thenApply(_ -> completedTasks);
    }

    private static Collection<List<PartitionId>> assignQueues(ClusterState state, List<PartitionId> partitionIds) {
        Map<Integer, List<PartitionId>> queues = new TreeMap<>();
        int smallCount = 0;
        for (PartitionId partitionId : partitionIds) {
            if (state.hasPartition(partitionId)) {
                boolean isSmall = countSealedBytes(state.getPartition(partitionId)) <= SMALL_PARTITION_BYTES;
                int queueIndex = isSmall ? 1 + smallCount++ % SMALL_QUEUE_COUNT : LARGE_QUEUE_INDEX;
                queues.computeIfAbsent(queueIndex, _ -> new ArrayList<>()).add(partitionId);
            }
        }
        return queues.values();
    }

    private CompletableFuture<Void> runTask(
            ClusterState state,
            PartitionId partitionId,
            RepairAttempt attempt,
            Map<PartitionId, ReplicationTask> completedTasks) {
        ReplicationTask task = state.getPartition(partitionId).replicationTask();
        if (task == null || !task.targetNodeIds().stream().map(state::getNode).allMatch(this::acceptsWrites)) {
            return Futures.completedVoid();
        }
        logTask(state, partitionId, task, "started");
        CompletableFuture<Void> copy = Futures.runSequentially(
                        loop,
                        task.targetNodeIds(),
                        nodeId -> copier.copyToNode(state, partitionId, task, nodeId, attempt))
                .thenRun(() -> {
                    completedTasks.put(partitionId, task);
                    logTask(state, partitionId, task, "finished");
                });
        return Futures.recover(copy, failure -> {
            logTask(state, partitionId, task, "failed: " + failure.getMessage());
            // Canceling the task lets its damaged or partial replicas be deleted. After any other failure it resumes.
            return failure.reason() == Reason.CONFLICT || failure.reason() == Reason.NODE_FULL
                    ? cancelTask(partitionId, task)
                    : Futures.completedVoid();
        });
    }

    private boolean acceptsWrites(NodeState node) {
        return healthTracker.isUsable(node) && healthTracker.getMemoryFailure(node) == null;
    }

    private CompletableFuture<Void> cancelTask(PartitionId partitionId, ReplicationTask task) {
        return Futures.toVoid(stateStore.update(current -> current.mapPartitions(
                (id, partition) -> id.equals(partitionId) && task.equals(partition.replicationTask())
                        ? partition.withReplicationTask(null)
                        : partition)));
    }

    private static void logTask(ClusterState state, PartitionId partitionId, ReplicationTask task, String event) {
        if (!log.isDebugEnabled()) {
            return;
        }
        Partition partition = state.getPartition(partitionId);
        List<SealedSegment> segments =
                partition.sealedSegments().stream().filter(task::covers).toList();
        long baseOffset =
                segments.isEmpty() ? task.start().offset() : segments.getFirst().baseOffset();
        Stream<Integer> sourceNodeIds = segments.stream()
                .flatMap(segment -> segment.replicas().stream())
                .map(Replica::nodeId)
                .distinct();
        log.debug(
                "Repair of {}, offsets {} to {}, from {} to {} {}",
                partitionId,
                Math.max(baseOffset, partition.logStart().offset()) + 1,
                task.end().offset(),
                listAddresses(state, sourceNodeIds),
                listAddresses(state, task.targetNodeIds().stream()),
                event);
    }

    private static List<String> listAddresses(ClusterState state, Stream<Integer> nodeIds) {
        return nodeIds.map(nodeId -> state.getNode(nodeId).address()).toList();
    }
}
