package io.ringstream.internal.maintenance;

import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.ViewTransitions;
import io.ringstream.internal.rpc.NodeClient;
import io.ringstream.internal.rpc.NodeHealthTracker;
import io.ringstream.internal.rpc.NodeRpc;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Removes each draining node from the view once the state lists no replica on it. */
final class NodeDecommissioner {
    private final EventLoop loop;
    private final ClusterStateStore stateStore;
    private final NodeClient nodeClient;
    private final NodeHealthTracker healthTracker;
    private final NodeRpc nodeRpc;

    NodeDecommissioner(
            EventLoop loop,
            ClusterStateStore stateStore,
            NodeClient nodeClient,
            NodeHealthTracker healthTracker,
            NodeRpc nodeRpc) {
        this.loop = loop;
        this.stateStore = stateStore;
        this.nodeClient = nodeClient;
        this.healthTracker = healthTracker;
        this.nodeRpc = nodeRpc;
    }

    CompletableFuture<Void> decommissionDrainedNodes() {
        List<NodeState> drainingNodes = stateStore.getState().nodes().stream()
                .filter(NodeState::draining)
                .toList();
        return Futures.runSequentially(loop, drainingNodes, this::decommissionIfDrained);
    }

    private CompletableFuture<Void> decommissionIfDrained(NodeState node) {
        ClusterState state = stateStore.getState();
        boolean isDrained = state.findNode(node.id()) != null
                && ViewTransitions.decommissionNode(state, node.id()).findNode(node.id()) == null;
        if (!isDrained) {
            return Futures.completedVoid();
        }
        // The cleanup precedes the view change, so that the server is empty by the time its removal is reported.
        return cleanIfReachable(state, node)
                .thenCompose(_ -> stateStore.update(current -> ViewTransitions.decommissionNode(current, node.id())))
                .thenAccept(updated -> markServerIfRemoved(updated, node));
    }

    private CompletableFuture<Void> cleanIfReachable(ClusterState state, NodeState node) {
        return healthTracker.isUsable(node)
                ? Futures.recover(
                        new NodeCleanup(nodeClient, state, node).cleanAllStreams(), _ -> Futures.completedVoid())
                : Futures.completedVoid();
    }

    /** The marker keeps the server from joining again through a seed list that has another address for it. */
    private void markServerIfRemoved(ClusterState state, NodeState node) {
        if (state.findNode(node.id()) == null && state.findNodeByAddress(node.address()) == null) {
            Futures.ignoreResult(nodeRpc.decommissionNode(node.address(), state.id(), node.incarnation()));
        }
    }
}
