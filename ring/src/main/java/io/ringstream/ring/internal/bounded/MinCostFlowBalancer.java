package io.ringstream.ring.internal.bounded;

import io.ringstream.ring.internal.bounded.RoundingFlowNetwork.Edge;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Brings every node's replica count within its quota at the minimum added distance, by successive shortest paths. The
 * initial assignment uses the nearest nodes, so the work grows with the imbalance and not with the table size.
 */
final class MinCostFlowBalancer {
    private static final long UNREACHED = Long.MAX_VALUE;

    private final TransferCostMatrix transferCosts;
    private final RoundingFlowNetwork roundingNetwork;
    private final int nodeCount;

    /** Per vertex, the number of replicas that it must still transfer; negative if the vertex has a deficit. */
    private final int[] surplus;

    /** Vertex potentials, which keep reduced edge costs non-negative, as Dijkstra's algorithm requires. */
    private final long[] potentials;

    private final long[] pathLengths;
    private final int[] predecessors;
    private final @Nullable Edge[] predecessorEdges;
    private final int[] frontier;
    private int frontierSize;

    private MinCostFlowBalancer(
            ReplicaAssignment assignment,
            long[][] distances,
            int[] minimumCounts,
            RoundingFlowNetwork roundingNetwork) {
        this.transferCosts = new TransferCostMatrix(assignment, distances);
        this.roundingNetwork = roundingNetwork;
        nodeCount = minimumCounts.length;
        int vertexCount = roundingNetwork.getVertexCount();
        surplus = new int[vertexCount];
        potentials = new long[vertexCount];
        pathLengths = new long[vertexCount];
        predecessors = new int[vertexCount];
        predecessorEdges = new Edge[vertexCount];
        frontier = new int[vertexCount];
        for (int[] chain : assignment.chains) {
            for (int node : chain) {
                surplus[node]++;
            }
        }
        for (int node = 0; node < nodeCount; node++) {
            surplus[node] -= minimumCounts[node];
            surplus[roundingNetwork.sink] -= surplus[node];
        }
    }

    /** Modifies {@code assignment} in place, and consumes capacity of {@code roundingNetwork}. */
    static void balanceReplicas(
            ReplicaAssignment assignment,
            long[][] distances,
            int[] minimumCounts,
            RoundingFlowNetwork roundingNetwork) {
        MinCostFlowBalancer balancer = new MinCostFlowBalancer(assignment, distances, minimumCounts, roundingNetwork);
        for (int node = 0; node < minimumCounts.length; node++) {
            while (balancer.surplus[node] > 0) {
                balancer.augmentPath(node, balancer.findNearestDeficit(node));
            }
        }
    }

    /** Runs Dijkstra's algorithm from {@code source}, and returns the nearest vertex with {@code surplus < 0}. */
    private int findNearestDeficit(int source) {
        Arrays.fill(pathLengths, UNREACHED);
        frontierSize = 0;
        pathLengths[source] = 0;
        int vertex = source;
        while (surplus[vertex] >= 0) {
            relaxOutgoingEdges(vertex);
            vertex = removeNearestVertex();
        }
        long pathLength = pathLengths[vertex];
        for (int other = 0; other < pathLengths.length; other++) {
            if (pathLengths[other] < pathLength) {
                potentials[other] += pathLengths[other] - pathLength;
            }
        }
        return vertex;
    }

    private void relaxOutgoingEdges(int from) {
        long baseCost = pathLengths[from] + potentials[from];
        for (Edge edge = roundingNetwork.getFirstEdge(from); edge != null; edge = edge.next) {
            if (edge.residualCapacity > 0) {
                relaxEdge(from, edge.to, baseCost, edge);
            }
        }
        if (from < nodeCount) {
            long[] costs = transferCosts.getCostsFrom(from);
            for (int to = 0; to < nodeCount; to++) {
                if (costs[to] != TransferCostMatrix.IMPOSSIBLE) {
                    relaxEdge(from, to, baseCost + costs[to], null);
                }
            }
        }
    }

    /**
     * Accepts only a strictly shorter path. This excludes a path with two transfers in one chain that are valid
     * separately but together violate the zone constraint: such a path always has a shortcut of at most the same
     * length, which is found first. {@code edge} is null for a replica transfer between two nodes.
     */
    private void relaxEdge(int from, int to, long cost, @Nullable Edge edge) {
        long pathLength = cost - potentials[to];
        if (pathLength < pathLengths[to]) {
            if (pathLengths[to] == UNREACHED) {
                frontier[frontierSize++] = to;
            }
            pathLengths[to] = pathLength;
            predecessors[to] = from;
            predecessorEdges[to] = edge;
        }
    }

    private int removeNearestVertex() {
        if (frontierSize == 0) {
            throw new IllegalStateException(
                    "No augmenting path exists, although the node quotas are feasible by construction");
        }
        int nearestIndex = 0;
        for (int i = 1; i < frontierSize; i++) {
            if (pathLengths[frontier[i]] < pathLengths[frontier[nearestIndex]]) {
                nearestIndex = i;
            }
        }
        int vertex = frontier[nearestIndex];
        frontier[nearestIndex] = frontier[--frontierSize];
        return vertex;
    }

    /** Moves one unit of flow along the path from {@code source} to {@code target} in {@code predecessors}. */
    private void augmentPath(int source, int target) {
        // A transfer updates transferCosts, so the partitions of the whole path are read before the first transfer.
        int[] partitions = new int[nodeCount];
        for (int to = target; to != source; to = predecessors[to]) {
            if (predecessorEdges[to] == null) {
                partitions[to] = transferCosts.getCheapestPartition(predecessors[to], to);
            }
        }
        for (int to = target; to != source; to = predecessors[to]) {
            Edge edge = predecessorEdges[to];
            if (edge == null) {
                transferCosts.transferReplica(partitions[to], predecessors[to], to);
            } else {
                edge.pushUnitFlow();
            }
        }
        surplus[source]--;
        surplus[target]++;
    }
}
