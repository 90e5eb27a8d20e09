package io.ringstream.internal.metadata;

import java.util.List;

/**
 * An immutable range of a partition: one sealed segment, or several adjacent ones that were merged.
 *
 * @param baseOffset the offset before its first record
 * @param end the position of its last record; a replica may have entries after it, which are never read
 * @param bytes the size of its records
 * @param replicas the replicas that store it
 */
public record SealedSegment(long baseOffset, Position end, long bytes, List<Replica> replicas) {
    /** Returns this segment with other {@code replicas}. */
    public SealedSegment withReplicas(List<Replica> replicas) {
        return new SealedSegment(baseOffset, end, bytes, replicas);
    }

    /** Returns whether the node {@code nodeId} has a replica that is known to be complete. */
    public boolean hasVerifiedReplicaOn(int nodeId) {
        return replicas.stream().anyMatch(replica -> replica.nodeId() == nodeId && !replica.unverified());
    }
}
