package io.ringstream.internal.rpc;

import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.transport.Script;
import io.ringstream.internal.transport.ScriptCall;
import io.ringstream.internal.transport.ScriptReply;
import java.util.concurrent.CompletableFuture;

/** Calls seek.lua. Requests for the same node share one call. */
public final class SeekRpc {
    /**
     * A search for the last entry that is neither after {@code maxPosition} nor above {@code maxOffset}.
     *
     * @param partition the replica's partition
     * @param replicaId the replica to search
     * @param maxPosition the inclusive upper bound of the entry's id
     * @param maxOffset the inclusive upper bound of the entry's offset
     * @param minMillis a lower bound of the entry's time, from which the binary search starts
     */
    public record Request(
            PartitionId partition, long replicaId, Position maxPosition, long maxOffset, long minMillis) {}

    private final RedisKeys keys;
    private final RequestBatcher batcher;

    /** @param nodeClient sends the calls */
    public SeekRpc(NodeClient nodeClient) {
        this.keys = nodeClient.getKeys();
        this.batcher = new RequestBatcher(nodeClient, () -> new ScriptCall(Script.SEEK));
    }

    /**
     * Searches one replica.
     *
     * @param node the node that stores the replica
     * @param request the search
     * @return the entry's id, or {@link Position#START} if the replica has no such entry
     */
    public CompletableFuture<Position> findLastEntry(NodeState node, Request request) {
        return batcher.submit(
                node,
                call -> call.addKey(keys.getReplicaKey(request.partition(), request.replicaId()))
                        .addArgument(request.maxPosition())
                        .addArgument(request.maxOffset())
                        .addArgument(request.minMillis()),
                ScriptReply::readPosition);
    }
}
