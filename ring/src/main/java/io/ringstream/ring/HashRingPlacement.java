package io.ringstream.ring;

import java.util.Arrays;
import java.util.List;
import java.util.function.ToIntFunction;

/** Consistent hashing: a key belongs to the node of the first point at or after the key's hash. */
final class HashRingPlacement implements HashedPlacement {
    private static final int MAX_POINTS = 1 << 24;

    private final List<Node> nodes;
    private final ToIntFunction<Node> pointsPerNode;

    /**
     * Each element is a 32-bit position followed by a 16-bit index into {@code nodes}. The array is sorted, so the node
     * with the lowest id comes first among points with equal positions.
     */
    private final long[] points;

    HashRingPlacement(List<Node> nodes, ToIntFunction<Node> pointsPerNode) {
        this.nodes = NodeValidator.validateAndSort(nodes);
        this.pointsPerNode = pointsPerNode;
        int pointCount = nodes.stream().mapToInt(pointsPerNode).sum();
        if (pointCount > MAX_POINTS) {
            throw new IllegalArgumentException("The node weights require " + pointCount
                    + " ring points, but the maximum is " + MAX_POINTS + "; reduce the weights");
        }
        points = new long[pointCount];
        int pointIndex = 0;
        for (int nodeIndex = 0; nodeIndex < nodes.size(); nodeIndex++) {
            Node node = this.nodes.get(nodeIndex);
            long idHash = KeyHash.of(node.id());
            for (int point = pointsPerNode.applyAsInt(node) - 1; point >= 0; point--) {
                points[pointIndex++] = encodePosition(KeyHash.hashPair(idHash, point)) | nodeIndex;
            }
        }
        Arrays.sort(points);
    }

    private static long encodePosition(long hash) {
        return hash >>> 32 << 16;
    }

    @Override
    public Node nodeAt(long hash) {
        // No node index is 0xFFFF, so the search never matches, and its insertion point is the first point at or after
        // the position.
        int pointIndex = -Arrays.binarySearch(points, encodePosition(hash) - 1) - 1;
        return nodes.get((int) (points[pointIndex == points.length ? 0 : pointIndex] & 0xFFFF));
    }

    @Override
    public List<Node> nodes() {
        return nodes;
    }

    @Override
    public Placement withNodes(List<Node> nodes) {
        return new HashRingPlacement(nodes, pointsPerNode);
    }
}
