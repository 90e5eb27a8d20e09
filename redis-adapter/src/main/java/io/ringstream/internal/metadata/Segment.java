package io.ringstream.internal.metadata;

import java.util.List;

/**
 * The active segment of a partition: the part of its log that accepts appends, for as long as its chain stays the same.
 *
 * @param id the state version that created it
 * @param base the position before its first record
 * @param chain its replicas, head first
 * @param sealing it has to be sealed; this never reverts to false, because a replica may already be fenced
 */
public record Segment(long id, Position base, List<Replica> chain, boolean sealing) {
    /** Returns the empty segment {@code id} after {@code base}, with a new replica on each of {@code nodeIds}. */
    public static Segment create(long id, Position base, List<Integer> nodeIds) {
        return new Segment(
                id,
                base,
                nodeIds.stream().map(nodeId -> new Replica(nodeId, id, false)).toList(),
                false);
    }

    /** Returns this segment as sealing, with the replicas {@code chain}. */
    public Segment startSealing(List<Replica> chain) {
        return new Segment(id, base, chain, true);
    }

    /** Returns the node ids of the chain, head first. */
    public List<Integer> listNodeIds() {
        return chain.stream().map(Replica::nodeId).toList();
    }
}
