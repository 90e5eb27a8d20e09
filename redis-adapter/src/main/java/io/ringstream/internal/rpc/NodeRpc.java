package io.ringstream.internal.rpc;

import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.StateCodec;
import io.ringstream.internal.transport.NodeException;
import io.ringstream.internal.transport.RedisTransport;
import io.ringstream.internal.transport.Script;
import io.ringstream.internal.transport.ScriptCall;
import io.ringstream.internal.transport.ScriptReply;
import java.util.concurrent.CompletableFuture;

/**
 * The scripts of a server's life cycle as a node. They take an address, since the server may not be in the view, and their
 * failures do not count towards a node's health. Confined to the event loop.
 */
public final class NodeRpc {
    /** The expected marker for the scripts that run on any incarnation. */
    private static final String ANY_MARKER = "";

    private static final String NO_PRECONDITION = "";

    private final RedisTransport transport;
    private final RedisKeys keys;

    /**
     * @param transport sends the scripts
     * @param keys the cluster's key names
     */
    public NodeRpc(RedisTransport transport, RedisKeys keys) {
        this.transport = transport;
        this.keys = keys;
    }

    /**
     * Advances both counters of write_canary.lua. The caller repeats this periodically, because a rewrite of the append-only
     * file replaces the canary's transaction with a plain command.
     *
     * @param address the server
     * @param clusterId the cluster id that its marker must have
     * @param incarnation the incarnation that its marker must have
     * @return completes once both counters are written, or fails with a {@link NodeException}
     */
    public CompletableFuture<Void> writeCanary(String address, String clusterId, String incarnation) {
        ScriptCall call = new ScriptCall(Script.WRITE_CANARY).addKey(keys.getCanaryKey());
        String marker = new NodeMarker(clusterId, incarnation).format();
        return Futures.toVoid(runScript(address, marker, call).thenCompose(_ -> runScript(address, marker, call)));
    }

    /**
     * Sets the incarnation of a server that has left the view to {@link NodeInfo#REMOVED_INCARNATION}.
     *
     * @param address the server
     * @param clusterId the cluster id that its marker must have
     * @param incarnation the incarnation that its marker must have
     * @return completes once the marker is written, or fails with a {@link NodeException}
     */
    public CompletableFuture<Void> decommissionNode(String address, String clusterId, String incarnation) {
        ScriptCall call = new ScriptCall(Script.DECOMMISSION_NODE).addKey(keys.getAgentsKey());
        return Futures.toVoid(runScript(address, new NodeMarker(clusterId, incarnation).format(), call));
    }

    /** Runs describe_node.lua. */
    CompletableFuture<NodeInfo> describeNode(String address, boolean includeState) {
        ScriptCall call = new ScriptCall(Script.DESCRIBE_NODE)
                .addKey(keys.getStateKey())
                .addKey(keys.getCanaryKey())
                .addKey(keys.getAbsentKey())
                .addArgument(includeState ? 1 : 0);
        return runScript(address, ANY_MARKER, call).thenApply(reply -> decodeNodeInfo(address, reply));
    }

    /**
     * Runs initialize_node.lua for an existing cluster, and returns the server's incarnation. On a Redis Cluster,
     * {@code incarnationPrefix} is valid only for {@code server}, so the call fails if the node has changed since that description.
     */
    CompletableFuture<String> initializeNode(
            NodeInfo server, String clusterId, int formatVersion, String incarnationPrefix) {
        String address = server.address();
        String precondition =
                NodeState.isShardAddress(address) ? server.incarnation() + " " + server.runId() : NO_PRECONDITION;
        return runScript(
                        address,
                        ANY_MARKER,
                        createInitializeCall(clusterId, formatVersion, precondition, incarnationPrefix))
                .thenApply(reply -> decodeIncarnation(
                        address, clusterId, reply, "changed its server while it was being initialized"));
    }

    /** Runs initialize_node.lua for a new cluster, and returns the incarnation. {@code deadlineMillis} is by the server's clock. */
    CompletableFuture<String> initializeFirstNode(
            String address, String clusterId, byte[] initialState, long deadlineMillis) {
        ScriptCall call = createInitializeCall(clusterId, StateCodec.FORMAT_VERSION, NO_PRECONDITION, "")
                .addArgument(initialState)
                .addArgument(deadlineMillis);
        return runScript(address, ANY_MARKER, call)
                .thenApply(reply -> decodeIncarnation(
                        address, clusterId, reply, "received the request to create a cluster after its deadline"));
    }

    private ScriptCall createInitializeCall(
            String clusterId, int formatVersion, String precondition, String incarnationPrefix) {
        return new ScriptCall(Script.INITIALIZE_NODE)
                .addKey(keys.getStateKey())
                .addArgument(clusterId)
                .addArgument(formatVersion)
                .addArgument(precondition)
                .addArgument(incarnationPrefix);
    }

    private CompletableFuture<ScriptReply> runScript(String address, String expectedMarker, ScriptCall call) {
        return transport.evalScript(address, call.withMarker(keys.getMarkerKey(), expectedMarker));
    }

    /** {@code rejection} is the problem that an empty reply stands for. */
    private static String decodeIncarnation(String address, String clusterId, ScriptReply reply, String rejection) {
        if (!reply.hasMore()) {
            throw NodeException.notExecuted(address, NodeException.Kind.UNAVAILABLE, rejection);
        }
        NodeMarker marker = NodeMarker.parse(reply.readString());
        if (!marker.clusterId().equals(clusterId)) {
            throw NodeInfo.createForeignClusterError(address, marker.clusterId());
        }
        return marker.incarnation();
    }

    private static NodeInfo decodeNodeInfo(String address, ScriptReply reply) {
        long clockMillis = reply.readLong();
        String runId = reply.readString();
        NodeMarker marker = NodeMarker.parse(reply.readString());
        String evictionPolicy = reply.readString();
        long usedBytes = reply.readLong();
        long maxBytes = reply.readLong();
        long stateVersion = reply.readLong();
        byte[] encodedState = reply.readBytes();
        boolean supportsStaging = reply.readBoolean();
        boolean isMarkerCurrent = reply.readBoolean();
        boolean hasDroppedTransactions = reply.readBoolean();
        return new NodeInfo(
                address,
                clockMillis,
                runId,
                marker.clusterId(),
                marker.incarnation(),
                evictionPolicy,
                usedBytes,
                maxBytes,
                stateVersion,
                encodedState.length == 0 || marker.clusterId().isEmpty() ? null : StateCodec.decode(encodedState),
                supportsStaging,
                isMarkerCurrent,
                hasDroppedTransactions);
    }
}
