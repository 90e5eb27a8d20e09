package io.ringstream.internal.rpc;

import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.transport.Script;
import io.ringstream.internal.transport.ScriptCall;
import io.ringstream.internal.transport.ScriptReply;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Calls list_replicas.lua and delete_replicas.lua. Concurrent requests to one node are batched. Confined to the event loop. */
public final class CleanupRpc {
    /** The {@code fence} with which {@link #deleteContents} deletes the partition's meta and groups hashes, including its fence. */
    public static final long DELETE_FENCE = 0;

    /**
     * What one node stores for one partition, or a subset of that.
     *
     * @param replicaIds the replicas
     * @param groupIds the groups that have a lease there
     */
    public record PartitionContents(List<Long> replicaIds, List<Long> groupIds) {
        /** {@return whether there is neither a replica nor a lease} */
        public boolean isEmpty() {
            return replicaIds.isEmpty() && groupIds.isEmpty();
        }
    }

    private final RedisKeys keys;
    private final RequestBatcher listBatcher;
    private final RequestBatcher deleteBatcher;

    /**
     * @param nodeClient sends the calls
     * @param stateVersion the version of the committed state that the deletions are based on
     * @param producerStateTtlMillis the age at which {@link #listContents} deletes a producer's deduplication state
     */
    public CleanupRpc(NodeClient nodeClient, long stateVersion, long producerStateTtlMillis) {
        this.keys = nodeClient.getKeys();
        this.listBatcher = new RequestBatcher(
                nodeClient,
                () -> new ScriptCall(Script.LIST_REPLICAS)
                        .addKey(keys.getNotificationStreamKey())
                        .addKey(keys.getNotificationsEnabledKey())
                        .addArgument(producerStateTtlMillis));
        this.deleteBatcher =
                new RequestBatcher(nodeClient, () -> new ScriptCall(Script.DELETE_REPLICAS).addArgument(stateVersion));
    }

    /**
     * Lists a partition's replicas and leases on a node, and deletes its expired producer states there.
     *
     * @param node the node to call
     * @param partitionId the partition
     * @return what the node stores, or its failure
     */
    public CompletableFuture<PartitionContents> listContents(NodeState node, PartitionId partitionId) {
        return listBatcher.submit(
                node,
                call -> call.addKey(keys.getMetaKey(partitionId)).addKey(keys.getGroupsKey(partitionId)),
                reply -> new PartitionContents(readIds(reply), readIds(reply)));
    }

    /**
     * Deletes replicas and leases of a partition from a node.
     *
     * @param node the node to call
     * @param partitionId the partition
     * @param contents what to delete
     * @param fence the node then rejects writes to segments with a lower id; or {@link #DELETE_FENCE}
     * @return completes after the deletion, or with the node's failure
     */
    public CompletableFuture<Void> deleteContents(
            NodeState node, PartitionId partitionId, PartitionContents contents, long fence) {
        return deleteBatcher.submit(node, call -> encodeDeletion(call, partitionId, contents, fence), _ -> null);
    }

    private void encodeDeletion(ScriptCall call, PartitionId partitionId, PartitionContents contents, long fence) {
        call.addKey(keys.getMetaKey(partitionId))
                .addKey(keys.getGroupsKey(partitionId))
                .addArgument(fence)
                .addArgument(contents.replicaIds().size());
        for (long replicaId : contents.replicaIds()) {
            call.addKey(keys.getReplicaKey(partitionId, replicaId))
                    .addKey(keys.getSizeIndexKey(partitionId, replicaId))
                    .addKey(keys.getStagingKey(partitionId, replicaId))
                    .addArgument(replicaId);
        }
        call.addArgument(contents.groupIds().size());
        contents.groupIds().forEach(call::addArgument);
    }

    private static List<Long> readIds(ScriptReply reply) {
        List<Long> ids = new ArrayList<>();
        for (long remaining = reply.readLong(); remaining > 0; remaining--) {
            ids.add(reply.readLong());
        }
        return ids;
    }
}
