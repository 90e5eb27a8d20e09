package io.ringstream.internal.maintenance;

import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.Partition;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.Replica;
import io.ringstream.internal.metadata.ReplicationTask;
import io.ringstream.internal.metadata.SealedSegment;
import io.ringstream.internal.rpc.ReplicaStatus;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Decides how to repair a partition's sealed segments, with pure functions of the state. The goal is a verified replica of each
 * on every node of the active segment's chain, and few segments.
 */
public final class ReplicationPlanner {
    /** Adjacent segments up to this total size are always merged, since copying them costs little. */
    private static final long SMALL_MERGE_BYTES = 4 << 20;

    /** Above this number of sealed segments, larger ones are merged too. */
    private static final int MAX_SEALED_SEGMENTS = 3;

    private ReplicationPlanner() {}

    /** Whether a repair can progress, if new replicas may go only to the node ids that pass {@code hasCapacity}. */
    static boolean needsRepair(
            ClusterState state, PartitionId partitionId, Partition partition, IntPredicate hasCapacity) {
        if (partition.activeSegment().sealing() || partition.sealedSegments().isEmpty()) {
            return false;
        }
        return partition.replicationTask() != null
                || partition.sealedSegments().stream()
                        .anyMatch(segment -> segment.replicas().isEmpty()
                                || !listVerifiableReplicas(state, segment).isEmpty())
                || !pruneReplicas(state, partitionId, partition).equals(partition)
                || planNextTask(state, partitionId, partition, hasCapacity) != null;
    }

    /** The unverified replicas of {@code segment} whose node is up. */
    static List<Replica> listVerifiableReplicas(ClusterState state, SealedSegment segment) {
        return segment.replicas().stream()
                .filter(replica ->
                        replica.unverified() && state.getNode(replica.nodeId()).up())
                .toList();
    }

    /**
     * Marks the replicas as verified whose status reaches their segment's end. If all of a segment's replicas are known to be
     * shorter, the segment is truncated to the longest, and a data loss is recorded under {@code stateVersion}.
     */
    public static Partition verifyReplicas(
            Partition partition, Map<Replica, ReplicaStatus> statuses, long stateVersion) {
        Partition updated = partition;
        Position logStart = partition.logStart();
        List<SealedSegment> segments = new ArrayList<>();
        for (SealedSegment original : partition.sealedSegments()) {
            SealedSegment segment = markCompleteReplicas(original, statuses);
            if (segment.replicas().stream()
                    .anyMatch(replica -> !replica.unverified() || !statuses.containsKey(replica))) {
                segments.add(segment);
                continue;
            }
            ReplicaStatus longest = segment.replicas().stream()
                    .map(statuses::get)
                    .max(Comparator.comparing(ReplicaStatus::end))
                    .orElse(ReplicaStatus.EMPTY);
            if (longest.end().offset() > segment.baseOffset() && longest.end().isAfter(logStart)) {
                var truncated =
                        new SealedSegment(segment.baseOffset(), longest.end(), longest.bytes(), segment.replicas());
                segments.add(markCompleteReplicas(truncated, statuses));
                updated = updated.withDataLoss(stateVersion, longest.end());
            } else {
                Position previousEnd =
                        segments.isEmpty() ? logStart : segments.getLast().end();
                updated = updated.withDataLoss(
                        stateVersion,
                        new Position(previousEnd.millis(), Math.max(segment.baseOffset(), logStart.offset())));
            }
        }
        return updated.withSealedSegments(segments);
    }

    /** Removes the surplus replicas of each segment that has a verified replica on every node of the chain. */
    static Partition pruneReplicas(ClusterState state, PartitionId partitionId, Partition partition) {
        List<Integer> chain = partition.activeSegment().listNodeIds();
        return partition.withSealedSegments(partition.sealedSegments().stream()
                .map(segment -> chain.stream().allMatch(segment::hasVerifiedReplicaOn)
                        ? segment.withReplicas(selectReplicasToKeep(state, partitionId, chain, segment))
                        : segment)
                .toList());
    }

    /**
     * Plans the next task, with the state's version as its replica id. That is the first segment that is missing on a node or
     * can be merged cheaply; or else the cheapest merge, if there are too many segments. Returns null if there is neither.
     */
    static @Nullable ReplicationTask planNextTask(
            ClusterState state, PartitionId partitionId, Partition partition, IntPredicate hasCapacity) {
        List<Integer> chain = partition.activeSegment().listNodeIds();
        List<SealedSegment> segments = partition.sealedSegments();
        // A merge keeps only the replicas on the chain, so a short chain postpones it until the state grows too large.
        boolean mayMerge = chain.stream().allMatch(hasCapacity::test)
                && (chain.size() >= state.getEffectiveReplicationFactor(partitionId)
                        || segments.size() > 2 * MAX_SEALED_SEGMENTS);
        for (int index = 0; index < segments.size(); index++) {
            int lastIndex = mayMerge ? findSmallMergeEnd(state, segments, index) : index;
            if (lastIndex > index) {
                return createTask(state, segments, index, lastIndex, chain);
            }
            SealedSegment segment = segments.get(index);
            List<Integer> targetNodeIds = chain.stream()
                    .filter(nodeId -> !segment.hasVerifiedReplicaOn(nodeId) && hasCapacity.test(nodeId))
                    .toList();
            if (!targetNodeIds.isEmpty() && isReadable(state, segment)) {
                return createTask(state, segments, index, index, targetNodeIds);
            }
        }
        return mayMerge && segments.size() > MAX_SEALED_SEGMENTS ? planSmallestMerge(state, segments, chain) : null;
    }

    /** Replaces the segments that {@code task} has copied with one segment that lists the new replicas, and clears the task. */
    static Partition completeTask(Partition partition, ReplicationTask task) {
        List<SealedSegment> copied =
                partition.sealedSegments().stream().filter(task::covers).toList();
        if (copied.isEmpty()) {
            return partition.withReplicationTask(null);
        }
        List<Replica> replicas = new ArrayList<>();
        task.targetNodeIds()
                .forEach(nodeId -> replicas.add(new Replica(nodeId, task.replicaId(), /* unverified= */ false)));
        // After a merge, no old replica has the whole segment.
        if (copied.size() == 1) {
            copied.getFirst().replicas().stream()
                    .filter(replica -> !task.targetNodeIds().contains(replica.nodeId()))
                    .forEach(replicas::add);
        }
        List<SealedSegment> segments = new ArrayList<>(partition.sealedSegments());
        int index = segments.indexOf(copied.getFirst());
        segments.removeIf(task::covers);
        long bytes = copied.stream().mapToLong(SealedSegment::bytes).sum();
        segments.add(
                index, new SealedSegment(copied.getFirst().baseOffset(), task.end(), bytes, List.copyOf(replicas)));
        return partition.withSealedSegments(segments).withReplicationTask(null);
    }

    private static SealedSegment markCompleteReplicas(SealedSegment segment, Map<Replica, ReplicaStatus> statuses) {
        return segment.withReplicas(segment.replicas().stream()
                .map(replica -> {
                    ReplicaStatus status = statuses.get(replica);
                    return status != null && status.reaches(segment.end()) ? replica.withUnverified(false) : replica;
                })
                .toList());
    }

    /** While {@code chain} is shorter than the replication factor, the best replicas outside it are kept too. */
    private static List<Replica> selectReplicasToKeep(
            ClusterState state, PartitionId partitionId, List<Integer> chain, SealedSegment segment) {
        Comparator<Replica> bestFirst = Comparator.comparing(Replica::unverified)
                .thenComparing(replica -> !replica.unverified() && !chain.contains(replica.nodeId()))
                .thenComparing(replica -> state.getNode(replica.nodeId()).draining());
        return segment.replicas().stream()
                .filter(replica -> !replica.unverified()
                        || !state.getNode(replica.nodeId()).up())
                .sorted(bestFirst)
                .limit(Math.max(chain.size(), state.getEffectiveReplicationFactor(partitionId)))
                .toList();
    }

    /** The last index up to which the segments from {@code firstIndex} can be merged within {@link #SMALL_MERGE_BYTES}. */
    private static int findSmallMergeEnd(ClusterState state, List<SealedSegment> segments, int firstIndex) {
        int lastIndex = firstIndex;
        long bytes = segments.get(firstIndex).bytes();
        while (canMergeWithNext(state, segments, lastIndex)
                && bytes + segments.get(lastIndex + 1).bytes() <= SMALL_MERGE_BYTES) {
            lastIndex++;
            bytes += segments.get(lastIndex).bytes();
        }
        return lastIndex;
    }

    private static @Nullable ReplicationTask planSmallestMerge(
            ClusterState state, List<SealedSegment> segments, List<Integer> chain) {
        return IntStream.range(0, segments.size())
                .filter(index -> canMergeWithNext(state, segments, index))
                .boxed()
                .min(Comparator.comparingLong(index ->
                        segments.get(index).bytes() + segments.get(index + 1).bytes()))
                .map(index -> createTask(state, segments, index, index + 1, chain))
                .orElse(null);
    }

    private static ReplicationTask createTask(
            ClusterState state,
            List<SealedSegment> segments,
            int firstIndex,
            int lastIndex,
            List<Integer> targetNodeIds) {
        Position start =
                firstIndex == 0 ? Position.START : segments.get(firstIndex - 1).end();
        return new ReplicationTask(
                state.version(), start, segments.get(lastIndex).end(), targetNodeIds);
    }

    /** Both segments must be readable, and no lost records may lie between them. */
    private static boolean canMergeWithNext(ClusterState state, List<SealedSegment> segments, int index) {
        return index + 1 < segments.size()
                && segments.get(index).end().offset() == segments.get(index + 1).baseOffset()
                && isReadable(state, segments.get(index))
                && isReadable(state, segments.get(index + 1));
    }

    private static boolean isReadable(ClusterState state, SealedSegment segment) {
        return segment.replicas().stream()
                .anyMatch(replica ->
                        !replica.unverified() && state.getNode(replica.nodeId()).up());
    }
}
