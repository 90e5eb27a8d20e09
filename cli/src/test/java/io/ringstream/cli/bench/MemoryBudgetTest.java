package io.ringstream.cli.bench;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.ClusterStatus.Node;
import io.ringstream.ClusterStatus.NodeState;
import io.ringstream.cli.console.CommandException;
import java.util.List;
import org.junit.jupiter.api.Test;

class MemoryBudgetTest {
    @Test
    void nodeWithLeastFreeMemoryDeterminesLimit() {
        // A quarter of 80 MB, at 200 bytes per record replica, on a node that stores half of the records.
        assertEquals(
                200_000,
                MemoryBudget.computeMaxRecords(
                        List.of(createNode(0, 0), createNode(20, 100), createNode(0, 1000), createNode(0, 0)), 2));
    }

    @Test
    void nodeWithoutMaxmemoryHasFixedBudget() {
        assertEquals((256 << 20) / 200, MemoryBudget.computeMaxRecords(List.of(createNode(5000, 0)), 2));
    }

    @Test
    void unequalWeightsAssumeEveryRecordOnEachNode() {
        var heavyNode = new Node("heavy:1", "heavy:1", NodeState.UP, 100, "", 0, 0, 0, 0);
        assertEquals(
                100_000, MemoryBudget.computeMaxRecords(List.of(heavyNode, createNode(20, 100), createNode(0, 0)), 2));
    }

    @Test
    void insufficientMemoryErrorNamesNode() {
        for (Node fullNode : List.of(createNode(99, 100), createNode(120, 100))) {
            var exception = assertThrows(
                    CommandException.class,
                    () -> MemoryBudget.computeMaxRecords(List.of(createNode(0, 0), fullNode), 2));
            assertTrue(exception.getMessage().startsWith(fullNode.address()), exception.getMessage());
        }
    }

    private static Node createNode(long usedMegabytes, long maxMegabytes) {
        return new Node(
                "node:" + usedMegabytes,
                "node:" + usedMegabytes,
                NodeState.UP,
                1,
                "",
                0,
                0,
                usedMegabytes * 1_000_000,
                maxMegabytes * 1_000_000);
    }
}
