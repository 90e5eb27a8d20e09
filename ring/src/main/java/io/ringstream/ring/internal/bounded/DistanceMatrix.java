package io.ringstream.ring.internal.bounded;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;

/**
 * Computes the distance from each partition to each node. A node has one virtual node per partition, whose position
 * does not depend on the other nodes, so adding or removing a node changes few assignments.
 */
final class DistanceMatrix {
    private static final Hasher64 XXH3 = Hashing.xxh3_64();

    /**
     * Subtracted from the distances of a partition's replicas when heads are chosen, so that a replica is preferred.
     * It exceeds the difference of any two distances.
     */
    static final long REPLICA_HEAD_BIAS = 1L << 50;

    private DistanceMatrix() {}

    /** Returns {@code distances[partition][node]}. docs/ring.md specifies the formula. */
    static long[][] computeDistances(int partitionCount, long[] idHashes, int[] weights, long seed) {
        long[][] distances = new long[partitionCount][idHashes.length];
        long[] hashes = new long[partitionCount];
        long[] ranks = new long[partitionCount];
        for (int node = 0; node < idHashes.length; node++) {
            long nodeHash = XXH3.hashLongLongToLong(idHashes[node], seed);
            // Ranks from a Fisher-Yates shuffle give every node equally many near partitions, which reduces the initial
            // imbalance.
            for (int partition = 0; partition < partitionCount; partition++) {
                hashes[partition] = XXH3.hashLongLongToLong(nodeHash, partition);
                int swapIndex = (int) (((hashes[partition] & 0xFFFF_FFFFL) * (partition + 1)) >>> 32);
                ranks[partition] = ranks[swapIndex];
                ranks[swapIndex] = partition;
            }
            for (int partition = 0; partition < partitionCount; partition++) {
                long gap = (ranks[partition] << 32 | hashes[partition] >>> 32) / partitionCount;
                distances[partition][node] = -weights[node] * computeScore(gap);
            }
        }
        return distances;
    }

    /**
     * Returns 1/u - 2/3 in fixed point, where u is {@code gap} as a fraction of 2^32. This approximates -1/ln(1-u), the
     * score of weighted rendezvous hashing, under which a node is nearest with a probability proportional to its
     * weight. The function is steep near 0, so balancing moves distant replicas before near ones.
     */
    private static long computeScore(long gap) {
        return (1L << 56) / (gap + (1L << 18)) - (1L << 25) / 3;
    }
}
