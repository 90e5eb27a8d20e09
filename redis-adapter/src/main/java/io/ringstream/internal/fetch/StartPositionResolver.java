package io.ringstream.internal.fetch;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.ringstream.Range;
import io.ringstream.RecordId;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.Start;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.fetch.EndOffsetFetcher.PartitionOffsets;
import io.ringstream.internal.fetch.EndOffsetFetcher.StreamOffsets;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.rpc.NodeClient;
import io.ringstream.internal.rpc.NodeHealthTracker;
import io.ringstream.internal.rpc.NodeInfo;
import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;

/** Resolves a {@link Start} to the position in each partition after which a reader starts. Confined to the event loop. */
public final class StartPositionResolver {
    /** Covers the skew between the caller's clock and a node's, for {@code Start.at(Instant.now())}. */
    private static final long MAX_WAIT_MILLIS = 5000;

    private final EventLoop loop;
    private final Supplier<ClusterState> stateSupplier;
    private final NodeClient nodeClient;
    private final NodeHealthTracker healthTracker;
    private final Function<ClusterState, OffsetResolver> offsetResolverFactory;

    StartPositionResolver(
            EventLoop loop,
            Supplier<ClusterState> stateSupplier,
            NodeClient nodeClient,
            NodeHealthTracker healthTracker,
            Function<ClusterState, OffsetResolver> offsetResolverFactory) {
        this.loop = loop;
        this.stateSupplier = stateSupplier;
        this.nodeClient = nodeClient;
        this.healthTracker = healthTracker;
        this.offsetResolverFactory = offsetResolverFactory;
    }

    /**
     * Finds the position in each partition after which a reader starts.
     *
     * @param offsets the offsets of all partitions of the stream
     * @param start where the reader starts
     * @return the positions by partition index; fails as {@link #awaitStartTime} does, or if the start record does not exist
     * @throws RingstreamException with {@code NOT_FOUND} if the stream does not have the start record's partition
     */
    public CompletableFuture<List<Position>> resolveStartPositions(StreamOffsets offsets, Start start) {
        if (start instanceof Start.AtRecord(RecordId recordId)
                && (recordId.partition() < 0
                        || recordId.partition() >= offsets.partitions().size())) {
            throw createRecordNotFoundError(offsets.stream().name(), recordId);
        }
        OffsetResolver resolver = offsetResolverFactory.apply(offsets.state());
        return awaitStartTime(start)
                .thenCompose(_ -> Futures.collectAll(offsets.stream().listPartitionIds().stream()
                        .map(id -> resolvePosition(
                                resolver, id, offsets.partitions().get(id.index()), start))
                        .toList()));
    }

    /**
     * Waits until the nodes' clocks, which assign the records' times, have reached a start time. A start time is resolved to
     * positions only once, so resolving it earlier would also select records that are stored before that time.
     *
     * @param start where the reader starts; only a time needs a wait
     * @return fails with {@code CONFLICT} if every clock is more than 5 s before the time, and with {@code UNREACHABLE} if no
     *     node responds
     */
    public CompletableFuture<Void> awaitStartTime(Start start) {
        if (!(start instanceof Start.At(Instant startTime)) || !startTime.isAfter(Instant.EPOCH)) {
            return Futures.completedVoid();
        }
        List<NodeState> nodes = healthTracker.filterUsable(stateSupplier.get().nodes());
        if (!nodes.isEmpty() && nodes.stream().allMatch(node -> hasClockReached(node, startTime))) {
            return Futures.completedVoid();
        }
        return Futures.collectSuccesses(nodes, nodeClient::checkNode)
                .thenCompose(nodeInfos -> loop.sleep(computeWaitMillis(startTime, nodeInfos.values())));
    }

    private static CompletableFuture<Position> resolvePosition(
            OffsetResolver resolver, PartitionId id, PartitionOffsets offsets, Start start) {
        return switch (start) {
            case Start.End _ -> completedFuture(offsets.end());
            case Start.At(Instant time) ->
                resolver.findLastEntryBefore(id, Range.all().from(time).first().millis());
            case Start.AtRecord(RecordId recordId) ->
                recordId.partition() == id.index()
                        ? findPositionBeforeRecord(resolver, id, offsets, recordId)
                        : resolver.findLastEntryBefore(id, recordId.millis());
        };
    }

    private static CompletableFuture<Position> findPositionBeforeRecord(
            OffsetResolver resolver, PartitionId id, PartitionOffsets offsets, RecordId recordId) {
        Position logStart = offsets.logStart();
        if (recordId.offset() <= logStart.offset() && recordId.millis() <= logStart.millis()) {
            return completedFuture(logStart);
        }
        // If no record has both this time and this offset, every read from the position would report missing records.
        return resolver.findTimeRange(id, offsets.end(), recordId.millis(), recordId.millis())
                .thenApply(range -> {
                    if (recordId.offset() <= range.after().offset()
                            || recordId.offset() > range.upTo().offset()) {
                        throw createRecordNotFoundError(id.stream(), recordId);
                    }
                    return new Position(recordId.millis(), recordId.offset() - 1);
                });
    }

    private static RingstreamException createRecordNotFoundError(String streamName, RecordId recordId) {
        return new RingstreamException(Reason.NOT_FOUND, "stream '" + streamName + "' has no record " + recordId);
    }

    private boolean hasClockReached(NodeState node, Instant time) {
        Long clockMillis = healthTracker.estimateClockMillis(node);
        return clockMillis != null && !time.isAfter(Instant.ofEpochMilli(clockMillis));
    }

    private static long computeWaitMillis(Instant startTime, Collection<NodeInfo> nodeInfos) {
        List<Long> clocksMillis = nodeInfos.stream().map(NodeInfo::clockMillis).toList();
        if (clocksMillis.isEmpty()) {
            throw new RingstreamException(
                    Reason.UNREACHABLE, "start time " + startTime + " cannot be resolved: no node responds");
        }
        Instant latestClock = Instant.ofEpochMilli(Collections.max(clocksMillis));
        if (startTime.isAfter(latestClock.plusMillis(MAX_WAIT_MILLIS))) {
            throw new RingstreamException(
                    Reason.CONFLICT,
                    "start time " + startTime + " is in the future: the nodes' clocks read " + latestClock
                            + "; give an earlier time, or start at the end of the stream");
        }
        // One node whose clock is far behind the others must not block a valid start time.
        return clocksMillis.stream()
                .mapToLong(clockMillis -> startTime.toEpochMilli() - clockMillis)
                .filter(waitMillis -> waitMillis <= MAX_WAIT_MILLIS)
                .reduce(0, Math::max);
    }
}
