package io.ringstream.cli.demo;

import io.ringstream.ClientHealth;
import io.ringstream.ClusterStatus;
import io.ringstream.RecordStream;
import io.ringstream.Ringstream;
import io.ringstream.StreamOptions;
import io.ringstream.cli.console.CommandException;
import io.ringstream.cli.console.Table;
import io.ringstream.cli.console.Units;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Owns the demo's Redis servers and clients. */
final class DemoCluster implements AutoCloseable {
    private static final int CLOSE_TIMEOUT_SECONDS = 3;
    private static final int BAR_WIDTH = 50;

    final DeliveryCounter deliveryCounter = new DeliveryCounter();
    final DemoServers servers;
    final List<DemoClient> demoClients = new ArrayList<>();

    DemoCluster(DemoServers servers) {
        this.servers = servers;
    }

    void startServers() {
        try {
            servers.start();
        } catch (IllegalStateException e) {
            throw new CommandException(String.valueOf(e.getMessage()), e);
        }
    }

    /** Returns a sentence that describes the change. */
    String addNode() {
        try {
            return servers.addNode(getClient());
        } catch (IllegalStateException e) {
            throw new CommandException(String.valueOf(e.getMessage()), e);
        }
    }

    /** Returns whether every node is up, and none is on the server at {@code formerPrimary}. */
    boolean hasReplaced(String formerPrimary) {
        return getClient().status().nodes().stream()
                .allMatch(node -> node.state() == ClusterStatus.NodeState.UP
                        && !node.primary().equals(formerPrimary));
    }

    void startClient() {
        demoClients.add(new DemoClient("app" + (demoClients.size() + 1), getUris(), deliveryCounter));
    }

    String[] getUris() {
        return servers.listUris().toArray(String[]::new);
    }

    Ringstream getClient() {
        return demoClients.getFirst().client;
    }

    /**
     * Returns whether all agents have the same ring with {@code nodesUp} live nodes, every client owns a partition, and
     * every partition is assigned.
     */
    boolean hasConverged(int nodesUp) {
        List<ClientHealth> healthReports = demoClients.stream()
                .map(demoClient -> demoClient.client.health())
                .toList();
        return healthReports.stream()
                        .allMatch(health -> health.nodesUp() == nodesUp && countOwnedPartitions(health) > 0)
                && healthReports.stream()
                                .map(ClientHealth::ringChecksum)
                                .distinct()
                                .count()
                        == 1
                && healthReports.stream()
                                .mapToInt(DemoCluster::countOwnedPartitions)
                                .sum()
                        == StreamOptions.defaults().partitions();
    }

    /** Prints each agent's view, and the writes per head node since {@code baselineCounts} was read. */
    void printStatus(Map<String, Long> baselineCounts, PrintWriter out) {
        Table agentTable = new Table("  agent", "epoch", "ring checksum", "consumes").alignRight(1);
        for (DemoClient demoClient : demoClients) {
            ClientHealth health = demoClient.client.health();
            agentTable.addRow(
                    "  " + demoClient.name,
                    health.epoch(),
                    health.ringChecksum(),
                    Units.formatCount(countOwnedPartitions(health), "partition"));
        }
        Map<String, Long> writes = countWritesByHead(baselineCounts);
        long totalWriteCount =
                Math.max(1, writes.values().stream().mapToLong(Long::longValue).sum());
        Table nodeTable = new Table("  node", "state", "heads", "copies", "writes", "").alignRight(2, 3, 4);
        for (ClusterStatus.Node node : getClient().status().nodes()) {
            long writeCount = writes.getOrDefault(node.address(), 0L);
            nodeTable.addRow(
                    "  " + node.address() + (servers.hasReplicas() ? " on " + node.primary() : ""),
                    Units.formatEnum(node.state()),
                    node.heads(),
                    node.copies(),
                    Math.round(100.0 * writeCount / totalWriteCount) + "%",
                    "#".repeat((int) (BAR_WIDTH * writeCount / totalWriteCount)));
        }
        agentTable.print(out);
        nodeTable.print(out);
        out.println();
        out.flush();
    }

    private Map<String, Long> countWritesByHead(Map<String, Long> baselineCounts) {
        RecordStream orders = getClient().stream(DeliveryCounter.STREAM);
        Map<String, Long> writes = new HashMap<>();
        deliveryCounter
                .getStoredCounts()
                .forEach((key, count) -> writes.merge(
                        orders.locate(key).nodes().getFirst(),
                        count - baselineCounts.getOrDefault(key, 0L),
                        Long::sum));
        return writes;
    }

    private static int countOwnedPartitions(ClientHealth health) {
        return health.subscriptions().stream()
                .mapToInt(subscription -> subscription.partitions().size())
                .sum();
    }

    @Override
    public void close() {
        try {
            demoClients.forEach(DemoClient::stopPublishing);
            // Ctrl-C also terminates the servers, in which case a graceful close would block until its timeout.
            CompletableFuture.allOf(demoClients.stream()
                            .map(demoClient ->
                                    CompletableFuture.runAsync(demoClient::close, task -> new Thread(task).start()))
                            .toArray(CompletableFuture<?>[]::new))
                    .completeOnTimeout(null, CLOSE_TIMEOUT_SECONDS, TimeUnit.SECONDS)
                    .join();
        } finally {
            servers.close();
        }
    }
}
