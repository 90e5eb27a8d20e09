package io.ringstream.internal.failover;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.ringstream.RingstreamException;
import io.ringstream.internal.concurrent.CoalescingTask;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.concurrent.RateLimitedLogger;
import io.ringstream.internal.consensus.ClusterChangeNotifier;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.gossip.AgentMembership;
import io.ringstream.internal.gossip.GossipClient;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.StreamTransitions;
import io.ringstream.internal.metadata.ViewTransitions;
import io.ringstream.internal.rpc.BootstrapClient;
import io.ringstream.internal.rpc.NodeClient;
import io.ringstream.internal.rpc.NodeFailure;
import io.ringstream.internal.rpc.NodeHealthTracker;
import io.ringstream.internal.transport.NodeException;
import io.ringstream.internal.transport.NodeException.Kind;
import io.ringstream.membership.Announcement;
import io.ringstream.membership.Health;
import io.ringstream.membership.Probe;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * Keeps the view and gossip's failure detector consistent. It evicts a node that gossip reports as down, admits one that
 * has recovered or restarted, and passes each new view to gossip. Confined to the event loop.
 */
final class ViewManager {
    /** After a view change, gossip may report the node's previous health for this long. */
    private static final long GOSSIP_PROPAGATION_MILLIS = 500;

    private static final long RETRY_DELAY_MILLIS = 250;

    private final EventLoop loop;
    private final BootstrapClient bootstrapClient;
    private final NodeClient nodeClient;
    private final NodeHealthTracker healthTracker;
    private final ClusterStateStore stateStore;
    private final ClusterChangeNotifier changeNotifier;
    private final AgentMembership membership;
    private final SupersededServerTracker supersededServers;
    private final RateLimitedLogger rateLimitedLog;
    private final CoalescingTask reconcileTask;
    private final Map<Integer, Long> lastChangeMillisByNodeId = new HashMap<>();

    /** Since when each node's observed health or incarnation has differed from the view. */
    private final Map<NodeState, Long> outdatedSinceMillis = new HashMap<>();

    private final Set<Integer> updatingNodeIds = new HashSet<>();

    ViewManager(
            EventLoop loop,
            BootstrapClient bootstrapClient,
            NodeClient nodeClient,
            NodeHealthTracker healthTracker,
            ClusterStateStore stateStore,
            ClusterChangeNotifier changeNotifier,
            AgentMembership membership) {
        this.loop = loop;
        this.bootstrapClient = bootstrapClient;
        this.nodeClient = nodeClient;
        this.healthTracker = healthTracker;
        this.stateStore = stateStore;
        this.changeNotifier = changeNotifier;
        this.membership = membership;
        this.supersededServers = new SupersededServerTracker(loop, healthTracker, stateStore, membership);
        this.rateLimitedLog = new RateLimitedLogger(ViewManager.class, loop);
        this.reconcileTask = new CoalescingTask(loop, this::reconcileView);
    }

    void start() {
        healthTracker.addSuspicionListener(node -> membership.getGossipClient().reportSuspect(node.address()));
        stateStore.addListener((previous, current) -> updateGossip(previous.nodes(), current));
        changeNotifier.addListener(() -> reconcileTask.scheduleWithin(0));
        membership.addListener(() -> reconcileTask.scheduleWithin(0));
        updateGossip(List.of(), stateStore.getState());
    }

    /** Probes the node at {@code address} for the failure detector. An address that is not in the view counts as reached. */
    CompletableFuture<Probe.Result> probeNode(String address) {
        NodeState node = stateStore.getState().findNodeByAddress(address);
        if (node == null) {
            return completedFuture(Probe.Result.REACHED);
        }
        return Futures.recover(
                nodeClient.checkNode(node).thenApply(_ -> Probe.Result.REACHED),
                failure -> completedFuture(classifyProbeFailure(node, failure)));
    }

    /**
     * A new incarnation counts as reached, because it must be admitted and not evicted. A superseded server does not, so
     * that gossip determines whether any agent reaches the view's incarnation.
     */
    private Probe.Result classifyProbeFailure(NodeState node, RingstreamException failure) {
        if (NodeException.hasKind(failure, Kind.INCARNATION_MISMATCH) && !supersededServers.hasSupersededServer(node)) {
            return Probe.Result.REACHED;
        }
        return NodeException.hasKind(failure, Kind.CONNECTION_REFUSED) ? Probe.Result.REFUSED : Probe.Result.FAILED;
    }

    /** @param previousNodes the previous view, or an empty list at the start */
    private void updateGossip(List<NodeState> previousNodes, ClusterState state) {
        GossipClient gossip = membership.getGossipClient();
        gossip.announce(new Announcement(state.version(), String.join(",", state.listAddresses())));
        if (previousNodes.equals(state.nodes())) {
            return;
        }
        gossip.watchNodes(state.listAddresses());
        lastChangeMillisByNodeId.keySet().removeIf(nodeId -> state.findNode(nodeId) == null);
        for (NodeState node : state.nodes()) {
            boolean isUnchanged = previousNodes.stream()
                    .anyMatch(previous -> previous.withDraining(node.draining()).equals(node));
            // At the start, "up" is not a new decision and must not override a failure that gossip has detected.
            if (!isUnchanged && (!previousNodes.isEmpty() || !node.up())) {
                lastChangeMillisByNodeId.put(node.id(), loop.nowMillis());
                gossip.adoptNodeHealth(node.address(), node.up() ? Health.UP : Health.DOWN);
            }
        }
    }

    /** Does not wait for the updates that it starts, so that an unresponsive node does not delay the others. */
    private CompletableFuture<Void> reconcileView() {
        long nowMillis = loop.nowMillis();
        List<NodeState> nodes = stateStore.getState().nodes();
        outdatedSinceMillis.keySet().retainAll(nodes);
        supersededServers.retainNodes(this::hasNewIncarnation);
        nodes.forEach(node -> reconcileNode(node, nowMillis));
        return Futures.completedVoid();
    }

    private void reconcileNode(NodeState node, long nowMillis) {
        boolean hasNewIncarnation = hasNewIncarnation(node);
        boolean hasHealthChanged = membership.getNodeHealth(node) == (node.up() ? Health.DOWN : Health.UP);
        if (!hasNewIncarnation && !hasHealthChanged) {
            outdatedSinceMillis.remove(node);
            return;
        }
        // The rank delay lets the first agent make the change alone.
        long dueMillis = outdatedSinceMillis.computeIfAbsent(node, _ -> nowMillis) + membership.getRankDelayMillis();
        if (nowMillis < dueMillis) {
            reconcileTask.scheduleWithin(dueMillis - nowMillis);
            return;
        }
        reconcileTask.scheduleWithin(RETRY_DELAY_MILLIS);
        Long lastChangeMillis = lastChangeMillisByNodeId.get(node.id());
        boolean isGossipCurrent = lastChangeMillis == null || nowMillis - lastChangeMillis >= GOSSIP_PROPAGATION_MILLIS;
        if ((hasNewIncarnation || isGossipCurrent) && updatingNodeIds.add(node.id())) {
            trackUpdate(node, hasNewIncarnation || !node.up() ? admitNode(node) : evictNode(node));
        }
    }

    private boolean hasNewIncarnation(NodeState node) {
        NodeFailure failure = healthTracker.getFailure(node);
        return node.up() && failure != null && NodeException.hasKind(failure.cause(), Kind.INCARNATION_MISMATCH);
    }

    private void trackUpdate(NodeState node, CompletableFuture<ClusterState> update) {
        String address = node.address();
        Futures.addCallbacks(
                update,
                state -> {
                    updatingNodeIds.remove(node.id());
                    if (state.nodes().contains(node) && node.up()) {
                        rateLimitedLog.warn(
                                address,
                                "{} is down but is not evicted, because the other nodes are not a majority",
                                address);
                    }
                },
                failure -> {
                    updatingNodeIds.remove(node.id());
                    rateLimitedLog.warn(
                            address, "The view cannot be updated for {}: {}", address, failure.getMessage());
                });
    }

    private CompletableFuture<ClusterState> evictNode(NodeState node) {
        return stateStore.update(state -> ViewTransitions.evictNode(state, node));
    }

    /** Refreshes first, so that a server that has been removed from the cluster is not initialized again. */
    private CompletableFuture<ClusterState> admitNode(NodeState node) {
        return stateStore.refresh().thenCompose(state -> {
            if (!state.nodes().contains(node)) {
                return completedFuture(state);
            }
            return bootstrapClient
                    .initializeNode(node.address(), state.id(), state.formatVersion())
                    .thenCompose(incarnation -> admitIncarnation(node, incarnation));
        });
    }

    private CompletableFuture<ClusterState> admitIncarnation(NodeState node, String incarnation) {
        return bootstrapClient.describeNode(node.address(), true).thenCompose(server -> {
            supersededServers.requireAdmissible(node, server);
            return stateStore.update(state -> {
                ClusterState admitted = ViewTransitions.admitNode(state, node, incarnation);
                return admitted.equals(state) ? state : StreamTransitions.restoreTombstones(admitted, server.state());
            });
        });
    }
}
