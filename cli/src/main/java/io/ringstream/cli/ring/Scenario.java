package io.ringstream.cli.ring;

import io.ringstream.ring.Node;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Two independent changes to the same initial nodes: a resize, and the failure of one node.
 *
 * @param initialNodeCount the node count before either change
 * @param finalNodeCount the node count after the resize
 * @param failedNodeIndex the zero-based index of the node that fails
 */
record Scenario(int initialNodeCount, int finalNodeCount, int failedNodeIndex) {
    static String formatNodeName(int index) {
        return "node" + (index + 1);
    }

    static int parseNodeIndex(Node node) {
        return Integer.parseInt(node.id(), "node".length(), node.id().length(), 10) - 1;
    }

    static List<Node> createNodes(int count) {
        return IntStream.range(0, count)
                .mapToObj(index -> Node.of(formatNodeName(index)))
                .toList();
    }

    /** Returns the larger of the initial and the final node count. */
    int getMaxNodeCount() {
        return Math.max(initialNodeCount, finalNodeCount);
    }

    /** Returns the fraction of keys that must move if the distribution is uniform before and after the resize. */
    double computeMinMovedFraction() {
        return (double) Math.abs(finalNodeCount - initialNodeCount) / getMaxNodeCount();
    }
}
