package io.ringstream.internal.diagnostics;

import static io.ringstream.internal.diagnostics.FindingCollector.formatCount;

import io.ringstream.Finding.Check;
import io.ringstream.Finding.Level;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.StateCodec;
import io.ringstream.internal.metadata.ViewTransitions;
import io.ringstream.internal.rpc.NodeInfo;
import io.ringstream.internal.rpc.RestoredBackupDetector;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Checks which of the servers are nodes of the cluster, and whether they form a majority for consensus. */
final class ViewChecks {
    private static final String START_AGENT_FIX = "Start an application or 'ringstream agent'";

    private final FindingCollector findings;
    private final String clusterName;

    ViewChecks(FindingCollector findings, String clusterName) {
        this.findings = findings;
        this.clusterName = clusterName;
    }

    /** Checks the servers if none has a cluster state. {@code servers} are those of the listed ones that were described. */
    void checkBeforeBootstrap(int listedCount, List<NodeInfo> servers) {
        if (servers.isEmpty()) {
            return;
        }
        servers.stream()
                .filter(NodeInfo::isInitialized)
                .forEach(server -> findings.addError(
                        Check.CLUSTER,
                        server.address() + " was initialized by cluster " + server.clusterId()
                                + " but has no cluster state",
                        "List a node of that cluster, or use another cluster name."));
        Map<String, String> addressesByRunId = new HashMap<>();
        for (NodeInfo server : servers) {
            String firstAddress = addressesByRunId.putIfAbsent(server.runId(), server.address());
            if (firstAddress != null) {
                findings.addWarning(
                        Check.CLUSTER,
                        server.address() + " is the same server as " + firstAddress + ", and counts once",
                        "List separate servers, preferably on separate machines.");
            }
        }
        if (servers.size() < listedCount) {
            findings.addError(
                    Check.CLUSTER,
                    "no cluster '" + clusterName + "' was found, and creating one needs every listed server",
                    "Fix the servers named above, or remove them from the list.");
        }
        findings.addIfAbsent(
                Check.CLUSTER, Level.OK, "there is no cluster '" + clusterName + "' yet; the first agent creates it");
        checkNodeCount(addressesByRunId.size() + listedCount - servers.size());
        skipRunningClusterChecks();
    }

    void checkView(ClusterState state, List<NodeInfo> servers) {
        for (NodeInfo server : servers) {
            if (!NodeState.isShardAddress(server.address())
                    && RestoredBackupDetector.isRestoredBackup(server, servers)) {
                findings.addError(
                        Check.CLUSTER,
                        RestoredBackupDetector.describeRestoredBackup(server),
                        "Remove it from the list, " + RestoredBackupDetector.ADVICE + ".");
            } else {
                checkMembership(state, server);
            }
        }
        if (state.formatVersion() < StateCodec.FORMAT_VERSION) {
            findings.addWarning(
                    Check.CLUSTER,
                    "'" + clusterName + "' has storage format " + state.formatVersion()
                            + ", which older clients can write without this release's safety checks",
                    "Once every application runs this release, run 'ringstream upgrade'.");
        }
        if (state.isInitial()) {
            findings.addWarning(
                    Check.CLUSTER,
                    "the creation of cluster '" + clusterName + "' is not finished",
                    START_AGENT_FIX + " while every node answers.");
            checkNodeCount(state.nodes().size());
            skipRunningClusterChecks();
            return;
        }
        findings.addIfAbsent(
                Check.CLUSTER,
                Level.OK,
                "'" + clusterName + "' has " + formatCount(state.nodes().size(), "node") + " and "
                        + formatCount(state.streams().size(), "stream") + ", at epoch " + state.epoch());
        checkMajority(state, servers);
    }

    private void skipRunningClusterChecks() {
        findings.addIfAbsent(Check.COPIES, Level.SKIPPED, "there are no records yet");
        findings.addIfAbsent(Check.GOSSIP, Level.SKIPPED, "there are no agents yet");
    }

    private void checkMembership(ClusterState state, NodeInfo server) {
        String address = server.address();
        NodeState node = state.findNodeByAddress(address);
        NodeState duplicate =
                node == null ? null : ViewTransitions.findDuplicateNode(state.nodes(), node, server.runId());
        if (server.isInitialized() && !server.clusterId().equals(state.id())) {
            findings.addError(
                    Check.CLUSTER,
                    address + " belongs to another cluster with the same name (id " + server.clusterId() + ")",
                    "Remove it from the list, or empty that server if its data is not needed.");
        } else if (node == null && NodeState.isShardAddress(address)) {
            // RedisClusterChecks reports a shard without a node.
            return;
        } else if (node == null) {
            if (state.removedAddresses().contains(address)
                    || server.incarnation().equals(NodeInfo.REMOVED_INCARNATION)) {
                findings.addWarning(
                        Check.CLUSTER,
                        address + " is listed, but was removed from the cluster",
                        "Remove it from the list, or add it again with 'ringstream nodes add'.");
            } else if (!RestoredBackupDetector.mayBeRestoredBackup(server)
                    && state.nodes().stream().noneMatch(server::hasIncarnationOf)) {
                findings.addWarning(
                        Check.CLUSTER,
                        address + " is listed, but is not a node",
                        "Join it with 'ringstream nodes add'. An agent that lists it does so too.");
            }
        } else if (duplicate != null) {
            findings.addError(
                    Check.CLUSTER,
                    address + " now leads to the same server as " + duplicate.address(),
                    "Correct the name, or remove one of the two nodes.");
        } else if (!state.isInitial() && !server.hasIncarnationOf(node)) {
            findings.addWarning(
                    Check.CLUSTER,
                    address + " has restarted, was flushed or has been a replica, and has not rejoined yet",
                    START_AGENT_FIX + " if none runs: any agent makes it rejoin.");
        } else if (!state.isInitial() && !node.up()) {
            findings.addWarning(
                    Check.CLUSTER,
                    address + " answers here, but is down in the view",
                    START_AGENT_FIX + " if none runs, and check that the agents reach it. A node that has failed"
                            + " repeatedly waits up to a minute.");
        }
    }

    private void checkMajority(ClusterState state, List<NodeInfo> servers) {
        int nodeCount = state.nodes().size();
        long voterCount = servers.stream()
                .filter(server -> {
                    NodeState node = state.findNodeByAddress(server.address());
                    return node != null && server.hasIncarnationOf(node);
                })
                .count();
        String voteSummary = voterCount + " of " + formatCount(nodeCount, "node") + " can vote, and a failover needs "
                + state.getQuorumSize();
        if (voterCount < state.getQuorumSize()) {
            findings.addError(
                    Check.MAJORITY,
                    "there is no majority: " + voteSummary,
                    "Restore the nodes. Once all answer, any agent recovers the cluster. Remove those that are permanently"
                            + " lost with 'ringstream nodes remove --force'.");
        } else if (voterCount == state.getQuorumSize() && voterCount < nodeCount) {
            findings.addWarning(
                    Check.MAJORITY, "one more failure stops failover: " + voteSummary, "Restore the other nodes.");
        } else if (voterCount < nodeCount) {
            findings.addIfAbsent(Check.MAJORITY, Level.OK, voteSummary);
        } else {
            checkNodeCount(nodeCount);
        }
    }

    private void checkNodeCount(int nodeCount) {
        String fix = "Use three nodes or more, to tolerate a failure.";
        if (nodeCount == 1) {
            findings.addWarning(Check.MAJORITY, "one node stores only one replica of each record", fix);
        } else if (nodeCount == 2) {
            findings.addWarning(Check.MAJORITY, "two nodes pause while one of them is down", fix);
        } else {
            findings.addIfAbsent(
                    Check.MAJORITY,
                    Level.OK,
                    nodeCount + " nodes keep a majority with " + (nodeCount - 1) / 2 + " down");
        }
    }
}
