package io.ringstream.cli.admin;

import io.ringstream.Ringstream;
import io.ringstream.cli.cluster.ClusterCommand;
import io.ringstream.cli.console.ShutdownSignal;
import picocli.CommandLine.Command;

/** The {@code agent} command, which runs an agent until shutdown is requested. */
@Command(
        name = "agent",
        description = "Run an agent, which monitors nodes and performs failover, repair and retention, until stopped.",
        footer = {
            "%nExamples:",
            "  ringstream agent --redis redis://a:6379,redis://b:6379,redis://c:6379",
            "  RINGSTREAM_GOSSIP_KEY=... ringstream agent --seeds app1:7946 --gossip 10.0.0.5:7946"
        })
public final class AgentCommand extends ClusterCommand {
    @Override
    public void run() {
        clusterOptions.enableChangeLogging();
        try (Ringstream client = clusterOptions.connect()) {
            ShutdownSignal shutdown = ShutdownSignal.register();
            output.print(
                    json -> {
                        json.writeStartObject();
                        json.writeStringField("id", client.agentId());
                        json.writeStringField("address", client.gossipAddress());
                        json.writeEndObject();
                    },
                    out -> out.println(
                            "Agent " + client.agentId() + " listens for gossip on " + client.gossipAddress()));
            shutdown.await();
        }
    }
}
