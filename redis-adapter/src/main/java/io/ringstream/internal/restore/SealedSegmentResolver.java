package io.ringstream.internal.restore;

import static java.util.Objects.requireNonNull;

import io.ringstream.internal.metadata.Partition;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.Replica;
import io.ringstream.internal.metadata.SealedSegment;
import io.ringstream.internal.metadata.Segment;
import io.ringstream.internal.rpc.ReplicaStatus;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Finds the replicas that store a partition's sealed records. The newest state can list replicas that repair created after their
 * nodes' backups were taken. Those backups have the same records in the replicas of an older state, which are listed instead.
 */
final class SealedSegmentResolver {
    private final List<Partition> versions;
    private final Map<Replica, ReplicaStatus> statuses;
    private final Position logStart;

    /**
     * @param versions the partition as each backed-up state has it, newest first
     * @param statuses the replicas on the restored cluster's nodes, all unverified
     */
    SealedSegmentResolver(List<Partition> versions, Map<Replica, ReplicaStatus> statuses) {
        this.versions = versions;
        this.statuses = statuses;
        this.logStart = versions.getFirst().logStart();
    }

    /** Returns segments for the newest version's sealed range. Their replicas are keys of {@code statuses}, and may be short. */
    List<SealedSegment> resolveSegments() {
        return resolveSegments(versions.getFirst().sealedSegments(), 1);
    }

    private List<SealedSegment> resolveSegments(List<SealedSegment> segments, int olderVersionIndex) {
        List<SealedSegment> resolved = new ArrayList<>();
        for (SealedSegment segment : segments) {
            List<SealedSegment> own = List.of(withStoredReplicas(segment));
            List<SealedSegment> older = olderVersionIndex < versions.size()
                    ? resolveSegments(listPredecessors(segment, versions.get(olderVersionIndex)), olderVersionIndex + 1)
                    : List.of();
            resolved.addAll(countStoredRecords(older) > countStoredRecords(own) ? older : own);
        }
        return resolved;
    }

    /** Returns the segments of {@code olderVersion} that were sealed, copied or merged into {@code segment}. */
    private List<SealedSegment> listPredecessors(SealedSegment segment, Partition olderVersion) {
        List<SealedSegment> predecessors = new ArrayList<>(olderVersion.sealedSegments());
        // No backup may record where this segment was sealed, so its replicas decide, up to the end of `segment`.
        Segment active = olderVersion.activeSegment();
        predecessors.add(new SealedSegment(active.base().offset(), segment.end(), segment.bytes(), active.chain()));
        return predecessors.stream()
                .filter(predecessor -> predecessor.baseOffset() >= segment.baseOffset()
                        && predecessor.baseOffset() < segment.end().offset()
                        && predecessor.end().isAfter(logStart))
                .map(predecessor -> new SealedSegment(
                        predecessor.baseOffset(),
                        predecessor.end().min(segment.end()),
                        predecessor.bytes(),
                        predecessor.replicas()))
                .toList();
    }

    /** The size of {@code segment} is only an upper bound if it stands for an older version's active segment. */
    private SealedSegment withStoredReplicas(SealedSegment segment) {
        List<Replica> replicas = findStoredReplicas(segment);
        long bytes = replicas.isEmpty()
                ? 0
                : Math.min(segment.bytes(), getStatus(replicas.getFirst()).bytes());
        return new SealedSegment(segment.baseOffset(), segment.end(), bytes, replicas);
    }

    /** Returns the longest replica of {@code segment} on each node that has one, longest first. */
    private List<Replica> findStoredReplicas(SealedSegment segment) {
        List<Long> replicaIds = segment.replicas().stream().map(Replica::id).toList();
        List<Replica> replicas = new ArrayList<>(statuses.keySet());
        replicas.removeIf(replica -> !replicaIds.contains(replica.id()) || !hasRecordsOf(segment, getStatus(replica)));
        replicas.sort(
                Comparator.comparing((Replica replica) -> getStatus(replica).end())
                        .reversed());
        Set<Integer> nodeIds = new HashSet<>();
        return replicas.stream()
                .filter(replica -> nodeIds.add(replica.nodeId()))
                .toList();
    }

    /** A replica that has the segment's last offset at an earlier time has unacknowledged records, whose offsets were reused. */
    private static boolean hasRecordsOf(SealedSegment segment, ReplicaStatus status) {
        return !status.isEmpty()
                && (status.reaches(segment.end())
                        || status.end().offset() < segment.end().offset());
    }

    private long countStoredRecords(List<SealedSegment> segments) {
        long recordCount = 0;
        for (SealedSegment segment : segments) {
            if (!segment.replicas().isEmpty()) {
                Position end = getStatus(segment.replicas().getFirst()).end().min(segment.end());
                recordCount += Math.max(0, end.offset() - Math.max(segment.baseOffset(), logStart.offset()));
            }
        }
        return recordCount;
    }

    private ReplicaStatus getStatus(Replica replica) {
        return requireNonNull(statuses.get(replica));
    }
}
