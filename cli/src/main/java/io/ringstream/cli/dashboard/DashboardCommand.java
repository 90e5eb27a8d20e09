package io.ringstream.cli.dashboard;

import io.ringstream.cli.cluster.ClusterCommand;
import io.ringstream.cli.console.JsonObject;
import io.ringstream.cli.console.ShutdownSignal;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The {@code dashboard} command, which serves the status page until shutdown is requested. */
@Command(
        name = "dashboard",
        description = "Serve a live, read-only status page on 127.0.0.1 until it is stopped.",
        footer = {"%nExample:", "  ringstream dashboard --redis redis://a:6379"})
public final class DashboardCommand extends ClusterCommand {
    @Option(names = "--port", paramLabel = "N", description = "0 selects a free port. Default: ${DEFAULT-VALUE}.")
    private int port = 7380;

    @Override
    public void run() {
        if (port < 0 || port > 65_535) {
            throw output.createUsageError("--port must be from 0 to 65535, not " + port);
        }
        try (Dashboard dashboard =
                Dashboard.start(clusterOptions.getClusterName(), clusterOptions.createBuilder(), port)) {
            ShutdownSignal shutdown = ShutdownSignal.register();
            output.printLine(
                    new JsonObject().put("url", dashboard.getUrl()), "The dashboard is at " + dashboard.getUrl());
            shutdown.await();
        }
    }
}
