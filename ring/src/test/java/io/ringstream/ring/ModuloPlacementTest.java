package io.ringstream.ring;

import static io.ringstream.ring.TestNodes.createNodes;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ModuloPlacementTest {
    private final Placement fiveNodes = Strategy.MODULO.place(createNodes(5));

    @ParameterizedTest
    @CsvSource({"0, node1", "1, node2", "5, node1", "24, node5", "-1, node5", "9223372036854775807, node3"})
    void integerKeySelectsNodeByRemainder(String key, String expectedNodeId) {
        assertEquals(expectedNodeId, fiveNodes.nodeFor(key).id());
        assertEquals(expectedNodeId, fiveNodes.nodeFor(Long.parseLong(key)).id());
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "-", "1.5", "12a", " 1", "١", "9223372036854775808"})
    void nonIntegerKeySelectsNodeByHash(String key) {
        Placement placement = Strategy.MODULO.place(createNodes(1000));
        assertEquals(placement.nodeFor(KeyHash.of(key)), placement.nodeFor(key));
    }

    @Test
    void addingSixthNodeMoves21Of25Keys() {
        Placement sixNodes = fiveNodes.with(Node.of("node6"));
        assertEquals(21, new KeyRange(25).countMoved(fiveNodes, sixNodes));
        assertEquals(
                Map.of("node1", 4L, "node2", 5L, "node3", 4L, "node4", 4L, "node5", 4L, "node6", 4L),
                new KeyRange(25).countByNode(sixNodes));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 5, 8})
    void doublingMovesHalfOfKeysAndHalvingRestoresThem(int nodeCount) {
        KeyRange keys = new KeyRange(2400);
        Placement before = Strategy.DOUBLING.place(createNodes(nodeCount));
        Placement doubled = before.withNodes(createNodes(2 * nodeCount));
        assertEquals(1200, keys.countMoved(before, doubled));
        assertEquals(0, keys.countMoved(before, doubled.withNodes(createNodes(nodeCount))));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            5 | 6  | doubling can go from 5 nodes to 10, but not to 6
            5 | 2  | doubling can go from 5 nodes to 10, but not to 2
            4 | 16 | doubling can go from 4 nodes to 8 or 2, but not to 16
            """)
    void doublingRejectsOtherNodeCounts(int oldCount, int newCount, String expectedMessage) {
        Placement before = Strategy.DOUBLING.place(createNodes(oldCount));
        assertEquals(
                expectedMessage,
                assertThrows(UnsupportedChangeException.class, () -> before.withNodes(createNodes(newCount)))
                        .getMessage());
    }

    @Test
    void doublingRemovesOnlySecondHalf() {
        Placement twoNodes = Strategy.DOUBLING.place(createNodes(2));
        assertEquals(createNodes(1), twoNodes.without("node2").nodes());
        assertThrows(UnsupportedChangeException.class, () -> twoNodes.without("node1"));
    }
}
