package io.ringstream.cli.admin;

import io.ringstream.Ringstream;
import io.ringstream.cli.cluster.ClusterCommand;
import io.ringstream.cli.console.JsonObject;
import picocli.CommandLine.Command;

/** The {@code gossip-key} command, which prints the cluster's gossip secret. */
@Command(
        name = "gossip-key",
        description = "Print the secret that an agent requires to start with --seeds and without --redis.",
        footer = {"%nExample:", "  export RINGSTREAM_GOSSIP_KEY=$(ringstream gossip-key --redis redis://a:6379)"})
public final class GossipKeyCommand extends ClusterCommand {
    @Override
    public void run() {
        try (Ringstream client = clusterOptions.connectAsObserver()) {
            output.printLine(new JsonObject().put("gossipKey", client.gossipKey()), client.gossipKey());
        }
    }
}
