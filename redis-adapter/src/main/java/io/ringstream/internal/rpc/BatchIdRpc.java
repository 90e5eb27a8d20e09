package io.ringstream.internal.rpc;

import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.Replica;
import io.ringstream.internal.record.BatchHeader;
import io.ringstream.internal.record.EntryFormat;
import io.ringstream.internal.transport.Script;
import io.ringstream.internal.transport.ScriptCall;
import io.ringstream.internal.transport.ScriptReply;
import io.ringstream.internal.transport.StreamEntry;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;

/** Calls read_batch_id.lua, which identifies the batch at a position without transferring it. Confined to the event loop. */
public final class BatchIdRpc {
    /** The script copies each entry into Lua, so this cost limits a call to a few full batches. */
    private static final int REQUEST_COST_BYTES = 64 << 10;

    /** The id reported for an entry that is not the last of its batch. Real ids are odd, so it matches none of them. */
    private static final long MID_BATCH_ID = 2;

    private final RedisKeys keys;
    private final RequestBatcher batcher;

    /** @param nodeClient sends the calls */
    public BatchIdRpc(NodeClient nodeClient) {
        this.keys = nodeClient.getKeys();
        this.batcher = new RequestBatcher(nodeClient, () -> new ScriptCall(Script.READ_BATCH_ID));
    }

    /**
     * Reads the id of the batch that ends at {@code position} in {@code replica}.
     *
     * @param state names the replica's node and the stream's format
     * @return the id, empty if the replica has no entry at {@code position}, or the node's failure
     */
    public CompletableFuture<OptionalLong> readBatchId(
            ClusterState state, PartitionId partitionId, Replica replica, Position position) {
        EntryFormat format = EntryFormat.of(state.getStream(partitionId).options());
        return batcher.submit(
                state.getNode(replica.nodeId()),
                REQUEST_COST_BYTES,
                call -> call.addKey(keys.getReplicaKey(partitionId, replica.id()))
                        .addArgument(position.toString()),
                reply -> decodeBatchId(reply, format, position));
    }

    /**
     * Checks whether the batch {@code batchId} ends at {@code position} in {@code replica}.
     *
     * @param state names the replica's node and the stream's format
     * @return the result of the check, or the node's failure
     */
    public CompletableFuture<Boolean> containsBatch(
            ClusterState state, PartitionId partitionId, Replica replica, Position position, long batchId) {
        return readBatchId(state, partitionId, replica, position)
                .thenApply(
                        storedId -> storedId.isPresent() && BatchHeader.mayBeSameBatch(storedId.getAsLong(), batchId));
    }

    private static OptionalLong decodeBatchId(ScriptReply reply, EntryFormat format, Position position) {
        boolean exists = reply.readBoolean();
        var entryPrefix = new StreamEntry(position, List.of(reply.readBytes(), reply.readBytes()));
        if (!exists) {
            return OptionalLong.empty();
        }
        BatchHeader header = format.readHeader(entryPrefix);
        return OptionalLong.of(header == null ? MID_BATCH_ID : header.batchId());
    }
}
