package io.ringstream.benchmarks.ring;

import io.ringstream.ring.Node;
import io.ringstream.ring.PartitionTable;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Reports the data moved by a node join, relative to the replicas that the new node receives, per replication factor
 * (RF). A node failure is the inverse change.
 */
final class KeyMovementReport {
    private static final int CLUSTER_COUNT = 100;

    private KeyMovementReport() {}

    static void printReport() {
        System.out.println("         keys   64 partitions, RF 1     64 partitions, RF 2");
        System.out.println("nodes    moved  moved                   chains changed  new replicas");
        for (int nodeCount : new int[] {3, 5, 8, 12, 16}) {
            MovementRatios replicated = simulateJoin(nodeCount, 64, 2);
            System.out.printf(
                    "%2d + 1   %.2f   %.2f                    %.2f            %.2f%n",
                    nodeCount,
                    simulateJoin(nodeCount, 8192, 1).changedChains,
                    simulateJoin(nodeCount, 64, 1).changedChains,
                    replicated.changedChains,
                    replicated.newReplicas);
        }
    }

    static List<Node> createNodes(String prefix, int nodeCount) {
        return IntStream.rangeClosed(1, nodeCount)
                .mapToObj(i -> Node.of(prefix + i))
                .toList();
    }

    private record MovementRatios(double changedChains, double newReplicas) {}

    private static MovementRatios simulateJoin(int nodeCount, int partitionCount, int replicationFactor) {
        double newNodeReplicas = 0;
        long changedChains = 0;
        long newReplicas = 0;
        for (int clusterIndex = 0; clusterIndex < CLUSTER_COUNT; clusterIndex++) {
            List<Node> nodes = createNodes("cluster" + clusterIndex + "-node", nodeCount + 1);
            PartitionTable before =
                    PartitionTable.build(nodes.subList(0, nodeCount), partitionCount, replicationFactor, 0);
            PartitionTable after = PartitionTable.build(nodes, partitionCount, replicationFactor, 0);
            for (int partition = 0; partition < partitionCount; partition++) {
                List<Node> oldChain = before.chain(partition);
                List<Node> newChain = after.chain(partition);
                newNodeReplicas += newChain.contains(nodes.get(nodeCount)) ? 1 : 0;
                changedChains += newChain.equals(oldChain) ? 0 : 1;
                newReplicas += newChain.stream()
                        .filter(node -> !oldChain.contains(node))
                        .count();
            }
        }
        return new MovementRatios(changedChains / newNodeReplicas, newReplicas / newNodeReplicas);
    }
}
