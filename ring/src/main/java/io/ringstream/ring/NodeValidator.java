package io.ringstream.ring;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Validates the node list of a placement: it has 1 to {@link Placement#MAX_NODES} nodes with distinct ids. */
final class NodeValidator {
    private static final Comparator<Node> BY_ID = Comparator.comparing(Node::id);

    private NodeValidator() {}

    /** Returns an immutable copy of {@code nodes} in iteration order. */
    static List<Node> validateAndCopy(Collection<Node> nodes) {
        if (nodes.isEmpty()) {
            throw new IllegalArgumentException("The node list must not be empty");
        }
        if (nodes.size() > Placement.MAX_NODES) {
            throw new IllegalArgumentException(
                    "The node count must be at most " + Placement.MAX_NODES + ", not " + nodes.size());
        }
        Set<String> ids = new HashSet<>();
        for (Node node : nodes) {
            if (!ids.add(node.id())) {
                throw new IllegalArgumentException("Duplicate node id: " + node.id());
            }
        }
        return List.copyOf(nodes);
    }

    /** Returns an immutable copy of {@code nodes} sorted by id, so that no result depends on the join order. */
    static List<Node> validateAndSort(Collection<Node> nodes) {
        List<Node> sorted = new ArrayList<>(validateAndCopy(nodes));
        sorted.sort(BY_ID);
        return List.copyOf(sorted);
    }
}
