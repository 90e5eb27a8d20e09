package io.ringstream.internal.rpc;

import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.record.BatchHeader;
import io.ringstream.internal.transport.Script;
import io.ringstream.internal.transport.ScriptCall;
import io.ringstream.internal.transport.StreamEntry;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Runs copy_entries.lua, which appends entries to a replica under the ids that they already have. */
public final class CopyEntriesRpc {
    /** The script's reply. */
    public sealed interface Response {}

    /**
     * The node accepted the request. It may still have appended nothing, so the caller continues from {@code end}.
     *
     * @param end the replica's last position after the call
     */
    public record Accepted(Position end) implements Response {}

    /** The node rejected the request, because it has seen a newer segment or state version than the request names. */
    public record Fenced() implements Response {}

    /** The field of the partition's meta hash that holds the highest fenced segment id. */
    private static final String FENCE_FIELD = "fence";

    /** The field of the partition's meta hash that holds the state version of the last cleanup. */
    private static final String CLEANUP_VERSION_FIELD = "swept";

    private final NodeClient nodeClient;

    /** @param nodeClient runs the script */
    public CopyEntriesRpc(NodeClient nodeClient) {
        this.nodeClient = nodeClient;
    }

    /**
     * Appends entries that a follower lacks to its replica of the active segment.
     *
     * @param follower the node to write to
     * @param partitionId the partition
     * @param segmentId the active segment
     * @param previous the position that precedes {@code entries}
     * @param entries complete batches, as read from the head
     * @param lastBatchId the batch id of the last entry
     * @return {@link Fenced} if the segment is being sealed, and otherwise the follower's end
     */
    public CompletableFuture<Response> fillGap(
            NodeState follower,
            PartitionId partitionId,
            long segmentId,
            Position previous,
            List<StreamEntry> entries,
            long lastBatchId) {
        return sendCall(
                follower,
                createGapFillCall(nodeClient.getKeys(), partitionId, segmentId, previous, entries, lastBatchId));
    }

    /**
     * Appends entries to the new replica of a replication task.
     *
     * @param target the node to write to
     * @param partitionId the partition
     * @param replicaId the new replica
     * @param stateVersion the version of a state that lists the task
     * @param previous the position that precedes {@code entries}
     * @param entries the entries, in order
     * @return {@link Fenced} if a cleanup has run for a state after {@code stateVersion}, and otherwise the replica's end
     */
    public CompletableFuture<Response> replicateEntries(
            NodeState target,
            PartitionId partitionId,
            long replicaId,
            long stateVersion,
            Position previous,
            List<StreamEntry> entries) {
        return sendCall(
                target,
                createReplicationCall(nodeClient.getKeys(), partitionId, replicaId, stateVersion, previous, entries));
    }

    /** {@return the call that {@link #fillGap} sends for the same parameters} */
    public static ScriptCall createGapFillCall(
            RedisKeys keys,
            PartitionId partitionId,
            long segmentId,
            Position previous,
            List<StreamEntry> entries,
            long lastBatchId) {
        ScriptCall call = createCall(Script.FILL_GAP, keys, partitionId, segmentId)
                .addArgument(FENCE_FIELD)
                .addArgument(segmentId);
        return addEntries(call, lastBatchId, previous, entries);
    }

    /** {@return the call that {@link #replicateEntries} sends for the same parameters} */
    public static ScriptCall createReplicationCall(
            RedisKeys keys,
            PartitionId partitionId,
            long replicaId,
            long stateVersion,
            Position previous,
            List<StreamEntry> entries) {
        ScriptCall call = createCall(Script.COPY_ENTRIES, keys, partitionId, replicaId)
                .addArgument(CLEANUP_VERSION_FIELD)
                .addArgument(stateVersion);
        return addEntries(call, BatchHeader.UNKNOWN_BATCH_ID, previous, entries);
    }

    private CompletableFuture<Response> sendCall(NodeState node, ScriptCall call) {
        return nodeClient
                .runScript(node, call)
                .thenApply(reply -> reply.readBoolean() ? new Accepted(reply.readPosition()) : new Fenced());
    }

    private static ScriptCall createCall(Script script, RedisKeys keys, PartitionId partitionId, long replicaId) {
        return new ScriptCall(script)
                .addKey(keys.getMetaKey(partitionId))
                .addKey(keys.getReplicaKey(partitionId, replicaId))
                .addKey(keys.getSizeIndexKey(partitionId, replicaId))
                .addArgument(replicaId);
    }

    private static ScriptCall addEntries(
            ScriptCall call, long lastBatchId, Position previous, List<StreamEntry> entries) {
        call.addArgument(lastBatchId).addArgument(previous).addArgument(entries.size());
        entries.forEach(entry -> call.addArgument(entry.id()).addEntry(entry.fieldsAndValues()));
        return call;
    }
}
