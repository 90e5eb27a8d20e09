package io.ringstream.internal.admin;

import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.Partition;
import io.ringstream.internal.metadata.Replica;
import io.ringstream.internal.metadata.ReplicationTask;
import io.ringstream.internal.metadata.SealedSegment;
import io.ringstream.internal.rpc.NodeInfo;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Limits how much of each node's {@code maxmemory} repair may use, so that a reserve remains for writes. The state lists the
 * replication tasks of all agents, and each counts as used memory from when it is planned.
 */
public final class RepairCapacity {
    /** The percentage of {@code maxmemory} up to which repair normally fills a node. */
    public static final int LIMIT_PERCENT = 85;

    /** The limit for a task that frees a replica on a node above {@link #LIMIT_PERCENT}. Two such nodes could otherwise deadlock. */
    private static final int MOVE_LIMIT_PERCENT = 95;

    /** A task that has started may exceed its limit by this much, since its size was an estimate. */
    private static final int TOLERANCE_PERCENT = 3;

    private final ClusterState state;
    private final Map<String, NodeInfo> nodeInfosByAddress = new HashMap<>();
    private final Map<Integer, Long> reservedBytesByNodeId = new HashMap<>();

    /**
     * @param state lists the nodes and the planned tasks
     * @param nodeInfos the nodes' memory usage; a node that is missing counts as one without a limit
     */
    public RepairCapacity(ClusterState state, Collection<NodeInfo> nodeInfos) {
        this.state = state;
        nodeInfos.forEach(this::updateNodeInfo);
        state.getPartitionsById().values().forEach(this::addReservation);
    }

    /**
     * Finds the nodes on which missing replicas wait for memory.
     *
     * @param state lists the nodes and the replicas
     * @param nodeInfos the nodes' memory usage
     * @return one message for each such node
     */
    public static List<String> findProblems(ClusterState state, Collection<NodeInfo> nodeInfos) {
        var capacity = new RepairCapacity(state, nodeInfos);
        List<String> problems = new ArrayList<>();
        for (NodeState node : state.listUpNodes()) {
            NodeInfo nodeInfo = capacity.nodeInfosByAddress.get(node.address());
            long waitingCount = state.getPartitionsById().values().stream()
                    .filter(partition -> capacity.isWaitingForMemory(partition, node.id()))
                    .count();
            if (nodeInfo != null && waitingCount > 0) {
                problems.add(String.format(
                        Locale.ROOT,
                        "repair waits for memory on %s: it uses %d%% of maxmemory, and %s would take it past %d%%, above which"
                                + " memory is left for writes; add a node, delete data or raise the limit",
                        node.address(),
                        100 * nodeInfo.usedBytes() / nodeInfo.maxBytes(),
                        waitingCount == 1
                                ? "a replica of 1 partition"
                                : "a replica of any of " + waitingCount + " partitions",
                        LIMIT_PERCENT));
            }
        }
        return problems;
    }

    /** {@return whether the next task of {@code partition} fits on the node {@code nodeId}, in addition to all planned tasks} */
    public boolean canStartTask(Partition partition, int nodeId) {
        long bytes = reservedBytesByNodeId.getOrDefault(nodeId, 0L) + estimateNextTaskBytes(partition, nodeId);
        return fitsOnNode(partition, nodeId, bytes, 0);
    }

    /** {@return whether the task of {@code partition} may write {@code bytes} more to the node {@code nodeId}} */
    public boolean canContinueTask(Partition partition, int nodeId, long bytes) {
        return fitsOnNode(partition, nodeId, bytes, TOLERANCE_PERCENT);
    }

    /** Counts the task of {@code partition}, if it has one, as used memory on its targets. */
    public void addReservation(Partition partition) {
        adjustReservation(partition, 1);
    }

    /** Reverts {@link #addReservation} for {@code partition}. */
    public void removeReservation(Partition partition) {
        adjustReservation(partition, -1);
    }

    /** Replaces a node's memory usage with that in {@code nodeInfo}. */
    public void updateNodeInfo(NodeInfo nodeInfo) {
        nodeInfosByAddress.put(nodeInfo.address(), nodeInfo);
    }

    /** {@return whether {@code node} has reported that it has no {@code maxmemory}} */
    public boolean isKnownUnlimited(NodeState node) {
        NodeInfo nodeInfo = nodeInfosByAddress.get(node.address());
        return nodeInfo != null && nodeInfo.maxBytes() == 0;
    }

    private void adjustReservation(Partition partition, int sign) {
        ReplicationTask task = partition.replicationTask();
        if (task != null) {
            long bytes = partition.sealedSegments().stream()
                    .filter(task::covers)
                    .mapToLong(segment -> estimateLiveBytes(partition, segment))
                    .sum();
            task.targetNodeIds().forEach(nodeId -> reservedBytesByNodeId.merge(nodeId, sign * bytes, Long::sum));
        }
    }

    private boolean isWaitingForMemory(Partition partition, int nodeId) {
        ReplicationTask task = partition.replicationTask();
        return partition.activeSegment().listNodeIds().contains(nodeId)
                && (task == null || !task.targetNodeIds().contains(nodeId))
                && !listMissingSegments(partition, nodeId).isEmpty()
                && !fitsOnNode(partition, nodeId, estimateNextTaskBytes(partition, nodeId), 0);
    }

    private boolean fitsOnNode(Partition partition, int nodeId, long bytes, int tolerancePercent) {
        return !exceedsLimit(nodeId, bytes, LIMIT_PERCENT + tolerancePercent)
                || !exceedsLimit(nodeId, bytes, computeLimitPercent(partition, nodeId) + tolerancePercent);
    }

    private boolean exceedsLimit(int nodeId, long additionalBytes, int limitPercent) {
        NodeInfo nodeInfo = nodeInfosByAddress.get(state.getNode(nodeId).address());
        return nodeInfo != null
                && nodeInfo.maxBytes() > 0
                && nodeInfo.usedBytes() + additionalBytes > nodeInfo.maxBytes() / 100.0 * limitPercent;
    }

    /** A replica outside the chain is deleted once the chain has the segment, so its node's usage determines the limit. */
    private int computeLimitPercent(Partition partition, int nodeId) {
        List<Integer> chain = partition.activeSegment().listNodeIds();
        return listMissingSegments(partition, nodeId).stream()
                .limit(1)
                .flatMap(segment -> segment.replicas().stream())
                .filter(replica -> isReadable(replica) && !chain.contains(replica.nodeId()))
                .mapToInt(replica -> computeMoveLimitPercent(replica.nodeId()))
                .max()
                .orElse(LIMIT_PERCENT);
    }

    /** The lowest limit that the node {@code sourceNodeId} does not exceed. */
    private int computeMoveLimitPercent(int sourceNodeId) {
        if (exceedsLimit(sourceNodeId, 0, MOVE_LIMIT_PERCENT)) {
            return 100;
        }
        return exceedsLimit(sourceNodeId, 0, LIMIT_PERCENT) ? MOVE_LIMIT_PERCENT : LIMIT_PERCENT;
    }

    /** The size of the first segment that the node lacks, or else of the smallest merge of two adjacent segments. */
    private long estimateNextTaskBytes(Partition partition, int nodeId) {
        List<SealedSegment> missingSegments = listMissingSegments(partition, nodeId);
        if (!missingSegments.isEmpty()) {
            return estimateLiveBytes(partition, missingSegments.getFirst());
        }
        List<SealedSegment> segments = partition.sealedSegments();
        return IntStream.range(1, segments.size())
                .mapToLong(index -> estimateLiveBytes(partition, segments.get(index - 1))
                        + estimateLiveBytes(partition, segments.get(index)))
                .min()
                .orElse(0);
    }

    private List<SealedSegment> listMissingSegments(Partition partition, int nodeId) {
        return partition.sealedSegments().stream()
                .filter(segment -> !segment.hasVerifiedReplicaOn(nodeId)
                        && segment.replicas().stream().anyMatch(this::isReadable))
                .toList();
    }

    private boolean isReadable(Replica replica) {
        return !replica.unverified() && state.getNode(replica.nodeId()).up();
    }

    /** {@code segment.bytes()} includes the records that retention has trimmed. */
    private static long estimateLiveBytes(Partition partition, SealedSegment segment) {
        long recordCount = Math.max(1, segment.end().offset() - segment.baseOffset());
        long liveCount =
                Math.clamp(segment.end().offset() - partition.logStart().offset(), 0, recordCount);
        return (long) ((double) segment.bytes() * liveCount / recordCount);
    }
}
