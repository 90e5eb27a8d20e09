package io.ringstream.internal.fetch;

import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.consensus.OutageDescriber;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.Partition;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.Replica;
import io.ringstream.internal.metadata.SealedSegment;
import io.ringstream.internal.record.EntryFormat;
import io.ringstream.internal.rpc.NodeHealthTracker;
import io.ringstream.internal.rpc.RedisKeys;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Chooses the replica that serves a read: any replica of a sealed segment, but only the tail of the active segment. */
final class ReplicaSelector {
    private final RedisKeys keys;
    private final NodeHealthTracker healthTracker;
    private final OutageDescriber outageDescriber;

    ReplicaSelector(RedisKeys keys, NodeHealthTracker healthTracker, OutageDescriber outageDescriber) {
        this.keys = keys;
        this.healthTracker = healthTracker;
        this.outageDescriber = outageDescriber;
    }

    /**
     * Returns the replicas of {@code sealedSegment} or, if that is null, the tail of the active segment's chain. Another
     * replica of the chain can have unacknowledged records, which a seal may discard. The list is empty if the chain is.
     */
    static List<Replica> listReadableReplicas(Partition partition, @Nullable SealedSegment sealedSegment) {
        if (sealedSegment != null) {
            return sealedSegment.replicas();
        }
        List<Replica> chain = partition.activeSegment().chain();
        return chain.isEmpty() ? List.<Replica>of() : List.of(chain.getLast());
    }

    /** See {@link ReplicaReader#selectTarget}. */
    ReadTarget selectForwardTarget(ClusterState state, PartitionId id, Position after, int attempt) {
        Partition partition = ReplicaReader.requirePartition(state, id);
        Position start = after.max(partition.logStart());
        return createTarget(state, id, partition.findSealedSegmentAfter(start), start, attempt);
    }

    /**
     * Returns the replica with the newest stored records of {@code range}, or null if none of them is stored. After data loss
     * the target can end before {@code range} does.
     */
    @Nullable
    ReadTarget selectReverseTarget(ClusterState state, PartitionRange range, int attempt) {
        Partition partition = ReplicaReader.requirePartition(state, range.partition());
        SealedSegment sealedSegment = null;
        if (range.upTo().offset() <= partition.activeSegment().base().offset()) {
            sealedSegment = partition.sealedSegments().reversed().stream()
                    .filter(segment -> segment.baseOffset() < range.upTo().offset())
                    .findFirst()
                    .orElse(null);
            if (sealedSegment == null
                    || sealedSegment.end().offset() <= range.after().offset()) {
                return null;
            }
        }
        return createTarget(state, range.partition(), sealedSegment, range.after(), attempt)
                .limitedTo(range.upTo());
    }

    /** Returns the first verified replica on a usable node. A search in an unverified replica could end too early unnoticed. */
    Optional<Replica> findVerifiedReplica(ClusterState state, List<Replica> replicas) {
        return replicas.stream()
                .filter(replica -> !replica.unverified() && healthTracker.isUsable(state.getNode(replica.nodeId())))
                .findFirst();
    }

    /** True if {@code target} is still the reachable tail of the active segment, and its start has not been trimmed. */
    boolean canLongPoll(ClusterState state, ReadTarget target) {
        PartitionId id = target.partition();
        if (!state.hasPartition(id) || healthTracker.getFailure(target.node()) != null) {
            return false;
        }
        Partition partition = state.getPartition(id);
        List<Replica> replicas = listReadableReplicas(partition, null);
        return !replicas.isEmpty()
                && replicas.getFirst().id() == target.parseReplicaId()
                && state.getNode(replicas.getFirst().nodeId())
                        .incarnation()
                        .equals(target.node().incarnation())
                && !partition.logStart().isAfter(target.after());
    }

    /** Returns an {@code UNREACHABLE} error with {@code summary} and the reason why {@code replicas} cannot be read. */
    RingstreamException createUnreachableError(String summary, ClusterState state, List<Replica> replicas) {
        return new RingstreamException(
                Reason.UNREACHABLE, summary + ": " + outageDescriber.describeUnavailability(state, replicas));
    }

    /** A null {@code sealedSegment} stands for the active segment. */
    private ReadTarget createTarget(
            ClusterState state, PartitionId id, @Nullable SealedSegment sealedSegment, Position start, int attempt) {
        Partition partition = state.getPartition(id);
        List<Replica> replicas = listReadableReplicas(partition, sealedSegment);
        List<Replica> candidates = listCandidates(state, replicas);
        if (candidates.isEmpty()) {
            throw createUnreachableError(id + " cannot be read after " + start.toRecordId(id.index()), state, replicas);
        }
        Replica replica = candidates.get(attempt % candidates.size());
        long baseOffset = sealedSegment != null
                ? sealedSegment.baseOffset()
                : partition.activeSegment().base().offset();
        return new ReadTarget(
                id,
                EntryFormat.of(state.getStream(id).options()),
                state.getNode(replica.nodeId()),
                keys.getReplicaKey(id, replica.id()),
                sealedSegment == null,
                baseOffset > start.offset() ? new Position(start.millis(), baseOffset) : start,
                sealedSegment != null ? sealedSegment.end() : Position.END);
    }

    /** Lists the reachable replicas, with those on nodes that are up first. Unverified replicas are the last resort. */
    private List<Replica> listCandidates(ClusterState state, List<Replica> replicas) {
        List<Replica> reachable = replicas.stream()
                .filter(replica -> healthTracker.getFailure(state.getNode(replica.nodeId())) == null)
                .sorted(Comparator.comparing(
                        replica -> !state.getNode(replica.nodeId()).up()))
                .toList();
        List<Replica> verified =
                reachable.stream().filter(replica -> !replica.unverified()).toList();
        return verified.isEmpty() ? reachable : verified;
    }
}
