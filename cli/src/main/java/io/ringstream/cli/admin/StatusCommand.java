package io.ringstream.cli.admin;

import io.ringstream.ClusterStatus;
import io.ringstream.Ringstream;
import io.ringstream.cli.cluster.ClusterCommand;
import io.ringstream.cli.console.JsonObject;
import io.ringstream.cli.console.Table;
import io.ringstream.cli.console.Units;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;

/** The {@code status} command, which prints the nodes, the agents and the problems of a cluster. */
@Command(
        name = "status",
        description = "Show the nodes, the agents and any problems. It verifies every replica, and is read-only.",
        footer = {"%nExample:", "  ringstream status --redis redis://a:6379"})
public final class StatusCommand extends ClusterCommand {
    @Override
    public void run() {
        try (Ringstream client = clusterOptions.connectAsObserver()) {
            ClusterStatus status = client.status();
            output.print(toJson(status), out -> printStatus(status, out));
        }
    }

    private JsonObject toJson(ClusterStatus status) {
        return new JsonObject()
                .put("cluster", clusterOptions.getClusterName())
                .put("clusterId", status.clusterId())
                .put("epoch", status.epoch())
                .put("ringChecksum", status.ringChecksum())
                .put("underReplicated", status.underReplicated())
                .put("nodes", status.nodes().stream().map(StatusCommand::toJson).toList())
                .put(
                        "agents",
                        status.agents().stream().map(StatusCommand::toJson).toList())
                .put("problems", status.problems());
    }

    /**
     * Converts a node's status to JSON.
     *
     * @param node the node's status
     * @return a new object, in which {@code usedBytes} is 0 if unknown and {@code maxBytes} is 0 if unknown or
     *     unlimited
     */
    public static JsonObject toJson(ClusterStatus.Node node) {
        return new JsonObject()
                .put("address", node.address())
                .put("primary", node.primary().isEmpty() ? null : node.primary())
                .put("state", node.state())
                .put("weight", node.weight())
                .put("zone", node.zone())
                .put("heads", node.heads())
                .put("copies", node.copies())
                .put("usedBytes", node.usedBytes())
                .put("maxBytes", node.maxBytes());
    }

    private static JsonObject toJson(ClusterStatus.Agent agent) {
        return new JsonObject()
                .put("id", agent.id())
                .put("address", agent.address())
                .put("epoch", agent.epoch())
                .put("ringChecksum", agent.ringChecksum());
    }

    private void printStatus(ClusterStatus status, PrintWriter out) {
        out.println("Cluster " + clusterOptions.getClusterName() + ": epoch " + status.epoch() + ", ring "
                + status.ringChecksum() + ", " + status.underReplicated() + " under-replicated\n");
        printNodes(status.nodes(), out);
        if (!status.agents().isEmpty()) {
            Table agentTable = new Table("agent", "address", "epoch", "ring").alignRight(2);
            status.agents()
                    .forEach(agent ->
                            agentTable.addRow(agent.id(), agent.address(), agent.epoch(), agent.ringChecksum()));
            out.println();
            agentTable.print(out);
        }
        if (!status.problems().isEmpty()) {
            out.println("\nProblems:");
            status.problems().forEach(problem -> out.println("  " + Table.sanitize(problem)));
        }
    }

    /** The column of primaries is omitted if every node is a standalone server. */
    private static void printNodes(List<ClusterStatus.Node> nodes, PrintWriter out) {
        boolean showsPrimaries = nodes.stream().anyMatch(node -> !node.primary().equals(node.address()));
        List<String> headings =
                new ArrayList<>(List.of("node", "state", "weight", "zone", "heads", "copies", "memory"));
        if (showsPrimaries) {
            headings.add("primary");
        }
        Table table = new Table(headings.toArray(String[]::new)).alignRight(2, 4, 5, 6);
        for (ClusterStatus.Node node : nodes) {
            List<Object> cells = List.of(
                    node.address(),
                    Units.formatEnum(node.state()),
                    node.weight(),
                    node.zone().isEmpty() ? "-" : node.zone(),
                    node.heads(),
                    node.copies(),
                    formatMemoryUsage(node),
                    node.primary().isEmpty() ? "-" : node.primary());
            table.addRow(cells.subList(0, headings.size()).toArray());
        }
        table.print(out);
    }

    private static String formatMemoryUsage(ClusterStatus.Node node) {
        if (node.usedBytes() == 0) {
            return "-";
        }
        return Units.formatBytes(node.usedBytes())
                + (node.maxBytes() == 0 ? "" : " of " + Units.formatBytes(node.maxBytes()));
    }
}
