package io.ringstream.ring;

import java.util.List;
import java.util.Locale;

/** The algorithms that map keys to nodes. {@link #BOUNDED} is the recommended one. */
public enum Strategy {
    /** Uses the key modulo the node count as an index into the node list. A change moves most keys. Ignores weights. */
    MODULO,
    /**
     * Like {@link #MODULO}, but the node count can only double or halve, which moves half of the keys. Ignores weights.
     */
    DOUBLING,
    /** Stores a slot table and moves the fewest slots on a change. Processes must share the {@link Directory}. */
    DIRECTORY,
    /**
     * Consistent hashing with one point per node. Loads are uneven, and one successor receives all keys of a failed
     * node. Ignores weights.
     */
    RING,
    /**
     * Consistent hashing with 160 virtual nodes per unit of weight. Keys move only to an added node or from a removed
     * one.
     */
    VNODES,
    /** Uses the chain heads of a {@link PartitionTable}. Loads are even, and the result depends only on the nodes. */
    BOUNDED;

    /**
     * Creates a placement with this strategy.
     *
     * @param nodes the nodes; their order matters only for {@link #MODULO} and {@link #DOUBLING}
     * @return the placement
     * @throws IllegalArgumentException if {@code nodes} is empty, contains a duplicate id or exceeds a size limit
     */
    public Placement place(List<Node> nodes) {
        return switch (this) {
            case MODULO -> new ModuloPlacement(nodes);
            case DOUBLING -> new DoublingPlacement(nodes);
            case DIRECTORY -> Directory.of(nodes);
            case RING -> new HashRingPlacement(nodes, _ -> 1);
            case VNODES -> new HashRingPlacement(nodes, node -> 160 * node.weight());
            case BOUNDED -> new BoundedLoadPlacement(nodes);
        };
    }

    /**
     * Returns the name that the command line and the documentation use.
     *
     * @return the constant's name in lower case
     */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
