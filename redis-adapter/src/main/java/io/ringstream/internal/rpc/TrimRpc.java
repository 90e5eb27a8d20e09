package io.ringstream.internal.rpc;

import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.transport.Script;
import io.ringstream.internal.transport.ScriptCall;
import io.ringstream.internal.transport.ScriptReply;
import java.util.concurrent.CompletableFuture;

/** Calls trim.lua. Concurrent requests to one node are batched. Confined to the event loop. */
public final class TrimRpc {
    /** A request's cost in a call. It limits the replicas per call, since each may have thousands of entries to delete. */
    private static final int REQUEST_COST_BYTES = 64 << 10;

    private final RedisKeys keys;
    private final RequestBatcher batcher;

    /** @param nodeClient sends the calls */
    public TrimRpc(NodeClient nodeClient) {
        this.keys = nodeClient.getKeys();
        this.batcher = new RequestBatcher(nodeClient, () -> new ScriptCall(Script.TRIM));
    }

    /**
     * Deletes a bounded number of a replica's oldest entries.
     *
     * @param node the replica's node
     * @param partitionId the replica's partition
     * @param replicaId the replica
     * @param logStart the last position to delete; a committed state must have recorded it
     * @return true if entries up to {@code logStart} may remain, or the node's failure
     */
    public CompletableFuture<Boolean> trimReplica(
            NodeState node, PartitionId partitionId, long replicaId, Position logStart) {
        return batcher.submit(
                node,
                REQUEST_COST_BYTES,
                call -> call.addKey(keys.getMetaKey(partitionId))
                        .addKey(keys.getReplicaKey(partitionId, replicaId))
                        .addKey(keys.getSizeIndexKey(partitionId, replicaId))
                        .addArgument(replicaId)
                        .addArgument(logStart),
                ScriptReply::readBoolean);
    }
}
