package io.ringstream.ring;

import static io.ringstream.ring.TestNodes.createNodes;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class HashRingPlacementTest {
    private static final KeyRange KEYS = new KeyRange(20_000);

    @Test
    void ringMovesAllKeysOfRemovedNodeToOneSuccessor() {
        Placement before = Strategy.RING.place(createNodes(5));
        KEYS.countByNode(before).forEach((removedId, load) -> {
            Map<String, Long> successorLoads = KEYS.countMovedByTarget(before, before.without(removedId));
            assertEquals(List.of(load), List.copyOf(successorLoads.values()));
        });
    }

    @Test
    void vnodesSpreadKeysOfRemovedNodeOverAllRemainingNodes() {
        Placement before = Strategy.VNODES.place(createNodes(5));
        KEYS.countByNode(before).forEach((removedId, load) -> {
            Placement after = before.without(removedId);
            assertEquals(Map.of(removedId, load), KEYS.countMovedBySource(before, after));
            Map<String, Long> successorLoads = KEYS.countMovedByTarget(before, after);
            assertEquals(4, successorLoads.size());
            successorLoads.values().forEach(receivedCount -> assertEquals(0.25, (double) receivedCount / load, 0.15));
        });
    }

    @ParameterizedTest
    @EnumSource(names = {"RING", "VNODES"})
    void keysMoveOnlyToAddedNodeForRandomWeights(Strategy strategy) {
        Random random = new Random(1);
        for (int i = 0; i < 30; i++) {
            Placement before =
                    strategy.place(TestNodes.createNodesWithPrefix("cluster" + i + "-", 1 + random.nextInt(6)).stream()
                            .map(node -> node.withWeight(1 + random.nextInt(5)))
                            .toList());
            Placement after = before.with(Node.of("new").withWeight(1 + random.nextInt(5)));
            assertEquals(Set.of("new"), KEYS.countMovedByTarget(before, after).keySet());
        }
    }

    @Test
    void addingNodeMovesNoKeysBetweenUnequallyWeightedNodes() {
        Placement before = Strategy.VNODES.place(
                List.of(Node.of("a"), Node.of("b"), Node.of("c").withWeight(2)));
        assertEquals(
                Set.of("d"),
                KEYS.countMovedByTarget(before, before.with(Node.of("d"))).keySet());
    }

    @ParameterizedTest
    @CsvSource({"RING, 1", "VNODES, 160"})
    void pointCollisionIsResolvedIndependentlyOfJoinOrder(Strategy strategy, int pointsPerNode) {
        Collision collision = Collision.findCollision(pointsPerNode);
        List<Node> nodes = new ArrayList<>(List.of(collision.lower, collision.higher, Node.of("a"), Node.of("z")));
        Placement first = strategy.place(nodes);
        Random random = new Random(1);
        for (int i = 0; i < 24; i++) {
            Collections.shuffle(nodes, random);
            Placement ring =
                    strategy.place(nodes.subList(0, 2)).with(nodes.get(2)).with(nodes.get(3));
            assertEquals(0, KEYS.countMoved(first, ring));
            assertEquals(collision.lower, collision.getOwner(ring));
            assertEquals(collision.lower, collision.getOwner(ring.without(collision.higher.id())));
            assertEquals(collision.higher, collision.getOwner(ring.without(collision.lower.id())));
        }
    }

    @Test
    void rejectsWeightsThatExceedPointLimit() {
        List<Node> maxWeightNodes =
                createNodes(200).stream().map(node -> node.withWeight(1000)).toList();
        Exception exception = assertThrows(IllegalArgumentException.class, () -> Strategy.VNODES.place(maxWeightNodes));
        assertTrue(exception.getMessage().contains("reduce the weights"), exception.getMessage());
    }

    /** Two nodes that each have a point at {@code position}; {@code lower} has the lower id. */
    private record Collision(Node lower, Node higher, long position) {
        static Collision findCollision(int pointsPerNode) {
            Map<Long, Node> nodeByPosition = new HashMap<>();
            for (int i = 1_000_000; ; i++) {
                Node node = Node.of("n" + i);
                for (int point = 0; point < pointsPerNode; point++) {
                    long position = KeyHash.hashPair(KeyHash.of(node.id()), point) >>> 32;
                    Node earlier = nodeByPosition.put(position, node);
                    if (earlier != null && !earlier.equals(node)) {
                        return new Collision(earlier, node, position);
                    }
                }
            }
        }

        Node getOwner(Placement ring) {
            return ((HashedPlacement) ring).nodeAt(position << 32);
        }
    }
}
