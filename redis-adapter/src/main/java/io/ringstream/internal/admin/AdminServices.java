package io.ringstream.internal.admin;

import io.ringstream.ClusterStatus;
import io.ringstream.StreamActivity;
import io.ringstream.internal.admin.MissingStreamRegistry.GroupName;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.context.ClientContext;
import io.ringstream.internal.fetch.EndOffsetFetcher;
import io.ringstream.internal.fetch.FetchServices;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.rpc.AgentRegistryRpc;
import io.ringstream.internal.rpc.BootstrapClient;
import io.ringstream.internal.rpc.NodeClient;
import io.ringstream.internal.rpc.NodeHealthTracker;
import io.ringstream.internal.rpc.ReplicaStatusReader;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Wires this package's classes together for one client. */
public final class AdminServices {
    /** The admin classes never long-poll, so this limit has no effect on them. */
    private static final int UNUSED_MAX_KEYS_PER_LONG_POLL = 0;

    private final ClientContext context;
    private final AgentRegistryRpc registryRpc;
    private final HealthMessages healthMessages;
    private final GroupAdmin groupAdmin;
    private final StreamAdmin streamAdmin;
    private final NodeAdmin nodeAdmin;
    private final ShardDiscovery shardDiscovery;
    private final FormatUpgrade formatUpgrade;
    private final ClusterStatusCollector statusCollector;
    private final StreamActivityCollector activityCollector;

    /** @param context the services of a client that reads no records, such as the one that runs diagnostics */
    public AdminServices(ClientContext context) {
        this(
                context,
                new FetchServices(
                        context.loop(),
                        context.transport(),
                        context.keys(),
                        context.nodeClient(),
                        context.healthTracker(),
                        context.stateStore(),
                        context.outageDescriber(),
                        UNUSED_MAX_KEYS_PER_LONG_POLL));
    }

    /**
     * @param context the client's shared services
     * @param fetchServices the client's readers
     */
    public AdminServices(ClientContext context, FetchServices fetchServices) {
        EventLoop loop = context.loop();
        ClusterStateStore stateStore = context.stateStore();
        BootstrapClient bootstrapClient = context.bootstrapClient();
        NodeClient nodeClient = context.nodeClient();
        NodeHealthTracker healthTracker = context.healthTracker();
        EndOffsetFetcher endOffsetFetcher = fetchServices.getEndOffsetFetcher();
        this.context = context;
        this.registryRpc = new AgentRegistryRpc(nodeClient);
        this.healthMessages = new HealthMessages(healthTracker, context.outageDescriber());

        var groupDescriber = new GroupDescriber(nodeClient, endOffsetFetcher, fetchServices::createReplicaReader);
        this.groupAdmin = new GroupAdmin(
                loop, stateStore, endOffsetFetcher, fetchServices.getStartPositionResolver(), groupDescriber);
        this.streamAdmin = new StreamAdmin(stateStore, endOffsetFetcher);

        var waiter = new ViewChangeWaiter(loop, stateStore, healthTracker, healthMessages);
        var joiner = new NodeJoiner(loop, stateStore, bootstrapClient, waiter);
        this.nodeAdmin = new NodeAdmin(stateStore, bootstrapClient, nodeClient, healthMessages, joiner, waiter);
        this.shardDiscovery = new ShardDiscovery(
                loop,
                context.transport(),
                stateStore,
                () -> context.membership().isAssignedTask(0),
                joiner::joinShard);
        this.formatUpgrade = new FormatUpgrade(stateStore, bootstrapClient, registryRpc, waiter);

        this.activityCollector = new StreamActivityCollector(stateStore, nodeClient, healthTracker, endOffsetFetcher);
        this.statusCollector = new ClusterStatusCollector(
                loop,
                stateStore,
                nodeClient,
                registryRpc,
                context.membership().getAgentId(),
                healthMessages,
                (state, respondingNodes) -> new GroupProblemFinder(
                        healthTracker,
                        registryRpc,
                        endOffsetFetcher,
                        fetchServices.createOffsetResolver(state),
                        new ReplicaStatusReader(nodeClient, state),
                        state,
                        respondingNodes));
    }

    /** {@return the operations on consumer groups} */
    public GroupAdmin getGroupAdmin() {
        return groupAdmin;
    }

    /** {@return the operations on streams} */
    public StreamAdmin getStreamAdmin() {
        return streamAdmin;
    }

    /** {@return the operations on nodes} */
    public NodeAdmin getNodeAdmin() {
        return nodeAdmin;
    }

    /** {@return the upgrade of the storage format} */
    public FormatUpgrade getFormatUpgrade() {
        return formatUpgrade;
    }

    /**
     * Starts an agent's tasks: registering its subscriptions to streams that do not exist, and following a Redis Cluster's shards.
     *
     * @param subscribedGroups supplies the agent's current subscriptions, on the event loop
     */
    public void startAgent(Supplier<List<GroupName>> subscribedGroups) {
        if (context.stateStore().getState().isOnRedisCluster()) {
            shardDiscovery.start();
        }
        new MissingStreamRegistry(
                        context.loop(),
                        context.stateStore(),
                        context.healthTracker(),
                        registryRpc,
                        context.membership().getAgentId(),
                        subscribedGroups)
                .start();
    }

    /** {@return the cluster's status, from a check of every node and replica} */
    public CompletableFuture<ClusterStatus> collectStatus() {
        return statusCollector.collectStatus();
    }

    /** {@return the end offsets of every stream, and the lag of every group} */
    public CompletableFuture<List<StreamActivity>> collectActivity() {
        return activityCollector.collectActivity();
    }

    /**
     * Removes the nodes that are down, have no replica, and are no longer in a DNS node list.
     *
     * @param listedAddresses what the node lists currently resolve to
     * @return completes once the view is committed
     */
    public CompletableFuture<Void> pruneUnlistedNodes(List<String> listedAddresses) {
        return Futures.toVoid(
                context.stateStore().update(state -> DnsNodePruner.pruneUnlistedNodes(state, listedAddresses)));
    }

    /** {@return one message for each node of {@code state} that cannot accept writes, and one for a missing quorum} */
    public List<String> listNodeProblems(ClusterState state) {
        return healthMessages.listNodeProblems(state);
    }

    /** {@return messages for the partitions of {@code state} that have a segment without a reachable replica} */
    public List<String> listUnreachablePartitions(ClusterState state) {
        return healthMessages.listUnreachablePartitions(state);
    }
}
