package io.ringstream.internal.rpc;

import io.ringstream.ClusterStatus;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.transport.Script;
import io.ringstream.internal.transport.ScriptCall;
import io.ringstream.internal.transport.ScriptReply;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Calls register_agent.lua, which keeps one expiring value per agent in a hash. Each node has two such hashes: the
 * agents' registrations, and their subscriptions to missing streams. Each method's future fails if the node does.
 */
public final class AgentRegistryRpc {
    /** Makes the script a read. */
    private static final String NO_AGENT_ID = "";

    /**
     * One agent's registration.
     *
     * @param agent its id, its gossip address and what it knows of the cluster
     * @param formatVersion the newest storage format that it supports
     */
    public record Registration(ClusterStatus.Agent agent, int formatVersion) {}

    private record HashEntry(String agentId, String value) {}

    private final NodeClient nodeClient;
    private final String registrationsKey;
    private final String missingStreamsKey;

    /** @param nodeClient sends the calls */
    public AgentRegistryRpc(NodeClient nodeClient) {
        this.nodeClient = nodeClient;
        this.registrationsKey = nodeClient.getKeys().getAgentsKey();
        this.missingStreamsKey = nodeClient.getKeys().getMissingStreamsKey();
    }

    /**
     * Stores {@code registration} on {@code node} for {@code ttlMillis}.
     *
     * @return the node's unexpired registrations, including this one
     */
    public CompletableFuture<List<Registration>> registerAgent(
            NodeState node, Registration registration, long ttlMillis) {
        return runScript(node, registrationsKey, registration.agent().id(), ttlMillis, encodeRegistration(registration))
                .thenApply(AgentRegistryRpc::decodeRegistrations);
    }

    /** Deletes the registration of {@code agentId} from {@code node}. */
    public CompletableFuture<Void> deregisterAgent(NodeState node, String agentId) {
        return Futures.toVoid(runScript(node, registrationsKey, agentId, 0, ""));
    }

    /** Returns the unexpired registrations on {@code node}. */
    public CompletableFuture<List<Registration>> listRegistrations(NodeState node) {
        return runScript(node, registrationsKey, NO_AGENT_ID, 0, "").thenApply(AgentRegistryRpc::decodeRegistrations);
    }

    /** Returns the agents that have an unexpired registration on {@code node}. */
    public CompletableFuture<List<ClusterStatus.Agent>> listAgents(NodeState node) {
        return listRegistrations(node)
                .thenApply(registrations ->
                        registrations.stream().map(Registration::agent).toList());
    }

    /**
     * Stores on {@code node}, for {@code ttlMillis}, the subscriptions of {@code agentId} whose stream does not exist.
     *
     * @param encodedSubscriptions the subscriptions as text; empty to delete the agent's entry
     */
    public CompletableFuture<Void> writeMissingStreams(
            NodeState node, String agentId, String encodedSubscriptions, long ttlMillis) {
        return Futures.toVoid(runScript(
                node,
                missingStreamsKey,
                agentId,
                encodedSubscriptions.isEmpty() ? 0 : ttlMillis,
                encodedSubscriptions));
    }

    /** Returns the unexpired texts that {@link #writeMissingStreams} has stored on {@code node}, one per agent. */
    public CompletableFuture<List<String>> readMissingStreams(NodeState node) {
        return runScript(node, missingStreamsKey, NO_AGENT_ID, 0, "")
                .thenApply(entries -> entries.stream().map(HashEntry::value).toList());
    }

    private CompletableFuture<List<HashEntry>> runScript(
            NodeState node, String key, String agentId, long ttlMillis, String value) {
        ScriptCall call = new ScriptCall(Script.REGISTER_AGENT)
                .addKey(key)
                .addArgument(agentId)
                .addArgument(ttlMillis)
                .addArgument(value);
        return nodeClient.runScript(node, call).thenApply(AgentRegistryRpc::decodeEntries);
    }

    private static List<HashEntry> decodeEntries(ScriptReply reply) {
        List<HashEntry> entries = new ArrayList<>();
        while (reply.hasMore()) {
            entries.add(new HashEntry(reply.readString(), reply.readString()));
        }
        return entries;
    }

    private static String encodeRegistration(Registration registration) {
        ClusterStatus.Agent agent = registration.agent();
        return agent.address() + " " + agent.epoch() + " " + agent.ringChecksum() + " " + agent.members() + " "
                + registration.formatVersion();
    }

    private static List<Registration> decodeRegistrations(List<HashEntry> entries) {
        return entries.stream().map(AgentRegistryRpc::decodeRegistration).toList();
    }

    /** An agent that supports only format 1 omits the last field. */
    private static Registration decodeRegistration(HashEntry entry) {
        String[] fields = entry.value().split(" ", -1);
        return new Registration(
                new ClusterStatus.Agent(
                        entry.agentId(), fields[0], Long.parseLong(fields[1]), fields[2], Integer.parseInt(fields[3])),
                fields.length > 4 ? Integer.parseInt(fields[4]) : 1);
    }
}
