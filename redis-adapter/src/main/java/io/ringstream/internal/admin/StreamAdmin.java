package io.ringstream.internal.admin;

import io.ringstream.Location;
import io.ringstream.Retention;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.StreamInfo;
import io.ringstream.StreamOptions;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.fetch.EndOffsetFetcher;
import io.ringstream.internal.fetch.EndOffsetFetcher.PartitionOffsets;
import io.ringstream.internal.metadata.ChainPlacement;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.StreamState;
import io.ringstream.internal.metadata.StreamTransitions;
import io.ringstream.ring.KeyHash;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;

/** Creates, describes, configures and deletes streams. */
public final class StreamAdmin {
    private final ClusterStateStore stateStore;
    private final EndOffsetFetcher endOffsetFetcher;

    StreamAdmin(ClusterStateStore stateStore, EndOffsetFetcher endOffsetFetcher) {
        this.stateStore = stateStore;
        this.endOffsetFetcher = endOffsetFetcher;
    }

    /**
     * Creates a stream, unless it exists.
     *
     * @param streamName the stream
     * @param options its immutable options
     * @return fails with {@link Reason#CONFLICT} if the stream exists with other options
     */
    public CompletableFuture<Void> createStream(String streamName, StreamOptions options) {
        return stateStore
                .refreshAndUpdate(current -> StreamTransitions.createStream(current, streamName, options))
                .thenAccept(updated -> {
                    StreamOptions existingOptions =
                            updated.requireStream(streamName).options();
                    if (!existingOptions.equals(options)) {
                        throw new RingstreamException(
                                Reason.CONFLICT,
                                "stream '" + streamName + "' exists with " + existingOptions + ", not " + options
                                        + "; use that definition, or another name");
                    }
                });
    }

    /** {@return every stream of the newest state} */
    public CompletableFuture<List<StreamInfo>> listStreams() {
        return stateStore
                .refresh()
                .thenApply(state -> state.streams().values().stream()
                        .map(StreamAdmin::toStreamInfo)
                        .toList());
    }

    /** {@return the options, retention and groups of the stream {@code streamName}} */
    public CompletableFuture<StreamInfo> describeStream(String streamName) {
        return fetchStream(streamName).thenApply(StreamAdmin::toStreamInfo);
    }

    /** {@return the number of retained records in the stream {@code streamName}} */
    public CompletableFuture<Long> countRecords(String streamName) {
        return endOffsetFetcher
                .fetchStreamOffsets(streamName)
                .thenApply(offsets -> offsets.partitions().stream()
                        .mapToLong(PartitionOffsets::countRecords)
                        .sum());
    }

    /** {@return the partition of {@code key} in the stream {@code streamName}, and the chain that the view assigns to it} */
    public CompletableFuture<Location> locateKey(String streamName, byte[] key) {
        return stateStore.refresh().thenApply(state -> {
            StreamState stream = state.requireStream(streamName);
            int partitionIndex =
                    KeyHash.partition(KeyHash.of(key), stream.partitions().size());
            List<Integer> chain = new ChainPlacement(state).computeChain(streamName, stream.options(), partitionIndex);
            return new Location(
                    partitionIndex,
                    chain.stream()
                            .map(nodeId -> state.getNode(nodeId).address())
                            .toList());
        });
    }

    /**
     * Replaces a stream's retention rules.
     *
     * @param streamName the stream
     * @param retention the new rules
     * @return completes once the rules are committed; an agent trims later
     */
    public CompletableFuture<Void> setRetention(String streamName, Retention retention) {
        return Futures.toVoid(stateStore.refreshAndUpdate(
                current -> current.withStream(current.requireStream(streamName).withRetention(retention))));
    }

    /** {@return one message for each data loss marker of the stream {@code streamName}} */
    public CompletableFuture<List<String>> listLosses(String streamName) {
        return fetchStream(streamName).thenApply(HealthMessages::listLosses);
    }

    /**
     * Removes a stream's data loss markers. A marker that is recorded concurrently remains.
     *
     * @param streamName the stream
     * @return one message for each removed marker
     */
    public CompletableFuture<List<String>> dismissLosses(String streamName) {
        return fetchStream(streamName)
                .thenCompose(stream -> stateStore
                        .update(current -> removeLossMarkers(current, stream))
                        .thenApply(_ -> HealthMessages.listLosses(stream)));
    }

    /**
     * Replaces a stream with a tombstone. Garbage collection deletes its data.
     *
     * @param streamName the stream
     * @return completes once the tombstone is committed
     */
    public CompletableFuture<Void> deleteStream(String streamName) {
        return fetchStream(streamName)
                .thenCompose(stream ->
                        Futures.toVoid(stateStore.update(current -> StreamTransitions.deleteStream(current, stream))));
    }

    private CompletableFuture<StreamState> fetchStream(String streamName) {
        return stateStore.refresh().thenApply(state -> state.requireStream(streamName));
    }

    /** Removes from {@code state} the markers that equal those of {@code stream}. */
    private static ClusterState removeLossMarkers(ClusterState state, StreamState stream) {
        return state.mapPartitions((partitionId, partition) -> {
            boolean isDismissed = partitionId.streamId() == stream.id()
                    && Objects.equals(
                            partition.dataLoss(),
                            stream.partitions().get(partitionId.index()).dataLoss());
            return isDismissed ? partition.withoutDataLoss() : partition;
        });
    }

    private static StreamInfo toStreamInfo(StreamState stream) {
        return new StreamInfo(
                stream.name(),
                stream.options(),
                stream.retention(),
                List.copyOf(stream.groups().keySet()));
    }
}
