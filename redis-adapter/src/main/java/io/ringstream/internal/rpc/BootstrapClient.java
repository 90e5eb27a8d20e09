package io.ringstream.internal.rpc;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.transport.NodeException;
import io.ringstream.internal.transport.RedisTransport;
import java.util.concurrent.CompletableFuture;

/**
 * Describes and initializes servers by address, whether or not they are nodes of the view. Confined to the event loop.
 *
 * @param loop the event loop on which calls start and complete
 * @param transport the connections to Redis
 * @param keys the cluster's key names
 */
public record BootstrapClient(EventLoop loop, RedisTransport transport, RedisKeys keys) {
    /** The time within which a cluster may be created on a server that was described as uninitialized. */
    public static final long BOOTSTRAP_TIMEOUT_MILLIS = 2000;

    /**
     * Describes a server, whichever cluster it belongs to. Nothing is written.
     *
     * @param address the server
     * @param includeState whether to fetch the server's replica of the cluster state too
     * @return the description, or a {@link NodeException}
     */
    public CompletableFuture<NodeInfo> describeNode(String address, boolean includeState) {
        return createNodeRpc().describeNode(address, includeState);
    }

    /**
     * Checks that a server is suitable, and writes its marker and its canary. A current marker keeps its incarnation.
     *
     * @param address the server
     * @param clusterId the cluster that the server joins
     * @param formatVersion the cluster's storage format
     * @return the server's incarnation; fails if the server is unreachable, unsuitable or in another cluster
     */
    public CompletableFuture<String> initializeNode(String address, String clusterId, int formatVersion) {
        NodeRpc rpc = createNodeRpc();
        return rpc.describeNode(address, NodeState.isShardAddress(address))
                .thenApply(info -> info.requireSuitableFor(clusterId))
                .thenCompose(info -> createIncarnationPrefix(info)
                        .thenCompose(prefix -> rpc.initializeNode(info, clusterId, formatVersion, prefix)))
                .thenCompose(incarnation ->
                        rpc.writeCanary(address, clusterId, incarnation).thenApply(_ -> incarnation));
    }

    /**
     * Creates a cluster by writing its marker and its initial state to one server.
     *
     * @param server a description that shows the server as uninitialized
     * @param clusterId the new cluster's id
     * @param initialState the encoded first version of the cluster state
     * @return the server's incarnation; fails if another cluster has initialized the server, or if the description is older
     *     than {@link #BOOTSTRAP_TIMEOUT_MILLIS}
     */
    public CompletableFuture<String> initializeFirstNode(NodeInfo server, String clusterId, byte[] initialState) {
        long deadlineMillis = server.clockMillis() + BOOTSTRAP_TIMEOUT_MILLIS;
        return createNodeRpc().initializeFirstNode(server.address(), clusterId, initialState, deadlineMillis);
    }

    /**
     * Checks, as far as the credentials allow, that a server will replay the transactions in its append-only file.
     *
     * @param address the server
     * @return fails with a {@link NodeException} if the server would lose its records at a restart
     */
    public CompletableFuture<Void> requireSafeAofReplay(String address) {
        return transport.requireSafeAofReplay(address, keys.getStateKey());
    }

    private CompletableFuture<String> createIncarnationPrefix(NodeInfo server) {
        boolean mayHaveMoved = NodeState.isShardAddress(server.address())
                && server.isInitialized()
                && !server.incarnation().equals(NodeInfo.REMOVED_INCARNATION)
                && !server.incarnation().endsWith(":" + server.runId());
        return mayHaveMoved
                ? new SlotMoveVerifier(loop, transport, server).createIncarnationPrefix()
                : completedFuture("");
    }

    private NodeRpc createNodeRpc() {
        return new NodeRpc(transport, keys);
    }
}
