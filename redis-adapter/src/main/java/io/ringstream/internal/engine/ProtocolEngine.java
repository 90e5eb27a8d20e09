package io.ringstream.internal.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.ringstream.ClientHealth;
import io.ringstream.internal.admin.AdminServices;
import io.ringstream.internal.concurrent.CoalescingTask;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.consensus.ClusterBootstrap;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.consume.ConsumerManager;
import io.ringstream.internal.context.ClientContext;
import io.ringstream.internal.failover.FailoverServices;
import io.ringstream.internal.fetch.FetchServices;
import io.ringstream.internal.gossip.GossipClient;
import io.ringstream.internal.maintenance.MaintenanceServices;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.produce.ProducerManager;
import io.ringstream.internal.rpc.BootstrapClient;
import io.ringstream.internal.rpc.RedisKeys;
import io.ringstream.internal.transport.RedisTransport;
import io.ringstream.membership.Probe;
import io.ringstream.membership.Snapshot;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * Wires together all protocol components of one client. It creates no threads or sockets, so it also runs in the
 * simulation. Its methods must be called on the event loop, except for {@link #createDownHealth} and those that return a
 * component.
 */
public final class ProtocolEngine {
    private static final long OBSERVER_REFRESH_INTERVAL_MILLIS = 1000;
    private static final long SEED_JOIN_INTERVAL_MILLIS = 10_000;

    private final List<String> seedAddresses;
    private final ClientContext context;
    private final FailoverServices failoverServices;
    private final FetchServices fetchServices;
    private final AdminServices adminServices;
    private final MaintenanceServices maintenanceServices;
    private final ProducerManager producerManager;
    private final ConsumerManager consumerManager;
    private boolean agentStarted;

    private ProtocolEngine(
            BootstrapClient bootstrapClient,
            EngineConfig config,
            List<String> seedAddresses,
            ClusterState initialState) {
        this.seedAddresses = seedAddresses;
        this.context = ClientContext.create(bootstrapClient, initialState, config.agentId());
        context.stateStore().setSeedAddresses(seedAddresses);
        this.failoverServices = new FailoverServices(context);
        this.fetchServices = new FetchServices(
                context.loop(),
                context.transport(),
                context.keys(),
                context.nodeClient(),
                context.healthTracker(),
                context.stateStore(),
                context.outageDescriber(),
                config.consumerTuning().maxKeysPerLongPoll());
        this.adminServices = new AdminServices(context, fetchServices);
        this.maintenanceServices = new MaintenanceServices(context, fetchServices);
        this.producerManager = new ProducerManager(
                context,
                failoverServices.getFencedSegments(),
                fetchServices::createReplicaReader,
                config.callbackExecutor(),
                config.bufferBytes(),
                config.producerTuning(),
                config.publishTimeout());
        this.consumerManager = new ConsumerManager(
                context,
                failoverServices.getFencedSegments(),
                fetchServices,
                producerManager,
                adminServices.getGroupAdmin(),
                config.handlerExecutor(),
                config.consumerTuning());
        context.nodeClient()
                .addNodeInfoListener(
                        (node, info) -> context.stateStore().synchronizeWithNode(node, info, agentStarted));
    }

    /**
     * Finds or creates the cluster. The engine runs no background task until {@link #startAgent} or
     * {@link #startObserver} is called.
     *
     * @param loop the thread, clock and random source
     * @param transport the connections to Redis
     * @param config the settings
     * @return a future for the engine, which fails if the cluster can be neither found nor created
     */
    public static CompletableFuture<ProtocolEngine> connect(
            EventLoop loop, RedisTransport transport, EngineConfig config) {
        var bootstrapClient = new BootstrapClient(loop, transport, new RedisKeys(config.clusterName()));
        var bootstrap = new ClusterBootstrap(bootstrapClient, config.seedAddresses(), config.clusterCreationRandom());
        return bootstrap.findOrCreateCluster().thenCompose(initialState -> {
            var engine = new ProtocolEngine(bootstrapClient, config, bootstrap.getSeedAddresses(), initialState);
            return engine.loadCommittedState().thenApply(_ -> engine);
        });
    }

    /** {@return the services that all components share} */
    public ClientContext getContext() {
        return context;
    }

    /** {@return the services for reading partitions} */
    public FetchServices getFetchServices() {
        return fetchServices;
    }

    /** {@return the producer} */
    public ProducerManager getProducerManager() {
        return producerManager;
    }

    /** {@return the manager of all subscriptions} */
    public ConsumerManager getConsumerManager() {
        return consumerManager;
    }

    /** {@return the administrative operations} */
    public AdminServices getAdminServices() {
        return adminServices;
    }

    /** {@return the background maintenance tasks} */
    public MaintenanceServices getMaintenanceServices() {
        return maintenanceServices;
    }

    /**
     * Starts the tasks of an agent: failure detection, failover, repair and retention.
     *
     * @param gossip the running gossip agent
     */
    public void startAgent(GossipClient gossip) {
        agentStarted = true;
        context.membership().setGossipClient(gossip);
        new ClusterEventLogger(context.loop(), context.stateStore(), context.healthTracker(), context.outageDescriber())
                .start();
        failoverServices.startAgent();
        adminServices.startAgent(consumerManager::getGroupNames);
        maintenanceServices.startAgent();
        // The task repeats, because a configured server can start after this agent.
        var seedJoinTask =
                new CoalescingTask(context.loop(), () -> joinServers(seedAddresses, /* fromNodeList= */ false));
        seedJoinTask.scheduleWithin(0);
        context.loop().schedulePeriodically(SEED_JOIN_INTERVAL_MILLIS, () -> seedJoinTask.scheduleWithin(0));
    }

    /** Starts polling the cluster state, because an observer receives no gossip. */
    public void startObserver() {
        context.stateStore().enableObserverMode();
        context.loop().schedulePeriodically(OBSERVER_REFRESH_INTERVAL_MILLIS, context.stateStore()::scheduleRefresh);
    }

    /**
     * Applies a change in gossip.
     *
     * @param snapshot the current members, node health and announcement
     */
    public void onGossipSnapshot(Snapshot snapshot) {
        context.stateStore().onAnnouncement(snapshot.announcement());
        context.membership().onSnapshot(snapshot);
    }

    /**
     * Checks a node on behalf of the gossip agent.
     *
     * @param address the node's address
     * @return a future for the result, which never fails
     */
    public CompletableFuture<Probe.Result> probeNode(String address) {
        var result = new CompletableFuture<Probe.Result>();
        // A probe fails only on an internal failure of this client, which must not count against the node.
        Futures.addCallbacks(
                Futures.invokeSafely(() -> failoverServices.probeNode(address)),
                result::complete,
                _ -> result.complete(Probe.Result.REACHED));
        return result;
    }

    /**
     * Adds the new servers of a node list, and removes failed nodes that it no longer has. The addresses also become
     * seeds, so that the client finds the cluster again if every known node is replaced.
     *
     * @param addresses the addresses to which the node lists currently resolve
     * @return a future that completes when the changes have been attempted
     */
    public CompletableFuture<Void> updateNodeList(List<String> addresses) {
        context.stateStore()
                .setSeedAddresses(Stream.concat(seedAddresses.stream(), addresses.stream())
                        .distinct()
                        .toList());
        return joinServers(addresses, /* fromNodeList= */ true)
                .thenCompose(_ -> adminServices.pruneUnlistedNodes(addresses));
    }

    /** {@return the client's health, computed without a request to any node} */
    public ClientHealth getHealth() {
        ClusterState state = context.stateStore().getState();
        return new ClientHealthBuilder(state, producerManager.getBufferedBytes())
                .addProblems(context.loop().getFailureLog().getProblems())
                .addProblems(producerManager.getProblem().stream().toList())
                .addProblems(adminServices.listNodeProblems(state))
                .addProblems(adminServices.listUnreachablePartitions(state))
                .addSubscriptions(consumerManager.getHealth())
                .build(
                        context.membership().countAgents(),
                        context.healthTracker().filterUsable(state.nodes()).size());
    }

    /**
     * Creates the health of a client whose event loop is blocked or has terminated. May be called from any thread.
     *
     * @param problem describes the state of the event loop
     * @return a health with the state {@code DOWN}
     */
    public ClientHealth createDownHealth(String problem) {
        return new ClientHealthBuilder(context.stateStore().getState(), producerManager.getBufferedBytes())
                .addProblems(List.of(problem))
                .build(/* agentCount= */ 1, /* usableNodeCount= */ 0);
    }

    /**
     * Closes the subscriptions, then the producer, which their handlers can still use, and then deregisters the agent.
     *
     * @return a future that completes when all three steps have ended
     */
    public CompletableFuture<Void> close() {
        return consumerManager
                .close()
                .thenCompose(_ -> producerManager.close())
                .thenCompose(_ -> agentStarted ? failoverServices.deregisterAgent() : Futures.completedVoid());
    }

    /** Reads the current state. For a new cluster, this commits the first version, which completes its creation. */
    private CompletableFuture<ClusterState> loadCommittedState() {
        ClusterStateStore stateStore = context.stateStore();
        return stateStore
                .refresh()
                .thenCompose(state ->
                        state.isInitial() ? stateStore.update(unchanged -> unchanged) : completedFuture(state));
    }

    /** Adds each server that is not a node and has never been removed. On a Redis Cluster, the slot map decides instead. */
    private CompletableFuture<Void> joinServers(List<String> addresses, boolean fromNodeList) {
        if (context.stateStore().getState().isOnRedisCluster()) {
            return Futures.completedVoid();
        }
        return Futures.runSequentially(
                context.loop(),
                addresses,
                address -> adminServices.getNodeAdmin().joinConfiguredServer(address, fromNodeList));
    }
}
