package io.ringstream.ring;

import static io.ringstream.ring.TestNodes.createNodes;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class StrategyContractTest {
    private static final KeyRange KEYS = new KeyRange(10_000);
    private static final String[] STRING_KEYS = {
        "", "7", "-12", "order-42", "customer-42", "müşteri", "😀", "\ud83d", "x".repeat(40), "é😀".repeat(400)
    };

    private static List<Node> createWeightedNodes(Random random) {
        return TestNodes.createNodesWithPrefix("n" + random.nextInt() + "-", 2 + random.nextInt(8)).stream()
                .map(node -> node.withWeight(1 + random.nextInt(4)))
                .toList();
    }

    private static void assertRejected(String expectedMessage, Executable call) {
        String message = assertThrows(IllegalArgumentException.class, call).getMessage();
        assertTrue(message.contains(expectedMessage), message);
    }

    @ParameterizedTest
    @EnumSource
    void singleNodeOwnsAllKeys(Strategy strategy) {
        assertEquals(Map.of("node1", 10_000L), KEYS.countByNode(strategy.place(createNodes(1))));
    }

    @ParameterizedTest
    @EnumSource
    void rejectsEmptyNodeList(Strategy strategy) {
        assertRejected("node list must not be empty", () -> strategy.place(List.of()));
        assertRejected(
                "node list must not be empty",
                () -> strategy.place(createNodes(1)).without("node1"));
    }

    @ParameterizedTest
    @EnumSource
    void rejectsDuplicateOrUnknownNodeId(Strategy strategy) {
        Placement placement = strategy.place(createNodes(1));
        assertRejected(
                "Duplicate node id: node1",
                () -> placement.with(Node.of("node1").withWeight(2)));
        assertRejected("Unknown node id: node9", () -> placement.without("node9"));
    }

    @Test
    void rejectsEmptyIdOrOutOfRangeWeight() {
        assertRejected("must not be empty", () -> Node.of(""));
        assertRejected("from 1 to 1000, not 0", () -> Node.of("a").withWeight(0));
        assertRejected("from 1 to 1000, not 1001", () -> Node.of("a").withWeight(1001));
    }

    @ParameterizedTest
    @EnumSource
    void stringMapsToSameNodeAsItsUtf8Bytes(Strategy strategy) {
        Placement placement = strategy.place(createNodes(31));
        for (String text : STRING_KEYS) {
            assertEquals(placement.nodeFor(text.getBytes(UTF_8)), placement.nodeFor(text), text);
        }
    }

    @ParameterizedTest
    @EnumSource
    void lookupDoesNotAllocate(Strategy strategy) {
        Placement placement = strategy.place(createNodes(5));
        byte[][] bytes =
                List.of(STRING_KEYS).stream().map(text -> text.getBytes(UTF_8)).toArray(byte[][]::new);
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        // The first round allocates the thread-local buffers, and JIT compilation may allocate in later ones.
        long minAllocatedBytes = Long.MAX_VALUE;
        for (int round = 0; round < 20; round++) {
            long start = threads.getCurrentThreadAllocatedBytes();
            for (int i = 0; i < STRING_KEYS.length; i++) {
                placement.nodeFor(STRING_KEYS[i]);
                placement.nodeFor(bytes[i]);
                placement.nodeFor(1000L + i);
            }
            minAllocatedBytes = Math.min(minAllocatedBytes, threads.getCurrentThreadAllocatedBytes() - start);
        }
        assertEquals(0, minAllocatedBytes);
    }

    @ParameterizedTest
    @EnumSource(names = {"RING", "VNODES", "BOUNDED"})
    void placementIsIndependentOfJoinOrder(Strategy strategy) {
        Random random = new Random(1);
        for (int i = 0; i < 15; i++) {
            List<Node> nodes = new ArrayList<>(createWeightedNodes(random));
            Placement expected = strategy.place(nodes);
            Collections.shuffle(nodes, random);
            Placement incremental = strategy.place(nodes.subList(0, 1));
            for (Node node : nodes.subList(1, nodes.size())) {
                incremental = incremental.with(node);
            }
            assertEquals(0, KEYS.countMoved(expected, incremental), nodes::toString);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MODULO", "RING", "VNODES", "BOUNDED"})
    void addingThenRemovingNodeRestoresPlacement(Strategy strategy) {
        Random random = new Random(2);
        for (int i = 0; i < 15; i++) {
            Placement before = strategy.place(createWeightedNodes(random));
            Placement joined = before.with(Node.of("added"));
            assertTrue(KEYS.countMoved(before, joined) > 0);
            assertEquals(0, KEYS.countMoved(before, joined.without("added")));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"DIRECTORY", "VNODES", "BOUNDED"})
    void loadsAreProportionalToWeights(Strategy strategy) {
        Random random = new Random(3);
        KeyRange keys = new KeyRange(100_000);
        double tolerance = strategy == Strategy.VNODES ? 0.25 : 0.05;
        for (int i = 0; i < 10; i++) {
            List<Node> nodes = createWeightedNodes(random);
            double keysPerWeight =
                    100_000.0 / nodes.stream().mapToInt(Node::weight).sum();
            Map<String, Long> loads = keys.countByNode(strategy.place(nodes));
            nodes.forEach(node -> assertEquals(1, loads.get(node.id()) / (keysPerWeight * node.weight()), tolerance));
        }
    }
}
