package io.ringstream.internal.metadata;

/**
 * One replica of a segment: a Redis stream on a node.
 *
 * @param nodeId the node that stores it
 * @param id the state version that first listed it, and part of its Redis key; an id is never reused, so the entries
 *     under that key are always a prefix of the replica's log
 * @param unverified it may be incomplete, because its node restarted or was unreachable when the segment was sealed
 */
public record Replica(int nodeId, long id, boolean unverified) {
    /** Returns this replica with another value of {@code unverified}. */
    public Replica withUnverified(boolean unverified) {
        return new Replica(nodeId, id, unverified);
    }
}
