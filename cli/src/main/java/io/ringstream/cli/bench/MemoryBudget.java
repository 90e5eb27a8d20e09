package io.ringstream.cli.bench;

import io.ringstream.ClusterStatus.Node;
import io.ringstream.ClusterStatus.NodeState;
import io.ringstream.cli.console.CommandException;
import java.util.List;

/** Limits the record count of a benchmark round, so that a cluster in production keeps most of its free memory. */
final class MemoryBudget {
    static final String DESCRIPTION = "at most a quarter of a node's free memory, and at most 256 MiB";
    static final int MIN_RECORDS = 2_000;

    private static final long MAX_BYTES_PER_NODE = 256 << 20;
    /** A record takes about 128 bytes in a full batch. The margin covers small batches and partition skew. */
    private static final int BYTES_PER_RECORD_REPLICA = 200;

    private static final int MAX_RECORDS = 5_000_000;

    private MemoryBudget() {}

    static int computeMaxRecords(List<Node> nodes, int replicationFactor) {
        List<Node> upNodes =
                nodes.stream().filter(node -> node.state() == NodeState.UP).toList();
        double totalWeight = upNodes.stream().mapToInt(Node::weight).sum();
        // Replicas go to distinct nodes and zones. With unequal weights or several zones, a node can therefore store
        // more than its weight implies, and recordFraction takes its upper bound of 1.
        boolean uniformNodes = upNodes.stream().map(Node::weight).distinct().count() == 1
                && upNodes.stream().map(Node::zone).distinct().count() == 1;
        double maxRecords = MAX_RECORDS;
        for (Node node : upNodes) {
            long budgetBytes = node.maxBytes() == 0
                    ? MAX_BYTES_PER_NODE
                    : Math.min(MAX_BYTES_PER_NODE, (node.maxBytes() - node.usedBytes()) / 4);
            double recordFraction = uniformNodes ? Math.min(1, replicationFactor * node.weight() / totalWeight) : 1;
            maxRecords = Math.min(maxRecords, budgetBytes / (recordFraction * BYTES_PER_RECORD_REPLICA));
            if (maxRecords < MIN_RECORDS) {
                throw new CommandException(node.address()
                        + " has too little free memory for the benchmark. Free memory on it, or raise maxmemory");
            }
        }
        return (int) maxRecords;
    }
}
