package io.ringstream.internal.metadata;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The segments of one partition.
 *
 * @param sealedSegments the immutable part of the log, oldest first
 * @param activeSegment the segment that follows them and accepts appends
 * @param replicationTask the replication of sealed segments that is in progress, if any
 * @param dataLoss the latest data loss, if any
 * @param logStart the records up to and including this position have been trimmed
 */
public record Partition(
        List<SealedSegment> sealedSegments,
        Segment activeSegment,
        @Nullable ReplicationTask replicationTask,
        @Nullable DataLossMarker dataLoss,
        Position logStart) {

    /** Returns the sealed segment with the first record after {@code position}, or null if the active segment has it. */
    public @Nullable SealedSegment findSealedSegmentAfter(Position position) {
        for (SealedSegment segment : sealedSegments) {
            if (segment.end().isAfter(position)) {
                return segment;
            }
        }
        return null;
    }

    /** Returns the position up to which all records are sealed or trimmed. */
    public Position getSealedEnd() {
        return sealedSegments.isEmpty()
                ? logStart.min(activeSegment.base())
                : sealedSegments.getLast().end();
    }

    /** Returns whether {@link #listReplicas} has a replica on the node {@code nodeId}. */
    public boolean hasReplicaOn(int nodeId) {
        return listReplicas().stream().anyMatch(replica -> replica.nodeId() == nodeId);
    }

    /** Returns the replicas of all segments, and those that {@code replicationTask} is creating. */
    public List<Replica> listReplicas() {
        List<Replica> replicas = new ArrayList<>(activeSegment.chain());
        sealedSegments.forEach(segment -> replicas.addAll(segment.replicas()));
        ReplicationTask task = replicationTask;
        if (task != null) {
            task.targetNodeIds().forEach(nodeId -> replicas.add(new Replica(nodeId, task.replicaId(), true)));
        }
        return replicas;
    }

    /** Returns this partition with other {@code sealedSegments}. */
    public Partition withSealedSegments(List<SealedSegment> sealedSegments) {
        return new Partition(List.copyOf(sealedSegments), activeSegment, replicationTask, dataLoss, logStart);
    }

    /** Returns this partition with another {@code activeSegment}. */
    public Partition withActiveSegment(Segment activeSegment) {
        return new Partition(sealedSegments, activeSegment, replicationTask, dataLoss, logStart);
    }

    /** Returns this partition with another {@code replicationTask}, or with none. */
    public Partition withReplicationTask(@Nullable ReplicationTask replicationTask) {
        return new Partition(sealedSegments, activeSegment, replicationTask, dataLoss, logStart);
    }

    /** Returns this partition with {@code logStart} at least at {@code position}, and without the metadata before it. */
    public Partition advanceLogStart(Position position) {
        Position start = logStart.max(position);
        return new Partition(
                sealedSegments.stream()
                        .filter(segment -> segment.end().isAfter(start))
                        .toList(),
                activeSegment,
                replicationTask != null && replicationTask.end().isAfter(start) ? replicationTask : null,
                dataLoss != null && !start.isAfter(dataLoss.after()) ? dataLoss : null,
                start);
    }

    /** Returns this partition with a loss of records after {@code after}, recorded by the state {@code version}. */
    public Partition withDataLoss(long version, Position after) {
        Position earliest = dataLoss != null && dataLoss.version() == version
                ? dataLoss.after().min(after)
                : after;
        return new Partition(
                sealedSegments, activeSegment, null, new DataLossMarker(version, earliest, false), logStart);
    }

    /**
     * Returns this partition with a loss after {@code after} that was not detected but cannot be ruled out, recorded by
     * the state {@code version}. An earlier marker is merged into the new one, so that a detected loss is still reported.
     */
    public Partition withPossibleDataLoss(long version, Position after) {
        DataLossMarker marker = dataLoss == null
                ? new DataLossMarker(version, after, true)
                : new DataLossMarker(version, dataLoss.after().min(after), dataLoss.replicaSurvived());
        return new Partition(sealedSegments, activeSegment, null, marker, logStart);
    }

    /** Returns this partition without a data loss marker. */
    public Partition withoutDataLoss() {
        return new Partition(sealedSegments, activeSegment, replicationTask, null, logStart);
    }

    /** Returns this partition with its active segment sealing. {@code replicationTask} targets the old chain and is canceled. */
    public Partition startSealing() {
        return new Partition(
                sealedSegments, activeSegment.startSealing(activeSegment.chain()), null, dataLoss, logStart);
    }

    /** Returns this partition with {@code mapper} applied to each segment's replicas. A changed chain starts a seal. */
    public Partition mapReplicas(UnaryOperator<List<Replica>> mapper) {
        List<Replica> chain = mapper.apply(activeSegment.chain());
        Partition updated = withSealedSegments(sealedSegments.stream()
                .map(segment -> segment.withReplicas(mapper.apply(segment.replicas())))
                .toList());
        return chain.equals(activeSegment.chain())
                ? updated
                : new Partition(updated.sealedSegments, activeSegment.startSealing(chain), null, dataLoss, logStart);
    }

    /** Returns this partition with the replicas that match {@code filter} unverified. A match in the chain starts a seal. */
    public Partition markUnverified(Predicate<Replica> filter) {
        return mapReplicas(replicas -> replicas.stream()
                .map(replica -> filter.test(replica) ? replica.withUnverified(true) : replica)
                .toList());
    }
}
