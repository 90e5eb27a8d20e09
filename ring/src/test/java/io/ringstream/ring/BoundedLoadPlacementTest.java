package io.ringstream.ring;

import static io.ringstream.ring.TestNodes.createNodes;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BoundedLoadPlacementTest {
    @Test
    void peakLoadIsWithinFivePercentOfMeanFor3To100Nodes() {
        long[] hashes = IntStream.range(0, 1_000_000)
                .mapToLong(i -> KeyHash.of("customer-" + i))
                .toArray();
        for (int nodeCount = 3; nodeCount <= 100; nodeCount++) {
            HashedPlacement placement = (HashedPlacement) Strategy.BOUNDED.place(createNodes(nodeCount));
            IdentityHashMap<Node, int[]> loads = new IdentityHashMap<>(1024);
            placement.nodes().forEach(node -> loads.put(node, new int[1]));
            for (long hash : hashes) {
                loads.get(placement.nodeAt(hash))[0]++;
            }
            double peakLoad =
                    loads.values().stream().mapToInt(load -> load[0]).max().orElseThrow();
            assertTrue(
                    peakLoad * nodeCount / hashes.length <= 1.05, peakLoad + " keys on one of " + nodeCount + " nodes");
        }
    }

    @Test
    void nodeRemovalMovesAtMost150PercentOfMinimum() {
        KeyRange keys = new KeyRange(50_000);
        for (int nodeCount = 2; nodeCount <= 17; nodeCount++) {
            List<Node> nodes = TestNodes.createNodesWithPrefix("cluster" + nodeCount + "-", nodeCount);
            Placement placement = Strategy.BOUNDED.place(nodes);
            for (Node node : List.of(nodes.get(0), nodes.get(nodeCount - 1))) {
                long movedCount = keys.countMoved(placement, placement.without(node.id()));
                assertTrue(movedCount <= 1.5 * keys.count() / nodeCount, movedCount + " keys moved for " + node);
            }
        }
    }

    @Test
    void nodeRemovalSpreadsKeysOverAllRemainingNodes() {
        Placement before = Strategy.BOUNDED.place(createNodes(5));
        Map<String, Long> successorLoads = new KeyRange(50_000).countMovedByTarget(before, before.without("node3"));
        assertEquals(4, successorLoads.size());
        assertTrue(
                Collections.max(successorLoads.values()) < 1.2 * Collections.min(successorLoads.values()),
                successorLoads::toString);
    }
}
