package io.ringstream.internal.failover;

import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.Partition;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.Replica;
import io.ringstream.internal.metadata.SealedSegment;
import io.ringstream.internal.metadata.Segment;
import io.ringstream.internal.rpc.Lease;
import io.ringstream.internal.rpc.ReplicaStatus;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Where a segment ends, as a pure function of the statuses of its fenced replicas.
 *
 * @param segment the segment to seal
 * @param end the position of its last record, or its base if it has none
 * @param bytes the size of its records
 * @param replicas the replicas of the sealed segment
 * @param completeness whether acknowledged records after {@code end} may have been lost
 * @param leases the newest lease of each group, by group id
 */
public record SealDecision(
        Segment segment,
        Position end,
        long bytes,
        List<Replica> replicas,
        Completeness completeness,
        Map<Integer, Lease> leases) {

    /** What is known about acknowledged records after {@code end}. */
    public enum Completeness {
        /** A verified replica proves that there are none. */
        COMPLETE,
        /** All replicas are unverified. One has survived its node's restart, and nothing shows that it lacks a record. */
        NO_LOSS_DETECTED,
        /** Every replica was wiped or is corrupt, or all lack records that are known to have existed. */
        LOSS_DETECTED
    }

    /**
     * Decides the end of {@code segment}. Every verified replica has all records that were acknowledged or read, so the
     * shortest one decides, and all of them then reach {@code end}. Without a verified replica the longest one decides.
     *
     * @param statuses the statuses of the reachable replicas, read after fencing
     * @return null if no verified, intact replica is reachable and some replica is not
     */
    public static @Nullable SealDecision decide(
            ClusterState state, Segment segment, Map<Replica, ReplicaStatus> statuses) {
        Comparator<ReplicaStatus> byEnd = Comparator.comparing(ReplicaStatus::end);
        Optional<ReplicaStatus> shortestVerified = statuses.entrySet().stream()
                .filter(entry ->
                        !entry.getKey().unverified() && entry.getValue().intact())
                .map(Map.Entry::getValue)
                .min(byEnd);
        if (shortestVerified.isEmpty() && statuses.size() < segment.chain().size()) {
            return null;
        }
        ReplicaStatus authoritative =
                shortestVerified.or(() -> statuses.values().stream().max(byEnd)).orElse(ReplicaStatus.EMPTY);
        List<Replica> replicas = new ArrayList<>();
        Map<Integer, Lease> leases = new TreeMap<>();
        for (Replica replica : segment.chain()) {
            ReplicaStatus status = statuses.get(replica);
            if (status == null || !status.isEmpty()) {
                replicas.add(replica.withUnverified(status == null || !status.reaches(authoritative.end())));
            }
            if (status != null) {
                status.leases().forEach((groupId, lease) -> leases.merge(groupId, lease, Lease::selectNewer));
            }
        }
        Position end = authoritative.end().max(segment.base());
        return new SealDecision(
                segment,
                end,
                authoritative.bytes(),
                List.copyOf(replicas),
                shortestVerified.isPresent() ? Completeness.COMPLETE : detectLoss(state, statuses, end),
                leases);
    }

    private static Completeness detectLoss(ClusterState state, Map<Replica, ReplicaStatus> statuses, Position end) {
        boolean hasSurvivingReplica = statuses.entrySet().stream()
                .anyMatch(entry -> entry.getValue().intact()
                        && state.getNode(entry.getKey().nodeId()).hasKeptData());
        boolean lacksKnownRecords = statuses.values().stream()
                .anyMatch(status -> status.acknowledgedOffset() > end.offset()
                        || status.leases().values().stream()
                                .anyMatch(lease ->
                                        lease.progress().highestDispatched().isAfter(end)));
        return hasSurvivingReplica && !lacksKnownRecords ? Completeness.NO_LOSS_DETECTED : Completeness.LOSS_DETECTED;
    }

    boolean mayHaveLostData() {
        return completeness != Completeness.COMPLETE;
    }

    /**
     * Returns {@code partition} with {@code segment} sealed, and with a new active segment.
     *
     * @param version the version of the resulting state, and the id of the new segment
     * @param newChain the node ids of the new segment
     * @param clockUpperBoundMillis a time after every record that may have been lost, so that no new record repeats a lost
     *     one's id; used only if {@link #mayHaveLostData}
     */
    public Partition applyTo(Partition partition, long version, List<Integer> newChain, long clockUpperBoundMillis) {
        Position logStart = partition.logStart();
        List<SealedSegment> sealedSegments = new ArrayList<>(partition.sealedSegments());
        if (end.isAfter(segment.base()) && end.isAfter(logStart)) {
            sealedSegments.add(new SealedSegment(segment.base().offset(), end, bytes, replicas));
        }
        // logStart can be after end: it may come from a lost replica, whose ids came from a clock that was ahead.
        Position lastKnown = end.max(logStart);
        Position newBase = mayHaveLostData()
                ? new Position(
                        Math.max(clockUpperBoundMillis, lastKnown.millis() + 1),
                        Math.max(end.offset(), logStart.offset()))
                : end;
        Partition updated = partition
                .withSealedSegments(sealedSegments)
                .withActiveSegment(Segment.create(version, newBase, newChain));
        return mayHaveLostData() ? addDataLossMarker(updated, version, lastKnown) : updated;
    }

    private Partition addDataLossMarker(Partition partition, long version, Position lastKnown) {
        return completeness == Completeness.NO_LOSS_DETECTED && lastKnown.equals(end)
                ? partition.withPossibleDataLoss(version, end)
                : partition.withDataLoss(version, lastKnown);
    }
}
