package io.ringstream.cli.demo;

import io.ringstream.Retention;
import io.ringstream.Ringstream;
import io.ringstream.StreamOptions;
import io.ringstream.cli.console.CommandException;
import io.ringstream.cli.console.JsonObject;
import io.ringstream.cli.console.OutputOptions;
import io.ringstream.cli.console.ShutdownSignal;
import io.ringstream.cli.console.Table;
import io.ringstream.cli.console.Units;
import io.ringstream.cli.dashboard.Dashboard;
import io.ringstream.testkit.RedisServer;
import io.ringstream.testkit.Report;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.Map;
import java.util.function.BooleanSupplier;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The {@code demo} command, which runs the scenario and prints each phase. */
@Command(
        name = "demo",
        description = "Run a verified workload on local Redis servers while a node joins and another is killed.",
        footer = {
            "%nExamples:",
            "  ringstream demo --watch",
            "  ringstream demo --cluster",
            "  REDIS_SERVER=/path/to/valkey-server ringstream demo"
        })
public final class DemoCommand implements Runnable {
    private static final int NODE_COUNT = DemoServers.INITIAL_NODE_COUNT;
    private static final int CLIENT_COUNT = 3;
    private static final Duration MEASUREMENT_DURATION = Duration.ofSeconds(2);
    private static final Duration WAIT_TIMEOUT = Duration.ofSeconds(30);
    private static final Duration POLL_INTERVAL = Duration.ofMillis(100);

    @Option(names = "--watch", description = "Serve the status page, and keep running until Ctrl-C.")
    private boolean watch;

    @Option(names = "--cluster", description = "Run on a Redis Cluster, while a shard joins and a primary is killed.")
    private boolean useRedisCluster;

    @Mixin
    private OutputOptions output = new OutputOptions();

    @Override
    public void run() {
        // The demo's own output describes the node failure, so the agents' warnings are suppressed.
        System.setProperty("org.slf4j.simpleLogger.log.io.ringstream", "error");
        ShutdownSignal shutdown = ShutdownSignal.register();
        try (DemoCluster cluster = new DemoCluster(useRedisCluster ? new ShardedServers() : new StandaloneServers())) {
            startCluster(cluster, shutdown);
            if (!watch) {
                runScenario(cluster, shutdown);
                return;
            }
            try (Dashboard dashboard =
                    Dashboard.start("ringstream", Ringstream.builder().redis(cluster.getUris()), 0)) {
                printMessage("Watch at " + dashboard.getUrl() + "\n");
                runScenario(cluster, shutdown);
                continueWorkload(cluster, dashboard);
                shutdown.await();
            }
        }
    }

    private void runScenario(DemoCluster cluster, ShutdownSignal shutdown) {
        addNode(cluster, shutdown);
        killNode(cluster, shutdown);
        cluster.demoClients.forEach(DemoClient::stopPublishing);
        // A record that is not delivered within WAIT_TIMEOUT counts as lost.
        waitUntil(cluster.deliveryCounter::isFullyDelivered, shutdown);
        printSummary(cluster.deliveryCounter);
    }

    private void continueWorkload(DemoCluster cluster, Dashboard dashboard) {
        cluster.deliveryCounter.close();
        cluster.getClient().stream(DeliveryCounter.STREAM)
                .retain(Retention.keepAll().withUntilHandled(true));
        cluster.servers.getFirstServer().restart();
        cluster.demoClients.forEach(DemoClient::startPublishing);
        printMessage("\nThe killed server restarts without data, and the workload continues until Ctrl-C. Watch at "
                + dashboard.getUrl());
        printMessage("Try commands with --redis " + cluster.servers.listUris().getLast() + ", or kill a server:");
        cluster.servers
                .listServers()
                .forEach(server -> printMessage("  kill -9 " + server.pid() + "    # " + server.address()));
    }

    private void startCluster(DemoCluster cluster, ShutdownSignal shutdown) {
        printMessage("Starting " + cluster.servers.getDescription() + " and " + CLIENT_COUNT
                + " application instances. Each instance publishes "
                + Units.formatCount(DemoClient.RECORDS_PER_SECOND, "record") + " a second,");
        printMessage("over " + Units.formatCount(DemoClient.KEY_COUNT, "key") + ", and all consume them as one group.");
        cluster.startServers();
        for (int i = 0; i < CLIENT_COUNT; i++) {
            cluster.startClient();
        }
        cluster.getClient().stream(DeliveryCounter.STREAM, StreamOptions.defaults());
        awaitConvergence(cluster, NODE_COUNT, shutdown);
        cluster.demoClients.forEach(DemoClient::startPublishing);
        measureAndPrint(cluster, shutdown);
    }

    private void addNode(DemoCluster cluster, ShutdownSignal shutdown) {
        printMessage(cluster.addNode());
        awaitConvergence(cluster, NODE_COUNT + 1, shutdown);
        measureAndPrint(cluster, shutdown);
        awaitFullReplication(cluster, shutdown);
    }

    private void killNode(DemoCluster cluster, ShutdownSignal shutdown) {
        RedisServer server = cluster.servers.getFirstServer();
        String previousChecksum = cluster.getClient().health().ringChecksum();
        printMessage("Killing " + server.address() + " with SIGKILL.");
        server.kill();
        if (cluster.servers.hasReplicas()) {
            waitUntilOrFail("follow the shard's failover", () -> cluster.hasReplaced(server.address()), shutdown);
            printMessage("Redis Cluster has promoted its replica, on which the node has rejoined.");
            awaitConvergence(cluster, NODE_COUNT + 1, shutdown);
        } else {
            waitUntilOrFail(
                    "fail over",
                    () -> !cluster.getClient().health().ringChecksum().equals(previousChecksum),
                    shutdown);
            awaitConvergence(cluster, NODE_COUNT, shutdown);
        }
        measureAndPrint(cluster, shutdown);
        awaitFullReplication(cluster, shutdown);
        printMessage("Every record has two replicas again.\n");
    }

    private void measureAndPrint(DemoCluster cluster, ShutdownSignal shutdown) {
        Map<String, Long> baselineCounts = cluster.deliveryCounter.getStoredCounts();
        sleepOrAbort(MEASUREMENT_DURATION, shutdown);
        cluster.printStatus(baselineCounts, getMessageWriter());
    }

    private void printSummary(DeliveryCounter deliveryCounter) {
        Report report = deliveryCounter.createReport();
        long failedCount = report.notWritten() + report.unknown();
        Table totals = new Table("acknowledged", "delivered", "lost", "duplicated", "out of order", "max latency")
                .addRow(
                        report.acknowledged(),
                        report.delivered(),
                        report.lost(),
                        report.duplicated(),
                        report.outOfOrder(),
                        Units.formatDuration(deliveryCounter.getMaxWriteLatency()) + " for a write, "
                                + Units.formatDuration(deliveryCounter.getMaxDeliveryLatency()) + " for a delivery");
        output.print(
                new JsonObject()
                        .put("acknowledged", report.acknowledged())
                        .put("delivered", report.delivered())
                        .put("failed", failedCount)
                        .put("lost", report.lost())
                        .put("duplicated", report.duplicated())
                        .put("outOfOrder", report.outOfOrder())
                        .put(
                                "longestWriteMillis",
                                deliveryCounter.getMaxWriteLatency().toMillis())
                        .put(
                                "longestDeliveryMillis",
                                deliveryCounter.getMaxDeliveryLatency().toMillis()),
                totals::print);
        if (!report.isClean()) {
            throw new CommandException("A delivery guarantee was violated. " + report);
        }
        if (failedCount > 0) {
            throw new CommandException("Not every publish succeeded. " + report);
        }
    }

    private static void awaitConvergence(DemoCluster cluster, int nodeCount, ShutdownSignal shutdown) {
        waitUntilOrFail("agree on a ring of " + nodeCount + " nodes", () -> cluster.hasConverged(nodeCount), shutdown);
    }

    private static void awaitFullReplication(DemoCluster cluster, ShutdownSignal shutdown) {
        waitUntilOrFail(
                "restore full replication", () -> cluster.getClient().status().underReplicated() == 0, shutdown);
    }

    private static void waitUntilOrFail(String expectedAction, BooleanSupplier condition, ShutdownSignal shutdown) {
        if (!waitUntil(condition, shutdown)) {
            throw new CommandException(
                    "The agents did not " + expectedAction + " within " + Units.formatDuration(WAIT_TIMEOUT));
        }
    }

    private static boolean waitUntil(BooleanSupplier condition, ShutdownSignal shutdown) {
        long deadlineNanos = System.nanoTime() + WAIT_TIMEOUT.toNanos();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - deadlineNanos > 0) {
                return false;
            }
            sleepOrAbort(POLL_INTERVAL, shutdown);
        }
        return true;
    }

    private static void sleepOrAbort(Duration duration, ShutdownSignal shutdown) {
        if (shutdown.await(duration)) {
            throw new CommandException("The demo was stopped before it completed");
        }
    }

    private void printMessage(String line) {
        getMessageWriter().println(line);
        getMessageWriter().flush();
    }

    private PrintWriter getMessageWriter() {
        return output.isJson() ? output.getErr() : output.getOut();
    }
}
