package io.ringstream.ring;

import java.util.List;
import java.util.stream.Stream;

/**
 * A mapping of keys to nodes, created by a {@link Strategy}. Instances are immutable and thread-safe. A lookup does not
 * allocate, and a {@code String} maps to the same node as its UTF-8 bytes.
 */
public interface Placement {
    /** The maximum number of nodes in a placement. */
    int MAX_NODES = 1024;

    /**
     * Looks up a string key.
     *
     * @param key the key
     * @return the node that owns {@code key}
     */
    Node nodeFor(String key);

    /**
     * Looks up a binary key.
     *
     * @param key the key
     * @return the node that owns {@code key}
     */
    Node nodeFor(byte[] key);

    /**
     * Looks up a numeric key.
     *
     * @param key the key
     * @return the node that owns {@code key}
     */
    Node nodeFor(long key);

    /**
     * Returns the nodes of this placement.
     *
     * @return an immutable list, in the caller's order for {@link Strategy#MODULO} and {@link Strategy#DOUBLING}, and
     *     sorted by id for the other strategies
     */
    List<Node> nodes();

    /**
     * Replaces the node list. This placement is not modified.
     *
     * @param nodes the complete new node list
     * @return the placement after the change
     * @throws UnsupportedChangeException if the strategy does not support this change
     * @throws IllegalArgumentException if {@code nodes} is empty, contains a duplicate id or exceeds a size limit
     */
    Placement withNodes(List<Node> nodes);

    /**
     * Adds a node. This placement is not modified.
     *
     * @param node the node to add
     * @return the placement that includes {@code node}
     * @throws UnsupportedChangeException if the strategy does not support this change
     * @throws IllegalArgumentException if the id of {@code node} is in use, or the result exceeds a size limit
     */
    default Placement with(Node node) {
        return withNodes(Stream.concat(nodes().stream(), Stream.of(node)).toList());
    }

    /**
     * Removes a node. This placement is not modified.
     *
     * @param id the id of the node to remove
     * @return the placement without that node
     * @throws UnsupportedChangeException if the strategy does not support this change
     * @throws IllegalArgumentException if {@code id} is unknown or identifies the only node
     */
    default Placement without(String id) {
        List<Node> remainingNodes =
                nodes().stream().filter(node -> !node.id().equals(id)).toList();
        if (remainingNodes.size() == nodes().size()) {
            throw new IllegalArgumentException("Unknown node id: " + id);
        }
        return withNodes(remainingNodes);
    }
}
