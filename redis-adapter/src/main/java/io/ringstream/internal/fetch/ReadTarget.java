package io.ringstream.internal.fetch;

import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.record.EntryFormat;
import io.ringstream.internal.rpc.FetchRpc;
import io.ringstream.internal.transport.RedisTransport;
import io.ringstream.internal.transport.StreamEntry;

/**
 * A range of one replica, from which the next page is read.
 *
 * @param partition the replica's partition
 * @param format the format of the stream's entries
 * @param node the node that stores the replica
 * @param key the replica's Redis key
 * @param isActive whether the reader's state lists the segment as active. It may have been sealed since, and a later incarnation
 *     of {@code node} can have entries after the sealed end, so only entries from the listed incarnation count.
 * @param after the exclusive start of the range, which is past any records that were trimmed or lost
 * @param upTo the inclusive end of the range, or {@link Position#END} to read the active segment without a limit
 */
public record ReadTarget(
        PartitionId partition,
        EntryFormat format,
        NodeState node,
        String key,
        boolean isActive,
        Position after,
        Position upTo) {
    /**
     * Moves the start of the range.
     *
     * @param position the new exclusive start
     * @return the same replica, from {@code position} to {@code upTo}
     */
    public ReadTarget startingAfter(Position position) {
        return new ReadTarget(partition, format, node, key, isActive, position, upTo);
    }

    /**
     * Limits the end of the range.
     *
     * @param limit the latest inclusive end
     * @return the same range, without the part after {@code limit}
     */
    public ReadTarget limitedTo(Position limit) {
        return new ReadTarget(partition, format, node, key, isActive, after, upTo.min(limit));
    }

    /** True if both have the same key on the same incarnation of a node. */
    boolean isSameReplica(ReadTarget other) {
        return key.equals(other.key)
                && node.id() == other.node.id()
                && node.incarnation().equals(other.node.incarnation());
    }

    /** Returns the incarnation that must serve a read of the range, in the form that {@link FetchRpc} takes. */
    String getExpectedIncarnation() {
        return isActive ? node.incarnation() : FetchRpc.ANY_INCARNATION;
    }

    /** Returns the server process that must serve a read of the range, in the form that {@link RedisTransport} takes. */
    String getExpectedRunId() {
        return isActive ? node.getRunId() : RedisTransport.ANY_RUN_ID;
    }

    /** The replica id is the last component of {@code key}. */
    long parseReplicaId() {
        return Long.parseLong(key, key.lastIndexOf(':') + 1, key.length(), 10);
    }

    /** True if the range includes future appends. */
    boolean isUnbounded() {
        return upTo.equals(Position.END);
    }

    /** False if records are missing between {@code after} and the first record of {@code entry}. */
    boolean isContiguousWith(StreamEntry entry) {
        return entry.id().offset() - format.countRecords(entry) <= after.offset();
    }
}
