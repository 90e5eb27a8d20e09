package io.ringstream.internal.maintenance;

import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.consensus.ClusterChangeNotifier;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.context.ClientContext;
import io.ringstream.internal.fetch.FetchServices;
import io.ringstream.internal.gossip.AgentMembership;
import io.ringstream.internal.rpc.NodeClient;
import io.ringstream.internal.rpc.NodeHealthTracker;
import io.ringstream.internal.rpc.NodeRpc;

/** Wires this package's classes together for one client. */
public final class MaintenanceServices {
    private final GarbageCollector garbageCollector;
    private final ReplicationWorker replicationWorker;
    private final NodeScanner nodeScanner;
    private final RetentionEnforcer retentionEnforcer;

    /**
     * @param context the client's shared services
     * @param fetchServices the client's readers
     */
    public MaintenanceServices(ClientContext context, FetchServices fetchServices) {
        EventLoop loop = context.loop();
        ClusterStateStore stateStore = context.stateStore();
        ClusterChangeNotifier changeNotifier = context.changeNotifier();
        NodeClient nodeClient = context.nodeClient();
        NodeHealthTracker healthTracker = context.healthTracker();
        AgentMembership membership = context.membership();
        var nodeRpc = new NodeRpc(context.transport(), context.keys());
        var copier = new SegmentCopier(
                loop,
                stateStore,
                nodeClient,
                context.transport().getFetchLimiter(),
                fetchServices::createReplicaReader);
        var taskRunner = new ReplicationTaskRunner(loop, stateStore, healthTracker, copier);
        var decommissioner = new NodeDecommissioner(loop, stateStore, nodeClient, healthTracker, nodeRpc);
        var auditor = new ReplicaAuditor(stateStore, nodeClient, healthTracker);

        this.garbageCollector = new GarbageCollector(loop, stateStore, nodeClient, healthTracker, membership);
        this.replicationWorker = new ReplicationWorker(
                loop, stateStore, changeNotifier, nodeClient, healthTracker, membership, taskRunner, decommissioner);
        this.nodeScanner = new NodeScanner(
                loop, stateStore, changeNotifier, healthTracker, membership, nodeRpc, garbageCollector, auditor);
        this.retentionEnforcer = new RetentionEnforcer(
                loop,
                stateStore,
                nodeClient,
                healthTracker,
                membership,
                fetchServices.getEndOffsetFetcher(),
                fetchServices::createOffsetResolver);
    }

    /** {@return the service that frees the memory of deleted streams} */
    public GarbageCollector getGarbageCollector() {
        return garbageCollector;
    }

    /** Starts an agent's tasks: repair, garbage collection, replica audits and retention. */
    public void startAgent() {
        replicationWorker.start();
        nodeScanner.start();
        retentionEnforcer.start();
    }
}
