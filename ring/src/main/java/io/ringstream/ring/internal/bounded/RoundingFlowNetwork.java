package io.ringstream.ring.internal.bounded;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A flow network that limits which nodes may round their quota up: each replica above a node's minimum is one unit of
 * flow that must reach {@code sink}. Vertices 0 to {@code nodeCount - 1} are the nodes.
 */
final class RoundingFlowNetwork {
    final int sink;
    private final List<@Nullable Edge> firstEdges = new ArrayList<>();

    RoundingFlowNetwork(int nodeCount) {
        for (int node = 0; node < nodeCount; node++) {
            addVertex();
        }
        sink = addVertex();
    }

    /** An edge of the residual graph. Flow that is pushed along it becomes residual capacity of {@code reverse}. */
    static final class Edge {
        final int to;
        final @Nullable Edge next;
        int residualCapacity;
        private Edge reverse = this;

        private Edge(int to, int residualCapacity, @Nullable Edge next) {
            this.to = to;
            this.residualCapacity = residualCapacity;
            this.next = next;
        }

        void pushUnitFlow() {
            residualCapacity--;
            reverse.residualCapacity++;
        }
    }

    int addVertex() {
        firstEdges.add(null);
        return firstEdges.size() - 1;
    }

    void addEdge(int from, int to, int capacity) {
        if (capacity > 0) {
            Edge forward = new Edge(to, capacity, firstEdges.get(from));
            Edge backward = new Edge(from, 0, firstEdges.get(to));
            forward.reverse = backward;
            backward.reverse = forward;
            firstEdges.set(from, forward);
            firstEdges.set(to, backward);
        }
    }

    int getVertexCount() {
        return firstEdges.size();
    }

    /** Returns the head of the linked list of edges that leave {@code vertex}, or null if there is none. */
    @Nullable
    Edge getFirstEdge(int vertex) {
        return firstEdges.get(vertex);
    }
}
