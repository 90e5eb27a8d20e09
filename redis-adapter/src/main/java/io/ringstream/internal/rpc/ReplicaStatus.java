package io.ringstream.internal.rpc;

import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.record.BatchHeader;
import java.util.Map;

/**
 * The status of one replica, as its node reports it.
 *
 * @param intact false if entries were deleted from it or it has diverged from its segment; it then counts as empty
 * @param end the position of its last record, or {@link Position#START} if it is empty
 * @param bytes the size of all records that were ever appended to it
 * @param lastBatchId identifies the batch that ends at {@code end}, or is {@link BatchHeader#UNKNOWN_BATCH_ID}
 * @param acknowledgedOffset every replica of the segment has received the records up to this offset
 * @param leases the partition's leases on that node by group id; empty unless they were requested
 */
public record ReplicaStatus(
        boolean intact,
        Position end,
        long bytes,
        long lastBatchId,
        long acknowledgedOffset,
        Map<Integer, Lease> leases) {

    /** The status of a replica that has never received a record. */
    public static final ReplicaStatus EMPTY =
            new ReplicaStatus(true, Position.START, 0, BatchHeader.UNKNOWN_BATCH_ID, 0, Map.of());

    /** Returns this status as not {@code intact}, and therefore without records. */
    public ReplicaStatus asCorrupt() {
        return new ReplicaStatus(false, Position.START, 0, BatchHeader.UNKNOWN_BATCH_ID, acknowledgedOffset, leases);
    }

    /** Returns whether the replica has no usable records. */
    public boolean isEmpty() {
        return end.equals(Position.START);
    }

    /** Returns whether the replica is intact and {@code end >= position}. */
    public boolean reaches(Position position) {
        return intact && !position.isAfter(end);
    }
}
