package io.ringstream.internal.fetch;

import io.ringstream.Gap;
import io.ringstream.Start;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.consensus.OutageDescriber;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.StreamState;
import io.ringstream.internal.rpc.ConditionalFetchRpc;
import io.ringstream.internal.rpc.FetchRpc;
import io.ringstream.internal.rpc.NodeClient;
import io.ringstream.internal.rpc.NodeHealthTracker;
import io.ringstream.internal.rpc.NotificationRpc;
import io.ringstream.internal.rpc.RedisKeys;
import io.ringstream.internal.rpc.ReplicaStatusReader;
import io.ringstream.internal.rpc.SeekRpc;
import io.ringstream.internal.transport.RedisTransport;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** Creates one client's fetchers and readers, and owns the long pollers that they share. */
public final class FetchServices {
    private record NodeIncarnation(String address, String incarnation) {}

    private final EventLoop loop;
    private final RedisTransport transport;
    private final NodeClient nodeClient;
    private final ClusterStateStore stateStore;
    private final int maxKeysPerLongPoll;
    private final FetchRpc fetchRpc;
    private final ReplicaSelector selector;
    private final NewEntryChecker newEntryChecker;
    private final ReadRetrier retrier;
    private final EndOffsetFetcher endOffsetFetcher;
    private final StartPositionResolver startPositionResolver;
    private final Map<NodeIncarnation, NodeLongPoller> longPollers = new HashMap<>();
    private final List<TailFetcher> tailFetchers = new ArrayList<>();

    /**
     * Creates the services of one client.
     *
     * @param loop the event loop, on which all reads run
     * @param transport the connections to Redis
     * @param keys the cluster's key names
     * @param nodeClient calls the nodes, and records their failures
     * @param healthTracker tells which nodes are reachable
     * @param stateStore the cluster state
     * @param outageDescriber explains why replicas are unreachable
     * @param maxKeysPerLongPoll the number of replicas on one node above which a long poll uses notifications
     */
    public FetchServices(
            EventLoop loop,
            RedisTransport transport,
            RedisKeys keys,
            NodeClient nodeClient,
            NodeHealthTracker healthTracker,
            ClusterStateStore stateStore,
            OutageDescriber outageDescriber,
            int maxKeysPerLongPoll) {
        this.loop = loop;
        this.transport = transport;
        this.nodeClient = nodeClient;
        this.stateStore = stateStore;
        this.maxKeysPerLongPoll = maxKeysPerLongPoll;
        this.fetchRpc = new FetchRpc(transport, keys);
        this.selector = new ReplicaSelector(keys, healthTracker, outageDescriber);
        this.newEntryChecker =
                new NewEntryChecker(fetchRpc, new ConditionalFetchRpc(transport, keys), transport.getFetchLimiter());
        this.retrier = new ReadRetrier(loop, stateStore);
        this.endOffsetFetcher = new EndOffsetFetcher(
                stateStore, selector, retrier, state -> new ReplicaStatusReader(nodeClient, state));
        this.startPositionResolver = new StartPositionResolver(
                loop, stateStore::getState, nodeClient, healthTracker, this::createOffsetResolver);
        stateStore.addListener((oldState, newState) ->
                tailFetchers.forEach(tailFetcher -> tailFetcher.onStateChange(oldState, newState)));
    }

    /** {@return the reader of end offsets and committed positions} */
    public EndOffsetFetcher getEndOffsetFetcher() {
        return endOffsetFetcher;
    }

    /** {@return the resolver of start positions} */
    public StartPositionResolver getStartPositionResolver() {
        return startPositionResolver;
    }

    /** {@return the retry policy for reads during a failover} */
    public ReadRetrier getReadRetrier() {
        return retrier;
    }

    /**
     * Creates a resolver for one cluster state.
     *
     * @param state the state whose replicas are searched
     * @return a new resolver, which batches its concurrent searches
     */
    public OffsetResolver createOffsetResolver(ClusterState state) {
        return new OffsetResolver(state, selector, new SeekRpc(nodeClient));
    }

    /** {@return a new reader for one sequence of reads} May be called from any thread. */
    public ReplicaReader createReplicaReader() {
        return new ReplicaReader(
                loop,
                selector,
                (replica, reverse) -> new ReadPlanner(transport, fetchRpc, replica, reverse),
                nodeClient,
                stateStore);
    }

    /** {@return a new reader for one partition range} May be called from any thread. */
    public RangePageReader createRangePageReader() {
        return new RangePageReader(loop, stateStore::getState, selector, createReplicaReader(), retrier);
    }

    /**
     * Creates the fetcher of one partition.
     *
     * @param id the partition to fetch
     * @param sink receives the entries, and supplies the fetch position
     * @param budget bounds the memory of this fetcher and of the others that share it
     * @return a paused fetcher, which {@link PartitionFetcher#fetchIfNeeded} starts
     */
    public PartitionFetcher createFetcher(PartitionId id, FetchSink sink, FetchBudget budget) {
        return new PartitionFetcher(
                id,
                sink,
                budget,
                loop,
                stateStore::getState,
                selector,
                createReplicaReader(),
                new ReadLimitResolver(id, stateStore::getState, this::createOffsetResolver),
                this::getLongPoller);
    }

    /**
     * Starts to read all partitions of a stream. A stream that does not exist yet is read from its first record.
     *
     * @param streamName the stream
     * @param start where to start in an existing stream
     * @param gapListener receives the records that were trimmed or lost before they were fetched
     * @param clientClosed tells whether the client is closed, which makes a poll fail
     * @return the reader; fails as {@link StartPositionResolver#resolveStartPositions} does
     */
    public CompletableFuture<TailReader> openTailReader(
            String streamName, Start start, Consumer<Gap> gapListener, BooleanSupplier clientClosed) {
        var reader = new TailReader(loop, gapListener, clientClosed);
        var tailFetcher = new TailFetcher(
                streamName,
                reader,
                loop,
                stateStore::getState,
                (id, sink) -> createFetcher(id, sink, reader.getBudget()),
                tailFetchers::remove);
        return stateStore
                .refresh()
                .thenCompose(state -> state.streams().containsKey(streamName)
                        ? assignStartPositions(tailFetcher, streamName, start)
                        : startPositionResolver.awaitStartTime(start))
                .thenApply(_ -> {
                    tailFetchers.add(tailFetcher);
                    tailFetcher.start();
                    return reader;
                });
    }

    private CompletableFuture<Void> assignStartPositions(TailFetcher tailFetcher, String streamName, Start start) {
        record Assignment(StreamState stream, List<Position> startPositions) {}
        return endOffsetFetcher
                .withStreamOffsets(
                        streamName,
                        offsets -> startPositionResolver
                                .resolveStartPositions(offsets, start)
                                .thenApply(startPositions -> new Assignment(offsets.stream(), startPositions)))
                .thenAccept(
                        assignment -> tailFetcher.assignPartitions(assignment.stream(), assignment.startPositions()));
    }

    private NodeLongPoller getLongPoller(NodeState node) {
        var key = new NodeIncarnation(node.address(), node.incarnation());
        if (!longPollers.containsKey(key)) {
            longPollers.values().removeIf(NodeLongPoller::isIdle);
        }
        return longPollers.computeIfAbsent(
                key,
                _ -> new NodeLongPoller(
                        loop,
                        transport,
                        nodeClient,
                        newEntryChecker,
                        new AppendNotifications(loop, new NotificationRpc(nodeClient)),
                        maxKeysPerLongPoll));
    }
}
