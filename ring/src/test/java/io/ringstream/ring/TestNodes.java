package io.ringstream.ring;

import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** Creates node lists for tests. */
final class TestNodes {
    private TestNodes() {}

    /** Returns {@code count} nodes with the ids node1, node2 and so on. */
    static List<Node> createNodes(int count) {
        return createNodesWithPrefix("node", count);
    }

    static List<Node> createNodesWithPrefix(String prefix, int count) {
        return IntStream.rangeClosed(1, count)
                .mapToObj(i -> Node.of(prefix + i))
                .toList();
    }

    /** Returns nodes with random weights, from equal to highly skewed, and in up to five random zones. */
    static List<Node> createRandomNodes(Random random, int count) {
        int maxWeight = new int[] {1, 2, 4, 10, 1000}[random.nextInt(5)];
        boolean skewed = random.nextBoolean();
        int zoneCount = random.nextInt(6);
        boolean someWithoutZone = random.nextInt(4) == 0;
        return createNodesWithPrefix("n" + random.nextInt() + "-", count).stream()
                .map(node -> node.withWeight(1 + random.nextInt(skewed ? 1 + random.nextInt(maxWeight) : maxWeight)))
                .map(node -> zoneCount == 0 || (someWithoutZone && random.nextInt(3) == 0)
                        ? node
                        : node.withZone("z" + random.nextInt(skewed ? 1 + random.nextInt(zoneCount) : zoneCount)))
                .toList();
    }
}
