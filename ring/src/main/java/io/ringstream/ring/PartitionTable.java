package io.ringstream.ring;

import io.ringstream.ring.internal.bounded.BoundedLoadSolver;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/**
 * An immutable assignment of each partition to a chain of replica nodes, computed with bounded loads.
 *
 * <p>The nodes of a chain are distinct and span as many zones as possible. Subject to that, each node's head count and
 * replica count equal its weighted quota, rounded down or up.
 */
public final class PartitionTable {
    /** The maximum partition count. */
    public static final int MAX_PARTITIONS = 16_384;
    /** The maximum length of a chain. */
    public static final int MAX_COPIES = 16;

    /** The maximum product of partition count and node count. Build time and memory grow with this product. */
    public static final int MAX_PAIRS = 1 << 23;

    private final List<List<Node>> chains;
    private final long checksum;

    private PartitionTable(List<Node> nodes, long[] idHashes, int[][] nodeIndexesByPartition) {
        chains = new ArrayList<>(nodeIndexesByPartition.length);
        long runningChecksum = nodeIndexesByPartition.length;
        for (int[] nodeIndexes : nodeIndexesByPartition) {
            Node[] chain = new Node[nodeIndexes.length];
            for (int index = 0; index < chain.length; index++) {
                chain[index] = nodes.get(nodeIndexes[index]);
                runningChecksum = KeyHash.hashPair(runningChecksum, idHashes[nodeIndexes[index]]);
            }
            chains.add(List.of(chain));
        }
        checksum = runningChecksum;
    }

    /**
     * Assigns partitions to nodes. The result depends only on the arguments, and not on the order of {@code nodes}.
     *
     * @param nodes the available nodes
     * @param partitionCount the number of partitions, from 1 to {@value #MAX_PARTITIONS}
     * @param replicationFactor the length of each chain; it is reduced to the node count if that is smaller
     * @param seed selects one of many independent tables, so that many small tables together load the nodes evenly
     * @return the table
     * @throws IllegalArgumentException if {@code nodes} is empty or contains a duplicate id, or if the node count,
     *     {@code partitionCount}, their product or the chain length is out of range
     */
    public static PartitionTable build(Collection<Node> nodes, int partitionCount, int replicationFactor, long seed) {
        List<Node> sortedNodes = NodeValidator.validateAndSort(nodes);
        int nodeCount = sortedNodes.size();
        checkRange("partitionCount", partitionCount, MAX_PARTITIONS);
        checkRange("replicationFactor", Math.min(replicationFactor, nodeCount), MAX_COPIES);
        checkRange("partitionCount times the node count", partitionCount * nodeCount, MAX_PAIRS);
        long[] idHashes = new long[nodeCount];
        int[] weights = new int[nodeCount];
        String[] zones = new String[nodeCount];
        for (int i = 0; i < nodeCount; i++) {
            idHashes[i] = KeyHash.of(sortedNodes.get(i).id());
            weights[i] = sortedNodes.get(i).weight();
            zones[i] = sortedNodes.get(i).zone();
        }
        BoundedLoadSolver solver = new BoundedLoadSolver(
                idHashes, weights, zones, partitionCount, Math.min(replicationFactor, nodeCount), seed);
        return new PartitionTable(sortedNodes, idHashes, solver.computeChains());
    }

    private static void checkRange(String name, int value, int maximum) {
        if (value < 1 || value > maximum) {
            throw new IllegalArgumentException(name + " must be from 1 to " + maximum + ", not " + value);
        }
    }

    /**
     * Returns the replica nodes of a partition.
     *
     * @param partition the partition index
     * @return an immutable list of distinct nodes, with the head first
     * @throws IndexOutOfBoundsException if {@code partition} is negative or not less than {@link #partitions()}
     */
    public List<Node> chain(int partition) {
        return chains.get(partition);
    }

    /**
     * Returns the partition count.
     *
     * @return the {@code partitionCount} that the table was built with
     */
    public int partitions() {
        return chains.size();
    }

    /**
     * Returns a checksum for comparing tables between processes.
     *
     * @return a value that is equal for tables whose chains have the same node ids in the same order
     */
    public long checksum() {
        return checksum;
    }
}
