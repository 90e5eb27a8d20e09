package io.ringstream.ring.internal.bounded;

import java.util.Arrays;
import java.util.BitSet;

/** For each ordered pair of nodes, the replica whose transfer from the source to the target adds the least distance. */
final class TransferCostMatrix {
    static final long IMPOSSIBLE = Long.MAX_VALUE;

    private final ReplicaAssignment assignment;
    private final long[][] distances;
    private final BitSet[] movablePartitions;
    private final long[][] costs;
    private final int[][] cheapestPartitions;

    TransferCostMatrix(ReplicaAssignment assignment, long[][] distances) {
        this.assignment = assignment;
        this.distances = distances;
        int nodeCount = distances[0].length;
        movablePartitions = new BitSet[nodeCount];
        costs = new long[nodeCount][nodeCount];
        cheapestPartitions = new int[nodeCount][nodeCount];
        for (int node = 0; node < nodeCount; node++) {
            movablePartitions[node] = new BitSet(distances.length);
            Arrays.fill(costs[node], IMPOSSIBLE);
            Arrays.fill(cheapestPartitions[node], -1);
        }
        for (int partition = 0; partition < distances.length; partition++) {
            addCandidates(partition);
        }
    }

    /**
     * Returns, for each target node, the distance that the cheapest transfer from {@code source} adds. A cost may be
     * negative, and is {@code IMPOSSIBLE} if no replica can be transferred.
     */
    long[] getCostsFrom(int source) {
        return costs[source];
    }

    int getCheapestPartition(int source, int target) {
        return cheapestPartitions[source][target];
    }

    void transferReplica(int partition, int source, int target) {
        int[] chain = assignment.chains[partition];
        chain[ReplicaAssignment.indexOf(source, chain, chain.length)] = target;
        movablePartitions[source].clear(partition);
        recomputeEntries(partition, source);
        for (int index = assignment.firstMovableIndex; index < chain.length; index++) {
            recomputeEntries(partition, chain[index]);
        }
        addCandidates(partition);
    }

    private void addCandidates(int partition) {
        int[] chain = assignment.chains[partition];
        long[] nodeDistances = distances[partition];
        for (int index = assignment.firstMovableIndex; index < chain.length; index++) {
            int source = chain[index];
            movablePartitions[source].set(partition);
            for (int target = 0; target < nodeDistances.length; target++) {
                updateIfCheaper(partition, source, target);
            }
        }
    }

    /** Recomputes each entry of {@code source} whose cheapest partition was {@code changedPartition}. */
    private void recomputeEntries(int changedPartition, int source) {
        BitSet candidates = movablePartitions[source];
        for (int target = 0; target < movablePartitions.length; target++) {
            if (cheapestPartitions[source][target] == changedPartition) {
                cheapestPartitions[source][target] = -1;
                costs[source][target] = IMPOSSIBLE;
                for (int partition = candidates.nextSetBit(0);
                        partition >= 0;
                        partition = candidates.nextSetBit(partition + 1)) {
                    updateIfCheaper(partition, source, target);
                }
            }
        }
    }

    private void updateIfCheaper(int partition, int source, int target) {
        long addedDistance = distances[partition][target] - distances[partition][source];
        if (addedDistance < costs[source][target] && assignment.canReplace(partition, source, target)) {
            costs[source][target] = addedDistance;
            cheapestPartitions[source][target] = partition;
        }
    }
}
