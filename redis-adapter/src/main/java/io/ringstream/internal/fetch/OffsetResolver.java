package io.ringstream.internal.fetch;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.ringstream.RingstreamException;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.Partition;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.Replica;
import io.ringstream.internal.metadata.SealedSegment;
import io.ringstream.internal.rpc.SeekRpc;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Finds entry boundaries by time, position or offset, in the replicas of one cluster state. Confined to the event loop. */
public final class OffsetResolver {
    private final ClusterState state;
    private final ReplicaSelector selector;
    private final SeekRpc seekRpc;

    OffsetResolver(ClusterState state, ReplicaSelector selector, SeekRpc seekRpc) {
        this.state = state;
        this.selector = selector;
        this.seekRpc = seekRpc;
    }

    /**
     * Finds the last entry that is neither after {@code maxPosition} nor above {@code maxOffset}.
     *
     * @param id the partition to search
     * @param maxPosition the inclusive upper bound of the entry's id
     * @param maxOffset the inclusive upper bound of the entry's offset
     * @return the entry's id, and at least the log start; fails if no verified replica is reachable
     * @throws RingstreamException with {@code NOT_FOUND} if the stream was deleted
     */
    public CompletableFuture<Position> findLastEntry(PartitionId id, Position maxPosition, long maxOffset) {
        Partition partition = ReplicaReader.requirePartition(state, id);
        Position lowerBound = partition.logStart();
        for (SealedSegment segment : partition.sealedSegments()) {
            if (segment.end().isAfter(maxPosition) || segment.end().offset() > maxOffset) {
                return searchSegment(id, segment, lowerBound, maxPosition.min(segment.end()), maxOffset);
            }
            lowerBound = segment.end();
        }
        return searchSegment(id, null, lowerBound, maxPosition, maxOffset);
    }

    /**
     * Finds the entries that were stored in a time interval.
     *
     * @param id the partition to search
     * @param partitionEnd the partition's last record, at which the range ends at the latest
     * @param firstMillis the interval's first millisecond, inclusive
     * @param lastMillis the interval's last millisecond, inclusive
     * @return the range of those entries
     */
    public CompletableFuture<PartitionRange> findTimeRange(
            PartitionId id, Position partitionEnd, long firstMillis, long lastMillis) {
        return findLastEntryBefore(id, firstMillis)
                .thenCombine(
                        lastMillis >= partitionEnd.millis()
                                ? completedFuture(partitionEnd)
                                : findLastEntryBefore(id, lastMillis + 1),
                        (after, upTo) -> new PartitionRange(id, after, upTo));
    }

    /**
     * Removes from a range the entries that end at or before a record. An entry that continues after the record remains.
     *
     * @param range the range to shorten
     * @param recordPosition the record's position
     * @return the rest of {@code range}
     */
    public CompletableFuture<PartitionRange> skipThrough(PartitionRange range, Position recordPosition) {
        if (!range.upTo().isAfter(recordPosition)) {
            return completedFuture(range.startingAfter(range.upTo()));
        }
        return recordPosition.isAfter(range.after())
                ? findLastEntry(range.partition(), recordPosition, Long.MAX_VALUE)
                        .thenApply(range::startingAfter)
                : completedFuture(range);
    }

    /** Finds the last entry whose time is before {@code millis}. The result is at least the log start. */
    CompletableFuture<Position> findLastEntryBefore(PartitionId id, long millis) {
        return millis <= 0
                ? completedFuture(state.getPartition(id).logStart())
                : findLastEntry(id, new Position(millis - 1, Long.MAX_VALUE), Long.MAX_VALUE);
    }

    /** A null {@code sealedSegment} stands for the active segment. */
    private CompletableFuture<Position> searchSegment(
            PartitionId id,
            @Nullable SealedSegment sealedSegment,
            Position lowerBound,
            Position maxPosition,
            long maxOffset) {
        List<Replica> replicas = ReplicaSelector.listReadableReplicas(state.getPartition(id), sealedSegment);
        Replica replica = selector.findVerifiedReplica(state, replicas).orElse(null);
        if (replica == null) {
            return failedFuture(selector.createUnreachableError(id + " cannot be read", state, replicas));
        }
        var request = new SeekRpc.Request(id, replica.id(), maxPosition, maxOffset, lowerBound.millis());
        return seekRpc.findLastEntry(state.getNode(replica.nodeId()), request)
                .thenApply(entryId -> entryId.max(lowerBound));
    }
}
