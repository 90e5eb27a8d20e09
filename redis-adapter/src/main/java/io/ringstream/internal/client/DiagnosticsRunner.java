package io.ringstream.internal.client;

import io.ringstream.Finding;
import io.ringstream.RingstreamException;
import io.ringstream.internal.diagnostics.Diagnostics;
import io.ringstream.internal.transport.RedisUri;
import io.ringstream.internal.transport.lettuce.ConnectionFactory;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Resolves the servers that a builder's settings name, and runs the {@link Diagnostics} on them. */
public final class DiagnosticsRunner {
    private DiagnosticsRunner() {}

    /**
     * Checks the servers over temporary connections.
     *
     * @param config the builder's settings
     * @return the findings, including those for node lists and gossip seeds that supply no address
     * @throws IllegalArgumentException if the settings are incomplete or contradict each other
     */
    public static List<Finding> runChecks(ClientConfig config) {
        config.requireAddress();
        List<Finding> findings = new ArrayList<>();
        Set<String> addresses = new LinkedHashSet<>(config.redis().getSeedAddresses());
        for (RedisUri nodeList : config.redis().getNodeLists()) {
            List<String> resolved = NodeListResolver.resolveAddresses(nodeList);
            addresses.addAll(resolved);
            if (resolved.isEmpty()) {
                findings.add(createReachabilityError(
                        NodeListResolver.describeEmpty(nodeList),
                        "Check the name. A headless service lists only the pods that are ready."));
            }
        }
        if (addresses.isEmpty() && !config.gossip().seeds().isEmpty()) {
            try {
                addresses.addAll(AgentGossipClient.discoverNodeAddresses(config));
            } catch (RingstreamException e) {
                findings.add(createReachabilityError(
                        String.valueOf(e.getMessage()), "Specify a node's address, to check without gossip."));
            }
        }
        try (var connectionFactory = new ConnectionFactory(config.createConnectionConfig())) {
            return Diagnostics.runChecks(connectionFactory, config.clusterName(), List.copyOf(addresses), findings);
        }
    }

    private static Finding createReachabilityError(String message, String fix) {
        return new Finding(Finding.Check.REACHABILITY, Finding.Level.ERROR, message, fix);
    }
}
