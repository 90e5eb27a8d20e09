package io.ringstream.internal.metadata;

import java.util.List;

/**
 * A consumer group. Its committed positions are not part of the cluster state: they are stored in its leases.
 *
 * @param id distinguishes it from an earlier group with the same name
 * @param name the group's name
 * @param generation increases with each reset, which invalidates all earlier committed positions at once
 * @param startPositions by partition index, where this generation starts; empty to start at the beginning
 * @param limit records after this position are not delivered
 */
public record GroupState(int id, String name, int generation, List<CommittedPosition> startPositions, Position limit) {
    /** Returns {@code stored}, or the start position of {@code partitionIndex} if {@code stored} predates a reset. */
    public CommittedPosition resolveCommittedPosition(int partitionIndex, CommittedPosition stored) {
        if (stored.generation() >= generation) {
            return stored;
        }
        return (startPositions.isEmpty() ? CommittedPosition.NONE : startPositions.get(partitionIndex))
                .withGeneration(generation);
    }
}
