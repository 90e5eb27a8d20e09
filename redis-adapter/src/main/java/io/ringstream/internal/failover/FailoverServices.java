package io.ringstream.internal.failover;

import io.ringstream.internal.context.ClientContext;
import io.ringstream.internal.rpc.AgentRegistryRpc;
import io.ringstream.membership.Probe;
import java.util.concurrent.CompletableFuture;

/** Wires this package's classes together for one client. */
public final class FailoverServices {
    private final FencedSegmentTracker fencedSegments;
    private final ClusterClockEstimator clockEstimator;
    private final SealScheduler sealScheduler;
    private final ViewManager viewManager;
    private final AgentRegistry agentRegistry;

    /** @param context the client's shared services */
    public FailoverServices(ClientContext context) {
        this.fencedSegments = new FencedSegmentTracker(context.loop(), context.stateStore());
        this.clockEstimator = new ClusterClockEstimator(
                context.loop(), context.nodeClient(), context.healthTracker(), context.stateStore());
        var sealer = new SegmentSealer(
                context.loop(),
                context.nodeClient(),
                context.healthTracker(),
                context.stateStore(),
                context.outageDescriber(),
                clockEstimator);
        this.sealScheduler = new SealScheduler(
                context.loop(), context.stateStore(), context.changeNotifier(), context.membership(), sealer);
        this.viewManager = new ViewManager(
                context.loop(),
                context.bootstrapClient(),
                context.nodeClient(),
                context.healthTracker(),
                context.stateStore(),
                context.changeNotifier(),
                context.membership());
        this.agentRegistry = new AgentRegistry(
                context.loop(),
                new AgentRegistryRpc(context.nodeClient()),
                context.nodeClient(),
                context.healthTracker(),
                context.stateStore(),
                context.membership());
        context.stateStore().addLocalUpdateListener(SegmentSealer::logSealedSegments);
    }

    /** {@return the tracker of the segments that accept no more writes} */
    public FencedSegmentTracker getFencedSegments() {
        return fencedSegments;
    }

    /** Starts an agent's tasks: view changes, sealing and registration. */
    public void startAgent() {
        viewManager.start();
        sealScheduler.start();
        clockEstimator.start();
        agentRegistry.start();
    }

    /**
     * Probes a node.
     *
     * @param address the address of a node
     * @return the result of one probe, for the failure detector
     */
    public CompletableFuture<Probe.Result> probeNode(String address) {
        return viewManager.probeNode(address);
    }

    /** {@return a future that completes when this agent has left the registry} */
    public CompletableFuture<Void> deregisterAgent() {
        return agentRegistry.deregister();
    }
}
