package io.ringstream.internal.admin;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.ringstream.Retention;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.fetch.EndOffsetFetcher.PartitionOffsets;
import io.ringstream.internal.fetch.OffsetResolver;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.GroupState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.StreamState;
import io.ringstream.internal.rpc.NodeHealthTracker;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Evaluates one stream's retention rules against one snapshot of its partitions' offsets. It changes nothing. */
public final class RetentionPlanner {
    private static final long ANY_OFFSET = Long.MAX_VALUE;

    private final NodeHealthTracker healthTracker;
    private final OffsetResolver offsetResolver;
    private final ClusterState state;
    private final StreamState stream;
    private final Retention retention;
    private final Map<PartitionId, PartitionOffsets> offsetsByPartition;
    private final Map<PartitionId, CompletableFuture<Position>> expiredEndsByPartition = new HashMap<>();

    /** Every partition retains the same fraction of its records, so that a size limit does not penalize a busy one. */
    private final double retainedFraction;

    /**
     * @param healthTracker estimates the heads' clocks
     * @param offsetResolver finds entries in the replicas of {@code state}
     * @param state the state that the offsets were read under
     * @param stream the stream
     * @param offsetsByPartition the offsets and leases of the partitions to evaluate
     */
    public RetentionPlanner(
            NodeHealthTracker healthTracker,
            OffsetResolver offsetResolver,
            ClusterState state,
            StreamState stream,
            Map<PartitionId, PartitionOffsets> offsetsByPartition) {
        this.healthTracker = healthTracker;
        this.offsetResolver = offsetResolver;
        this.state = state;
        this.stream = stream;
        this.retention = stream.retention();
        this.offsetsByPartition = offsetsByPartition;
        double recordCount = offsetsByPartition.values().stream()
                .mapToLong(PartitionOffsets::countRecords)
                .sum();
        double byteCount = offsetsByPartition.values().stream()
                .mapToLong(offsets -> offsets.countRecords() * offsets.bytesPerRecord())
                .sum();
        this.retainedFraction = Math.min(
                retention.maxRecords() == 0 ? 1 : retention.maxRecords() / recordCount,
                retention.maxBytes() == 0 ? 1 : retention.maxBytes() / byteCount);
    }

    /**
     * Finds how far a partition can be trimmed now.
     *
     * @param partitionId a key of {@code offsetsByPartition}
     * @return the new log start, which is at least the current one; or the failure of a node
     */
    public CompletableFuture<Position> findTrimPosition(PartitionId partitionId) {
        Position end = getOffsets(partitionId).end();
        CompletableFuture<Position> handledEnd = findHandledEnd(partitionId);
        boolean protectsUnhandled = !retention.dropsUnhandled();
        Collection<GroupState> protectedGroups =
                protectsUnhandled ? stream.groups().values() : List.of();
        return Futures.collectAll(protectedGroups.stream()
                        .map(group -> findGroupBound(partitionId, group))
                        .toList())
                .thenCompose(
                        bounds -> findExpiredEnd(partitionId, bounds.stream().reduce(end, Position::min)))
                .thenCombine(handledEnd, Position::max);
    }

    /** True if a rule would delete a record of the partition, but {@code group} has not finished it. */
    CompletableFuture<Boolean> isBlockedBy(PartitionId partitionId, GroupState group) {
        PartitionOffsets offsets = getOffsets(partitionId);
        if (offsets.computeLag(group, partitionId.index()) == 0
                || (retention.dropsUnhandled() && !retention.untilHandled())) {
            return completedFuture(false);
        }
        return findGroupBound(partitionId, group)
                .thenCompose(bound -> retention.untilHandled()
                        ? completedFuture(offsets.end().isAfter(bound))
                        : expiredEndsByPartition
                                .computeIfAbsent(partitionId, _ -> findExpiredEnd(partitionId, offsets.end()))
                                .thenApply(expiredEnd -> expiredEnd.isAfter(bound.max(offsets.logStart()))));
    }

    /** The last entry that every group has finished, if retention deletes handled records; or else the log start. */
    private CompletableFuture<Position> findHandledEnd(PartitionId partitionId) {
        PartitionOffsets offsets = getOffsets(partitionId);
        if (!retention.untilHandled() || stream.groups().isEmpty()) {
            return completedFuture(offsets.logStart());
        }
        Position bound = stream.groups().values().stream()
                .map(group -> getCompletedPosition(partitionId, group))
                .reduce(offsets.end(), Position::min);
        return findLastEntry(partitionId, bound, ANY_OFFSET);
    }

    /**
     * The position after which {@code group} protects records from the age and size limits. A redrive group reads only up to its
     * limit, and protects nothing once it has finished those records.
     */
    private CompletableFuture<Position> findGroupBound(PartitionId partitionId, GroupState group) {
        PartitionOffsets offsets = getOffsets(partitionId);
        Position completed = getCompletedPosition(partitionId, group);
        if (!offsets.end().isAfter(group.limit())) {
            return completedFuture(completed);
        }
        Position readStart = completed.max(offsets.logStart());
        return group.limit().isAfter(readStart)
                ? findLastEntry(partitionId, group.limit(), ANY_OFFSET)
                        .thenApply(lastReadable -> lastReadable.isAfter(readStart) ? completed : Position.END)
                : completedFuture(Position.END);
    }

    /** The last entry, not after {@code bound}, that exceeds the age limit or a size limit. */
    private CompletableFuture<Position> findExpiredEnd(PartitionId partitionId, Position bound) {
        PartitionOffsets offsets = getOffsets(partitionId);
        Long nowMillis = healthTracker.estimateClockMillis(state.getHead(partitionId));
        CompletableFuture<Position> endByAge = retention.maxAge().isZero() || nowMillis == null
                ? completedFuture(offsets.logStart())
                : findLastEntry(
                        partitionId,
                        bound.min(new Position(nowMillis - retention.maxAge().toMillis(), 0)),
                        ANY_OFFSET);
        CompletableFuture<Position> endBySize = retainedFraction < 1
                ? findLastEntry(partitionId, bound, offsets.storedRanges().findTrimOffset((long)
                        Math.ceil(offsets.countRecords() * retainedFraction)))
                : completedFuture(offsets.logStart());
        return endByAge.thenCombine(endBySize, Position::max);
    }

    /** The last entry within {@code bound} and {@code maxOffset}, or the log start if there is none. */
    private CompletableFuture<Position> findLastEntry(PartitionId partitionId, Position bound, long maxOffset) {
        PartitionOffsets offsets = getOffsets(partitionId);
        Position logStart = offsets.logStart();
        return bound.isAfter(logStart) && maxOffset > logStart.offset() && offsets.countRecords() > 0
                ? offsetResolver.findLastEntry(partitionId, bound, maxOffset).thenApply(logStart::max)
                : completedFuture(logStart);
    }

    private Position getCompletedPosition(PartitionId partitionId, GroupState group) {
        return getOffsets(partitionId)
                .getCommittedPosition(group, partitionId.index())
                .completedThrough();
    }

    private PartitionOffsets getOffsets(PartitionId partitionId) {
        return requireNonNull(offsetsByPartition.get(partitionId));
    }
}
