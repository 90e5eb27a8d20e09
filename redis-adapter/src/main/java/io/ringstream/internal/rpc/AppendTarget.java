package io.ringstream.internal.rpc;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.Segment;
import io.ringstream.internal.transport.ScriptCall;
import java.util.List;

/** One producer's handle on an active segment: its key names, which are encoded once, and the last acknowledged position. */
public final class AppendTarget {
    private final long segmentId;
    private final long baseOffset;
    private final byte[] metaKey;
    private final byte[] replicaKey;
    private final byte[] sizeIndexKey;
    private final byte[] stagingKey;
    private final byte[] replicaStateField;

    /** The end of this producer's last batch that reached the tail. Its timestamp is 0 before the first. */
    private Position lastAcknowledged;

    /**
     * @param keys the cluster's key names
     * @param partition the segment's partition
     * @param segment the active segment
     */
    public AppendTarget(RedisKeys keys, PartitionId partition, Segment segment) {
        segmentId = segment.id();
        baseOffset = segment.base().offset();
        lastAcknowledged = new Position(0, baseOffset);
        metaKey = keys.getMetaKey(partition).getBytes(UTF_8);
        replicaKey = keys.getReplicaKey(partition, segmentId).getBytes(UTF_8);
        sizeIndexKey = keys.getSizeIndexKey(partition, segmentId).getBytes(UTF_8);
        stagingKey = keys.getStagingKey(partition, segmentId).getBytes(UTF_8);
        replicaStateField = RedisKeys.getReplicaStateField(segmentId).getBytes(UTF_8);
    }

    /** {@return the id of the segment} */
    public long getSegmentId() {
        return segmentId;
    }

    /** {@return the end of this producer's last batch that reached the tail, or the segment's base offset} */
    public Position getLastAcknowledged() {
        return lastAcknowledged;
    }

    /**
     * Records an acknowledgement.
     *
     * @param position the end of a batch that has reached the tail; later appends require every replica to have it
     */
    public void setLastAcknowledged(Position position) {
        lastAcknowledged = position;
    }

    /** A staged append renames the replica's key, which is known to exist only once a batch has been acknowledged. */
    boolean hasAcknowledgedBatch() {
        return lastAcknowledged.millis() > 0;
    }

    /** Adds one batch's keys and arguments, as append_core.lua describes them. */
    void encode(
            ScriptCall call,
            EncodedBatch batch,
            BatchAssignment assignment,
            boolean isTail,
            List<byte[]> entryArguments) {
        call.addKey(metaKey)
                .addKey(replicaKey)
                .addKey(sizeIndexKey)
                .addArgument(replicaStateField)
                .addPackedNumbers(
                        segmentId,
                        baseOffset,
                        batch.sequence(),
                        assignment.position().millis(),
                        assignment.position().offset(),
                        batch.recordCount(),
                        batch.entries().size(),
                        batch.payloadBytes(),
                        isTail ? 1 : 0,
                        batch.batchId(),
                        lastAcknowledged.offset(),
                        assignment.previousMillis(),
                        assignment.previousBatchId(),
                        entryArguments.size())
                .addArguments(entryArguments);
    }

    /** Adds one batch's keys and arguments for append_staged.lua, whose entries follow the script in its transaction. */
    void encodeStaged(ScriptCall call, EncodedBatch batch, BatchAssignment assignment, boolean isTail) {
        encode(call, batch, assignment, isTail, List.of());
        call.addKey(stagingKey)
                .addStagedEntries(stagingKey, replicaKey, assignment.position().millis() + "-*", batch.entries());
    }
}
