package io.ringstream.internal.metadata;

import java.util.List;

/**
 * A replication in progress: the sealed segments in {@code (start, end]} are copied into one new replica on each target.
 *
 * @param replicaId the id of the new replicas
 * @param start the position before the first record to copy
 * @param end the position of the last record to copy
 * @param targetNodeIds the nodes that get a replica
 */
public record ReplicationTask(long replicaId, Position start, Position end, List<Integer> targetNodeIds) {
    /** Returns whether this task copies {@code segment}. */
    public boolean covers(SealedSegment segment) {
        return segment.end().isAfter(start) && !segment.end().isAfter(end);
    }
}
