package io.ringstream.ring;

import java.util.Objects;

/**
 * A server or other destination to which keys are assigned.
 *
 * @param id the unique name, from which the node's positions on the ring are computed
 * @param weight the node's capacity relative to the other nodes, from 1 to {@value #MAX_WEIGHT}
 * @param zone the failure domain; a node with an empty zone forms a failure domain of its own
 */
public record Node(String id, int weight, String zone) {
    /** The maximum weight of a node. */
    public static final int MAX_WEIGHT = 1000;

    /**
     * Creates a node.
     *
     * @throws NullPointerException if {@code id} or {@code zone} is null
     * @throws IllegalArgumentException if {@code id} is empty or {@code weight} is out of range
     */
    public Node {
        Objects.requireNonNull(id, "id");
        Objects.requireNonNull(zone, "zone");
        if (id.isEmpty()) {
            throw new IllegalArgumentException("A node's id must not be empty");
        }
        if (weight < 1 || weight > MAX_WEIGHT) {
            throw new IllegalArgumentException(
                    "The weight of node " + id + " must be from 1 to " + MAX_WEIGHT + ", not " + weight);
        }
    }

    /**
     * Creates a node with weight 1 and an empty zone.
     *
     * @param id the unique name
     * @return the node
     * @throws IllegalArgumentException if {@code id} is empty
     */
    public static Node of(String id) {
        return new Node(id, 1, "");
    }

    /**
     * Returns a copy of this node with another weight.
     *
     * @param weight the new weight, from 1 to {@value #MAX_WEIGHT}
     * @return a node with the same id and zone
     * @throws IllegalArgumentException if {@code weight} is out of range
     */
    public Node withWeight(int weight) {
        return new Node(id, weight, zone);
    }

    /**
     * Returns a copy of this node with another zone.
     *
     * @param zone the new failure domain, or the empty string for none
     * @return a node with the same id and weight
     */
    public Node withZone(String zone) {
        return new Node(id, weight, zone);
    }
}
