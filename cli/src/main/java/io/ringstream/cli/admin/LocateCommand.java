package io.ringstream.cli.admin;

import io.ringstream.Location;
import io.ringstream.Ringstream;
import io.ringstream.cli.cluster.ClusterCommand;
import io.ringstream.cli.console.JsonObject;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** The {@code locate} command, which prints the partition and the replica chain of a key. */
@Command(
        name = "locate",
        description = "Print a key's partition, and the nodes of its current replica chain, head first.",
        footer = {"%nExample:", "  ringstream locate orders customer-42"})
public final class LocateCommand extends ClusterCommand {
    @Parameters(index = "0", paramLabel = "STREAM")
    private String stream = "";

    @Parameters(index = "1", paramLabel = "KEY")
    private String key = "";

    @Override
    public void run() {
        try (Ringstream client = clusterOptions.connectAsObserver()) {
            Location location = client.stream(stream).locate(key);
            output.printLine(
                    new JsonObject().put("partition", location.partition()).put("nodes", location.nodes()),
                    "Partition " + location.partition() + " on " + String.join(", ", location.nodes()));
        }
    }
}
