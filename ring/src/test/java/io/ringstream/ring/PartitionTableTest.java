package io.ringstream.ring;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PartitionTableTest {
    /** Multiplies the number of random cases. Set {@code -Dring.rounds=100} for a long run. */
    private static final int ROUNDS = Integer.getInteger("ring.rounds", 1);

    static List<List<Node>> getChains(PartitionTable table) {
        return IntStream.range(0, table.partitions()).mapToObj(table::chain).toList();
    }

    @ParameterizedTest
    @CsvSource({"6000, 16, 8, 4", "3000, 12, 70, 5", "150, 60, 300, 16", "6, 120, 2048, 3"})
    void randomWeightsAndZonesSatisfyInvariants(
            int caseCount, int maxNodes, int maxPartitions, int maxReplicationFactor) {
        Random random = new Random(caseCount);
        for (int i = 0; i < caseCount * ROUNDS; i++) {
            List<Node> nodes = TestNodes.createRandomNodes(random, 1 + random.nextInt(maxNodes));
            int partitionCount = 1 + random.nextInt(maxPartitions);
            int replicationFactor = 1 + random.nextInt(maxReplicationFactor);
            PartitionTable table = PartitionTable.build(nodes, partitionCount, replicationFactor, i);
            assertEquals(
                    Optional.empty(),
                    new PlacementInvariants(nodes, partitionCount, replicationFactor).findViolation(getChains(table)),
                    () -> partitionCount + " partitions, " + replicationFactor + " replicas on " + nodes);
        }
    }

    @Test
    void headsOnLowWeightNodesPreserveReplicaQuotas() {
        List<Node> nodes = new ArrayList<>(TestNodes.createNodesWithPrefix("light", 8));
        TestNodes.createNodesWithPrefix("heavy", 4).forEach(node -> nodes.add(node.withWeight(4)));
        PlacementInvariants invariants = new PlacementInvariants(nodes, 3, 2);
        for (int seed = 0; seed < 1000; seed++) {
            assertEquals(
                    Optional.empty(), invariants.findViolation(getChains(PartitionTable.build(nodes, 3, 2, seed))));
        }
    }

    @Test
    void singleNodeZoneReplicatesAllPartitionsWithinHeadQuota() {
        Node westNode = new Node("d", 1, "west");
        List<Node> nodes =
                List.of(new Node("a", 1, "east"), new Node("b", 1, "east"), new Node("c", 1, "east"), westNode);
        List<List<Node>> chains = getChains(PartitionTable.build(nodes, 64, 2, 0));
        assertTrue(chains.stream().allMatch(chain -> chain.contains(westNode)));
        assertEquals(
                16,
                chains.stream().filter(chain -> chain.get(0).equals(westNode)).count());
    }

    @Test
    void tableIsIndependentOfNodeOrder() {
        Random random = new Random(1);
        for (int i = 0; i < 300; i++) {
            List<Node> nodes = new ArrayList<>(TestNodes.createRandomNodes(random, 1 + random.nextInt(12)));
            PartitionTable table = PartitionTable.build(nodes, 64, 3, i);
            Collections.shuffle(nodes, random);
            PartitionTable shuffled = PartitionTable.build(nodes, 64, 3, i);
            assertEquals(getChains(table), getChains(shuffled));
            assertEquals(table.checksum(), shuffled.checksum());
        }
    }

    @Test
    void checksumDependsOnChainOrder() {
        Map<Long, List<Node>> chainByChecksum = new HashMap<>();
        for (int seed = 0; seed < 20; seed++) {
            PartitionTable table = PartitionTable.build(TestNodes.createNodes(2), 1, 2, seed);
            chainByChecksum.put(table.checksum(), table.chain(0));
        }
        List<List<Node>> chains = List.copyOf(chainByChecksum.values());
        assertEquals(2, chains.size());
        assertNotEquals(chains.get(0), chains.get(1));
    }

    @Test
    void singlePartitionTablesAreDistributedByWeight() {
        List<Node> nodes = List.of(
                Node.of("a"),
                Node.of("b"),
                Node.of("c").withWeight(2),
                Node.of("d").withWeight(4));
        Map<Node, Integer> headCounts = new HashMap<>();
        for (int seed = 0; seed < 8000; seed++) {
            headCounts.merge(PartitionTable.build(nodes, 1, 1, seed).chain(0).get(0), 1, Integer::sum);
        }
        nodes.forEach(node -> assertEquals(1000 * node.weight(), headCounts.get(node), 100 * node.weight()));
    }

    @ParameterizedTest
    @CsvSource({"3, 64, 0.8", "5, 64, 0.6", "8, 64, 0.6", "16, 1024, 0.2"})
    void nodeSharesChainsWithMostOtherNodes(int nodeCount, int partitionCount, double maxSharedFraction) {
        List<Node> nodes = TestNodes.createNodes(nodeCount);
        for (int seed = 0; seed < 20; seed++) {
            List<List<Node>> chains = getChains(PartitionTable.build(nodes, partitionCount, 2, seed));
            for (Node node : nodes) {
                Map<Node, Integer> sharedCounts = new HashMap<>();
                chains.stream()
                        .filter(chain -> chain.contains(node))
                        .forEach(chain -> chain.forEach(member -> sharedCounts.merge(member, 1, Integer::sum)));
                int replicaCount = sharedCounts.remove(node);
                assertTrue(sharedCounts.size() > (nodeCount - 1) / 2, sharedCounts::toString);
                assertTrue(
                        Collections.max(sharedCounts.values()) <= maxSharedFraction * replicaCount,
                        sharedCounts::toString);
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"4, 1.15, 1.1", "6, 1.3, 1.15", "9, 1.6, 1.35", "13, 2.0, 1.55"})
    void nodeRemovalChangesFewUnrelatedChains(int nodeCount, double maxChangedRatio, double maxNewReplicaRatio) {
        List<Node> nodes = TestNodes.createNodes(nodeCount);
        double minimumChanges = 0;
        long changedChains = 0;
        long newReplicas = 0;
        for (int seed = 0; seed < 200; seed++) {
            List<Node> remainingNodes = new ArrayList<>(nodes);
            Node failed = remainingNodes.remove(seed % nodeCount);
            PartitionTable before = PartitionTable.build(nodes, 64, 2, seed);
            PartitionTable after = PartitionTable.build(remainingNodes, 64, 2, seed);
            for (int partition = 0; partition < 64; partition++) {
                List<Node> oldChain = before.chain(partition);
                minimumChanges += oldChain.contains(failed) ? 1 : 0;
                changedChains += oldChain.equals(after.chain(partition)) ? 0 : 1;
                newReplicas += after.chain(partition).stream()
                        .filter(node -> !oldChain.contains(node))
                        .count();
            }
        }
        assertTrue(
                changedChains <= maxChangedRatio * minimumChanges,
                changedChains + " chains changed; the minimum is " + minimumChanges);
        assertTrue(
                newReplicas <= maxNewReplicaRatio * minimumChanges,
                newReplicas + " new replicas; the minimum is " + minimumChanges);
    }

    @ParameterizedTest
    @CsvSource({
        "0, 64, 2, node list must not be empty",
        "1025, 64, 2, node count must be at most 1024",
        "3, 0, 2, partitionCount must be from 1",
        "3, 16385, 2, partitionCount must be from 1 to 16384",
        "3, 64, 0, replicationFactor must be from 1",
        "20, 64, 17, replicationFactor must be from 1 to 16",
        "1000, 16384, 2, partitionCount times the node count"
    })
    void rejectsOutOfRangeArguments(int nodeCount, int partitionCount, int replicationFactor, String expectedMessage) {
        Exception exception = assertThrows(
                IllegalArgumentException.class,
                () -> PartitionTable.build(TestNodes.createNodes(nodeCount), partitionCount, replicationFactor, 0));
        assertTrue(exception.getMessage().contains(expectedMessage), exception.getMessage());
    }
}
