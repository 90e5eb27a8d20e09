package io.ringstream.internal.rpc;

import io.ringstream.internal.metadata.Position;

/**
 * The position that the head has assigned to a batch. A follower stores it there too, and only after the same predecessor.
 *
 * @param position the position of the batch's last record
 * @param previousMillis the timestamp of the preceding batch
 * @param previousBatchId the id of the preceding batch
 */
public record BatchAssignment(Position position, long previousMillis, long previousBatchId) {
    /** What a head is sent: offset 0 asks it to assign the offsets, with a timestamp of at least {@code earliestMillis}. */
    static BatchAssignment createUnassigned(long earliestMillis) {
        return new BatchAssignment(new Position(earliestMillis, 0), 0, 0);
    }
}
