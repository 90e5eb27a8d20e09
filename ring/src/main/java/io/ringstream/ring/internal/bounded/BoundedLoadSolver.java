package io.ringstream.ring.internal.bounded;

import java.util.Arrays;

/**
 * Computes the chains with the minimum total distance that satisfy the zone constraint and the node quotas. Replicas
 * are chosen before heads, because a new replica requires copying data, whereas a new chain order only pauses writes.
 */
public final class BoundedLoadSolver {
    private final int nodeCount;
    private final int partitionCount;
    private final int chainLength;
    private final ZoneIndex zones;
    private final long[][] distances;
    private final NodeQuotas headQuotas;
    private final NodeQuotas replicaQuotas;

    /**
     * Creates a solver. The three arrays are indexed by node and have at least {@code chainLength} elements.
     *
     * @param idHashes the hash of each node's id
     * @param weights each node's weight
     * @param zoneNames each node's zone, or the empty string for none
     * @param partitionCount the number of partitions
     * @param chainLength the number of replicas of each partition
     * @param seed the seed of the distances
     */
    public BoundedLoadSolver(
            long[] idHashes, int[] weights, String[] zoneNames, int partitionCount, int chainLength, long seed) {
        this.nodeCount = idHashes.length;
        this.partitionCount = partitionCount;
        this.chainLength = chainLength;
        zones = new ZoneIndex(zoneNames);
        distances = DistanceMatrix.computeDistances(partitionCount, idHashes, weights, seed);
        headQuotas = new NodeQuotas(weights, zones, partitionCount, 1);
        replicaQuotas = new NodeQuotas(weights, zones, partitionCount, chainLength);
    }

    /**
     * Solves the assignment.
     *
     * @return for each partition, the indexes of its replica nodes, with the head first
     */
    public int[][] computeChains() {
        int[][] chains = assignReplicas(new int[partitionCount][0]);
        if (chainLength == 1) {
            return chains;
        }
        int[][] heads = assignHeads(chains);
        for (int partition = 0; partition < partitionCount; partition++) {
            if (ReplicaAssignment.indexOf(heads[partition][0], chains[partition], chainLength) < 0) {
                // With very uneven weights or zones, the replicas may admit no balanced choice of heads. They are then
                // assigned again with the heads fixed.
                chains = assignReplicas(heads);
                break;
            }
        }
        for (int partition = 0; partition < partitionCount; partition++) {
            sortChain(chains[partition], heads[partition][0], distances[partition]);
        }
        return chains;
    }

    private int[][] assignReplicas(int[][] fixedReplicas) {
        RoundingFlowNetwork roundingNetwork = new RoundingFlowNetwork(nodeCount);
        for (int node = 0; node < nodeCount; node++) {
            roundingNetwork.addEdge(
                    node, roundingNetwork.sink, replicaQuotas.maximumCounts[node] - replicaQuotas.minimumCounts[node]);
        }
        ReplicaAssignment assignment = new ReplicaAssignment(distances, zones, chainLength, fixedReplicas);
        MinCostFlowBalancer.balanceReplicas(assignment, distances, replicaQuotas.minimumCounts, roundingNetwork);
        return assignment.chains;
    }

    private int[][] assignHeads(int[][] replicas) {
        long[][] biasedDistances = new long[partitionCount][];
        for (int partition = 0; partition < partitionCount; partition++) {
            biasedDistances[partition] = distances[partition].clone();
            for (int node : replicas[partition]) {
                biasedDistances[partition][node] -= DistanceMatrix.REPLICA_HEAD_BIAS;
            }
        }
        ReplicaAssignment heads = new ReplicaAssignment(biasedDistances, zones, 1, new int[partitionCount][0]);
        MinCostFlowBalancer.balanceReplicas(
                heads, biasedDistances, headQuotas.minimumCounts, buildHeadRoundingNetwork());
        return heads.chains;
    }

    /**
     * Builds the network that limits which head quotas are rounded up. If a node's minimum head count equals its
     * minimum replica count, an extra head is also an extra replica. Such replicas must fit in the capacity that the
     * zone and the table have left once every node has its minimum. Every choice of heads that fits can be completed to
     * balanced chains.
     */
    private RoundingFlowNetwork buildHeadRoundingNetwork() {
        RoundingFlowNetwork roundingNetwork = new RoundingFlowNetwork(nodeCount);
        boolean fewerZonesThanReplicas = zones.getZoneCount() < chainLength;
        int[] zoneMinimums = zones.sumByZone(replicaQuotas.minimumCounts);
        int[] zoneVertices = new int[zones.getZoneCount()];
        int spareVertex = roundingNetwork.addVertex();
        int spareCapacity = partitionCount * chainLength;
        for (int zone = 0; zone < zones.getZoneCount(); zone++) {
            int zoneDeficit = Math.max(0, partitionCount - zoneMinimums[zone]);
            int reservedCapacity = fewerZonesThanReplicas ? zoneDeficit : 0;
            zoneVertices[zone] = roundingNetwork.addVertex();
            roundingNetwork.addEdge(zoneVertices[zone], roundingNetwork.sink, reservedCapacity);
            roundingNetwork.addEdge(zoneVertices[zone], spareVertex, fewerZonesThanReplicas ? nodeCount : zoneDeficit);
            spareCapacity -= zoneMinimums[zone] + reservedCapacity;
        }
        roundingNetwork.addEdge(spareVertex, roundingNetwork.sink, spareCapacity);
        for (int node = 0; node < nodeCount; node++) {
            boolean addsReplica = headQuotas.minimumCounts[node] == replicaQuotas.minimumCounts[node];
            int targetVertex = addsReplica ? zoneVertices[zones.getZone(node)] : roundingNetwork.sink;
            roundingNetwork.addEdge(
                    node, targetVertex, headQuotas.maximumCounts[node] - headQuotas.minimumCounts[node]);
        }
        return roundingNetwork;
    }

    /** Moves {@code head} to index 0, and sorts the other nodes by ascending distance and then by node index. */
    private static void sortChain(int[] chain, int head, long[] nodeDistances) {
        chain[ReplicaAssignment.indexOf(head, chain, chain.length)] = chain[0];
        chain[0] = head;
        Arrays.sort(chain, 1, chain.length);
        for (int sortedCount = 2; sortedCount < chain.length; sortedCount++) {
            int node = chain[sortedCount];
            int index = sortedCount;
            for (; index > 1 && nodeDistances[chain[index - 1]] > nodeDistances[node]; index--) {
                chain[index] = chain[index - 1];
            }
            chain[index] = node;
        }
    }
}
