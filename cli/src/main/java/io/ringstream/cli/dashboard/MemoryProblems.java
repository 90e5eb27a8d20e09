package io.ringstream.cli.dashboard;

import io.ringstream.ClusterStatus.Node;
import io.ringstream.ClusterStatus.NodeState;
import io.ringstream.cli.console.Units;
import io.ringstream.cli.dashboard.Problem.Kind;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Optional;

/** Finds the nodes that are close to {@code maxmemory}, and a cluster with too little memory to repair a failure. */
final class MemoryProblems {
    private static final double HIGH_RATIO = 0.8;
    private static final double FULL_RATIO = 0.9;

    /** Repair leaves the rest of {@code maxmemory} for writes. */
    private static final double REPAIR_LIMIT_RATIO = 0.85;

    private MemoryProblems() {}

    /** The fullest node comes first. */
    static List<Problem> detect(Sample sample) {
        List<Problem> problems = new ArrayList<>();
        listOneNodePerServer(sample).stream()
                .filter(MemoryProblems::isHigh)
                .sorted(Comparator.comparingDouble(MemoryProblems::computeUsedRatio)
                        .reversed())
                .forEach(node -> problems.add(describeUsage(node)));
        checkRepairCapacity(sample).ifPresent(problems::add);
        return problems;
    }

    static boolean isHigh(Node node) {
        return computeUsedRatio(node) >= HIGH_RATIO;
    }

    /** Two nodes on one server both report its memory. The one that is up stands for it. */
    private static List<Node> listOneNodePerServer(Sample sample) {
        Map<String, Node> nodesByServer = new LinkedHashMap<>();
        for (Node node : sample.status().nodes()) {
            nodesByServer.merge(
                    node.primary().isEmpty() ? node.address() : node.primary(),
                    node,
                    (first, second) ->
                            first.state() == NodeState.DOWN || second.state() == NodeState.UP ? second : first);
        }
        return List.copyOf(nodesByServer.values());
    }

    private static double computeUsedRatio(Node node) {
        return node.maxBytes() == 0 ? 0 : (double) node.usedBytes() / node.maxBytes();
    }

    private static Problem describeUsage(Node node) {
        double ratio = computeUsedRatio(node);
        return new Problem(
                ratio >= FULL_RATIO ? Kind.MEMORY_FULL : Kind.MEMORY_HIGH,
                node.address(),
                node.address() + " uses " + Math.round(100 * ratio) + "% of its maxmemory of "
                        + Units.formatBytes(node.maxBytes())
                        + ", and takes no writes or repair at 100%; add memory or nodes, or shorten retention");
    }

    /** The sizing rule of operations.md: the nodes that remain after any one failure must hold every replica. */
    private static Optional<Problem> checkRepairCapacity(Sample sample) {
        List<Node> nodes = listOneNodePerServer(sample);
        LongSummaryStatistics limits = nodes.stream()
                .filter(node -> node.state() == NodeState.UP)
                .mapToLong(Node::maxBytes)
                .summaryStatistics();
        int replicationFactor = sample.streams().stream()
                .flatMap(stream -> stream.partitions().stream())
                .mapToInt(partition -> partition.chain().size())
                .max()
                .orElse(0);
        // Repair has no target if every node holds every partition, and no source for an unreplicated stream.
        if (replicationFactor < 2 || limits.getCount() <= replicationFactor || limits.getMin() == 0) {
            return Optional.empty();
        }
        long usedBytes = nodes.stream().mapToLong(Node::usedBytes).sum();
        long remainingBytes = (long) (REPAIR_LIMIT_RATIO * (limits.getSum() - limits.getMax()));
        return usedBytes <= remainingBytes
                ? Optional.empty()
                : Optional.of(new Problem(
                        Kind.REPAIR_CAPACITY,
                        "repair cannot restore every replica after a node failure: " + Units.formatBytes(usedBytes)
                                + " are in use, and repair may fill the remaining nodes to "
                                + Units.formatBytes(remainingBytes)
                                + "; add memory or nodes, or shorten retention"));
    }
}
