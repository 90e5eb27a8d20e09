package io.ringstream.internal.rpc;

import static java.util.concurrent.CompletableFuture.failedFuture;

import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.ViewTransitions;
import io.ringstream.internal.transport.NodeException;
import io.ringstream.internal.transport.NodeException.Kind;
import io.ringstream.internal.transport.RedisTransport;
import io.ringstream.internal.transport.RedisTransport.ConnectionType;
import io.ringstream.internal.transport.Script;
import io.ringstream.internal.transport.ScriptCall;
import io.ringstream.internal.transport.ScriptReply;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Sends calls to the nodes of the view. Each call names the incarnation that it expects, and its outcome updates the
 * {@link NodeHealthTracker}. A node that has failed is checked with back-off until it recovers. Confined to the event loop.
 */
public final class NodeClient {
    /** The time that calls in flight get to complete after their node has left the view. */
    private static final long DISCONNECT_DELAY_MILLIS = 5000;

    private final BootstrapClient bootstrapClient;
    private final NodeHealthTracker healthTracker;
    private final EventLoop loop;
    private final RedisTransport transport;
    private final String clusterId;
    private final SlowCallDetector slowCalls;
    private final List<BiConsumer<NodeState, NodeInfo>> nodeInfoListeners = new ArrayList<>();

    /**
     * @param bootstrapClient supplies the event loop, the transport and the key names
     * @param healthTracker receives the outcome of each call
     * @param clusterId the id that each node's marker must have
     */
    public NodeClient(BootstrapClient bootstrapClient, NodeHealthTracker healthTracker, String clusterId) {
        this.bootstrapClient = bootstrapClient;
        this.healthTracker = healthTracker;
        this.loop = bootstrapClient.loop();
        this.transport = bootstrapClient.transport();
        this.clusterId = clusterId;
        this.slowCalls = new SlowCallDetector(loop, healthTracker::reportSuspect);
    }

    /** {@return the event loop on which calls start and complete} */
    public EventLoop getLoop() {
        return loop;
    }

    /** {@return the transport, for commands that are not scripts} */
    public RedisTransport getTransport() {
        return transport;
    }

    /** {@return the cluster's key names} */
    public RedisKeys getKeys() {
        return bootstrapClient.keys();
    }

    /** {@return the tracker that receives the outcome of each call} */
    public NodeHealthTracker getHealthTracker() {
        return healthTracker;
    }

    /**
     * Adds a listener for node checks.
     *
     * @param listener receives the reply to each check of a server that belongs to this cluster
     */
    public void addNodeInfoListener(BiConsumer<NodeState, NodeInfo> listener) {
        nodeInfoListeners.add(listener);
    }

    /**
     * Applies a new view. Calls to a node that it evicts fail at once, so that no operation waits for their timeout.
     *
     * @param nodes the nodes of the new view
     */
    public void updateView(List<NodeState> nodes) {
        for (NodeState node : nodes) {
            NodeHealth health = healthTracker.findHealth(node);
            if (health != null && health.getNode().up() && !node.up()) {
                transport.abortConnections(node.address());
            }
        }
        for (NodeState previous : healthTracker.listNodes()) {
            if (nodes.stream().noneMatch(node -> node.id() == previous.id())) {
                loop.schedule(DISCONNECT_DELAY_MILLIS, () -> disconnectIfRemoved(previous.address()));
            }
        }
        healthTracker.updateView(nodes);
    }

    /**
     * Runs a script, which first checks the node's incarnation. A slow control or write call raises a suspicion of the node.
     *
     * @param node the incarnation that must run the script
     * @param call the script with its keys and arguments
     * @return the script's reply, or a {@link NodeException}
     */
    public CompletableFuture<ScriptReply> runScript(NodeState node, ScriptCall call) {
        CompletableFuture<ScriptReply> reply = transport.evalScript(
                node.address(), call.withMarker(getKeys().getMarkerKey(), clusterId + " " + node.incarnation()));
        ConnectionType type = call.getScript().getConnectionType();
        boolean isLatencySensitive = node.up() && (type == ConnectionType.CONTROL || type == ConnectionType.WRITE);
        return trackFailure(node, isLatencySensitive ? slowCalls.track(node, reply) : reply);
    }

    /**
     * Records the failure of a call in the node's health.
     *
     * @param node the node that was called
     * @param call the call's result
     * @return the same result, after any failure has been recorded
     */
    public <T> CompletableFuture<T> trackFailure(NodeState node, CompletableFuture<T> call) {
        return Futures.recover(call, failure -> {
            healthTracker.recordFailure(node, failure);
            scheduleRecheck(healthTracker.findHealth(node));
            return failedFuture(failure);
        });
    }

    /**
     * Checks that a server is suitable, and is still the node's incarnation. Success clears the node's failure.
     *
     * @param node the expected incarnation
     * @return the server's description, or a failure that says why it cannot serve
     */
    public CompletableFuture<NodeInfo> checkNode(NodeState node) {
        return trackFailure(
                node, bootstrapClient.describeNode(node.address(), false).thenApply(info -> {
                    if (info.clusterId().equals(clusterId)) {
                        nodeInfoListeners.forEach(listener -> listener.accept(node, info));
                    }
                    if (!info.requireSuitableFor(clusterId).hasIncarnationOf(node)) {
                        throw createMismatchError(node, info);
                    }
                    healthTracker.recordPassedCheck(node, info);
                    return info;
                }));
    }

    /**
     * Checks that a node has free memory, with an empty append: Redis rejects it exactly when it would reject a real one.
     *
     * @param node the node to check
     * @return completes if the node accepts writes, and fails otherwise
     */
    public CompletableFuture<Void> checkMemory(NodeState node) {
        return runScript(node, new ScriptCall(Script.APPEND_INLINE).addArgument(""))
                .thenRun(() -> healthTracker.clearMemoryFailure(node));
    }

    private RingstreamException createMismatchError(NodeState node, NodeInfo info) {
        NodeState duplicate = ViewTransitions.findDuplicateNode(healthTracker.listNodes(), node, info.runId());
        return duplicate != null
                ? NodeException.notExecuted(
                        node.address(), Kind.UNSUITABLE, ViewTransitions.describeDuplicateAddress(duplicate.address()))
                : NodeException.incarnationMismatch(node.address());
    }

    private void disconnectIfRemoved(String address) {
        if (healthTracker.listNodes().stream().noneMatch(node -> node.address().equals(address))) {
            transport.abortConnections(address);
        }
    }

    private void scheduleRecheck(@Nullable NodeHealth health) {
        if (health == null || healthTracker.findHealth(health.getNode()) != health) {
            return;
        }
        health.beginRecheck()
                .ifPresent(delayMillis ->
                        Futures.runOnCompletion(loop.sleep(delayMillis).thenCompose(_ -> recheck(health)), () -> {
                            health.endRecheck();
                            scheduleRecheck(health);
                        }));
    }

    private CompletableFuture<Void> recheck(NodeHealth health) {
        NodeState node = health.getNode();
        NodeFailure failure = health.getFailure();
        if (failure == null) {
            return checkMemory(node);
        }
        Reason reason = failure.cause().reason();
        if (!node.up() && (reason == Reason.UNSUITABLE || reason == Reason.CONFLICT)) {
            // The node's DNS record may have been corrected, and only a new connection resolves it again.
            transport.abortConnections(node.address());
        }
        return Futures.toVoid(checkNode(node));
    }
}
