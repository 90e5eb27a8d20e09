package io.ringstream.internal.rpc;

import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.Replica;
import io.ringstream.internal.transport.Script;
import io.ringstream.internal.transport.ScriptCall;
import io.ringstream.internal.transport.ScriptReply;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Calls fence_and_describe.lua. Concurrent requests to one node are batched. Confined to the event loop. */
public final class ReplicaStatusRpc {
    private static final long NO_FENCE = 0;

    private final RedisKeys keys;
    private final RequestBatcher batcher;

    private ReplicaStatusRpc(NodeClient nodeClient, Script script, long fence) {
        this.keys = nodeClient.getKeys();
        this.batcher = new RequestBatcher(
                nodeClient,
                () -> new ScriptCall(script).addKey(keys.getSessionsKey()).addArgument(fence));
    }

    /** Returns an instance that calls through {@code nodeClient} and fences nothing. */
    static ReplicaStatusRpc createNonFencing(NodeClient nodeClient) {
        return new ReplicaStatusRpc(nodeClient, Script.FENCE_AND_DESCRIBE, NO_FENCE);
    }

    /**
     * Returns an instance for servers that were started from backups. It fences nothing, and accepts a marker that is not current.
     *
     * @param nodeClient sends the calls
     */
    public static ReplicaStatusRpc createForBackups(NodeClient nodeClient) {
        return new ReplicaStatusRpc(nodeClient, Script.DESCRIBE_BACKUP_REPLICAS, NO_FENCE);
    }

    /**
     * Returns an instance that fences each replica before it reads the status, so that the status is final.
     *
     * @param nodeClient sends the calls
     * @param fence the node then rejects writes to the partition's segments with a lower id
     */
    public static ReplicaStatusRpc createFencing(NodeClient nodeClient, long fence) {
        return new ReplicaStatusRpc(nodeClient, Script.FENCE_AND_DESCRIBE, fence);
    }

    /**
     * Reads the status of a replica. An unverified replica is first recovered from any partly replayed transaction.
     *
     * @param node the node of {@code replica}
     * @param partitionId the partition of {@code replica}
     * @param replica the replica to describe
     * @param withLeases whether to read the partition's leases too
     * @return the status, or the node's failure
     */
    public CompletableFuture<ReplicaStatus> readStatus(
            NodeState node, PartitionId partitionId, Replica replica, boolean withLeases) {
        return batcher.submit(
                node,
                call -> call.addKey(keys.getMetaKey(partitionId))
                        .addKey(keys.getGroupsKey(partitionId))
                        .addKey(keys.getReplicaKey(partitionId, replica.id()))
                        .addKey(keys.getStagingKey(partitionId, replica.id()))
                        .addArgument(replica.id())
                        .addArgument(replica.unverified() ? 1 : 0)
                        .addArgument(withLeases ? 1 : 0),
                ReplicaStatusRpc::decodeStatus);
    }

    private static ReplicaStatus decodeStatus(ScriptReply reply) {
        boolean intact = reply.readBoolean();
        Position end = reply.readPosition();
        long bytes = reply.readLong();
        Map<Integer, Lease> leases = new LinkedHashMap<>();
        for (long remaining = reply.readLong(); remaining > 0; remaining--) {
            leases.put((int) reply.readLong(), Lease.parse(reply.readBytes()));
        }
        long lastBatchId = reply.readLong();
        long acknowledgedOffset = reply.readLong();
        return new ReplicaStatus(intact, end, bytes, lastBatchId, acknowledgedOffset, leases);
    }
}
