package io.ringstream.internal.rpc;

import io.ringstream.internal.metadata.Position;

/**
 * A replica's response to one batch.
 *
 * @param status the replica's decision
 * @param position from a head, the position of the batch's last record; with {@link AppendStatus#GAP}, the follower's end
 * @param previousMillis from a head, the timestamp of the preceding batch
 * @param previousBatchId from a head, the id of the preceding batch; with {@link AppendStatus#GAP}, that of the follower's last
 */
public record AppendResponse(AppendStatus status, Position position, long previousMillis, long previousBatchId) {}
