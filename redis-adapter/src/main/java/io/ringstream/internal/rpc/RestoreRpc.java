package io.ringstream.internal.rpc;

import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.StateCodec;
import io.ringstream.internal.transport.NodeException;
import io.ringstream.internal.transport.Script;
import io.ringstream.internal.transport.ScriptCall;
import io.ringstream.internal.transport.ScriptReply;
import java.util.concurrent.CompletableFuture;

/** Calls prepare_restore.lua and restore_node.lua. Confined to the event loop. */
public final class RestoreRpc {
    /**
     * A server that a restore may make a node.
     *
     * @param info its description, with its stored state
     * @param newIncarnation the incarnation for its new marker, which is stale once the server restarts
     * @param sourceClusterId the cluster that its stored state was restored from; empty if no restore has written to it
     */
    public record Target(NodeInfo info, String newIncarnation, String sourceClusterId) {
        /** {@return the address at which the server was reached} */
        public String getAddress() {
            return info.address();
        }
    }

    private final BootstrapClient bootstrapClient;
    private final RedisKeys keys;

    /** @param bootstrapClient supplies the transport and the key names */
    public RestoreRpc(BootstrapClient bootstrapClient) {
        this.bootstrapClient = bootstrapClient;
        this.keys = bootstrapClient.keys();
    }

    /**
     * Describes a server. Nothing is written.
     *
     * @param address the server
     * @return the description, or a {@link NodeException}
     */
    public CompletableFuture<Target> describeTarget(String address) {
        ScriptCall call = new ScriptCall(Script.PREPARE_RESTORE).addKey(keys.getStateKey());
        // In this order, a restart between the two calls leaves a stale incarnation, which agents treat as any restart.
        return runScript(address, "", call)
                .thenCompose(reply -> bootstrapClient
                        .describeNode(address, /* includeState= */ true)
                        .thenApply(info -> new Target(info, reply.readString(), reply.readString())));
    }

    /**
     * Replaces a server's cluster state and marker in one step, and deletes its agent registry.
     *
     * @param server the server, whose marker must still be the described one
     * @param incarnation the incarnation that {@code state} lists for it
     * @param state the restored cluster's state
     * @param sourceClusterId the id of the cluster that the backups were taken from
     * @return completes once the server is a node, or fails with a {@link NodeException}
     */
    public CompletableFuture<Void> restoreNode(
            NodeInfo server, String incarnation, ClusterState state, String sourceClusterId) {
        ScriptCall call = new ScriptCall(Script.RESTORE_NODE)
                .addKey(keys.getStateKey())
                .addKey(keys.getAgentsKey())
                .addKey(keys.getMissingStreamsKey())
                .addKey(keys.getSessionsKey())
                .addArgument(state.version())
                .addArgument(StateCodec.encode(state))
                .addArgument(sourceClusterId)
                .addArgument(state.formatVersion())
                .addArgument(new NodeMarker(state.id(), incarnation).format());
        String expectedMarker =
                server.isInitialized() ? new NodeMarker(server.clusterId(), server.incarnation()).format() : "";
        return Futures.toVoid(runScript(server.address(), expectedMarker, call));
    }

    private CompletableFuture<ScriptReply> runScript(String address, String expectedMarker, ScriptCall call) {
        return bootstrapClient.transport().evalScript(address, call.withMarker(keys.getMarkerKey(), expectedMarker));
    }
}
