package io.ringstream.internal.restore;

import static java.util.stream.Collectors.joining;

import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.Partition;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.ViewTransitions;
import io.ringstream.internal.rpc.NodeInfo;
import io.ringstream.internal.rpc.RestoreRpc.Target;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The servers of one restore. Each is empty, or has a backup of another node of the same cluster.
 *
 * @param targets the servers
 * @param states the distinct cluster states in their backups, newest first
 */
record BackupSet(List<Target> targets, List<ClusterState> states) {
    /**
     * Checks that {@code targets} can be restored together.
     *
     * @throws RingstreamException with the reason if they cannot
     */
    static BackupSet create(String clusterName, List<Target> targets) {
        targets.forEach(BackupSet::requireNotCurrentNode);
        if (targets.size() > ViewTransitions.MAX_NODES) {
            throw createConflict("a cluster holds at most " + ViewTransitions.MAX_NODES + " nodes");
        }
        List<NodeInfo> servers = targets.stream().map(Target::info).toList();
        requireOneCluster(servers);
        List<ClusterState> states = servers.stream()
                .map(NodeInfo::state)
                .filter(Objects::nonNull)
                .sorted(Comparator.comparingLong(ClusterState::version).reversed())
                .distinct()
                .toList();
        if (states.isEmpty()) {
            throw new RingstreamException(
                    Reason.NOT_FOUND,
                    "there is no backup of cluster '" + clusterName + "' on "
                            + servers.stream().map(NodeInfo::address).collect(joining(", "))
                            + "; check the cluster name, and note that a server with 'appendonly yes' does not load an RDB file");
        }
        var backups = new BackupSet(targets, states);
        backups.requireDistinctServers();
        backups.requireDistinctNodes();
        servers.forEach(server -> server.requireSuitableFor(states.getFirst().id()));
        return backups;
    }

    /** Throws a {@code CONFLICT} if {@code target} has not restarted since a cluster initialized it, and so has loaded no backup. */
    static void requireNotCurrentNode(Target target) {
        if (target.info().isMarkerCurrent()) {
            throw createConflict(target.getAddress() + " is a current node of cluster "
                    + target.info().clusterId()
                    + (target.sourceClusterId().isEmpty()
                            ? ""
                            : ", which was already restored from cluster " + target.sourceClusterId())
                    + "; list only servers that were started from backups, and empty ones");
        }
    }

    ClusterState getNewestState() {
        return states.getFirst();
    }

    /** Returns the servers that are not empty. */
    List<NodeInfo> listBackupServers() {
        return targets.stream()
                .map(Target::info)
                .filter(NodeInfo::isInitialized)
                .toList();
    }

    /** Returns the partition {@code id} as each state has it, newest first. */
    List<Partition> listPartitionVersions(PartitionId id) {
        return states.stream()
                .filter(state -> state.hasPartition(id))
                .map(state -> state.getPartition(id))
                .toList();
    }

    /**
     * Returns the node whose backup {@code server} has, as the newest state with that node lists it. Returns null if the server is
     * empty, or if the backup was taken after a decommission or before an admission.
     */
    @Nullable
    NodeState findOriginalNode(NodeInfo server) {
        return states.stream()
                .flatMap(state -> state.nodes().stream())
                .filter(node -> server.isInitialized() && node.incarnation().equals(server.incarnation()))
                .findFirst()
                .map(node -> Objects.requireNonNullElse(getNewestState().findNode(node.id()), node))
                .orElse(null);
    }

    /** Returns the addresses of the newest state's nodes whose backup no server has. */
    List<String> listMissingNodes() {
        List<NodeState> originalNodes = listBackupServers().stream()
                .map(this::findOriginalNode)
                .filter(Objects::nonNull)
                .toList();
        return getNewestState().nodes().stream()
                .filter(node -> !originalNodes.contains(node))
                .map(NodeState::address)
                .toList();
    }

    private static void requireOneCluster(List<NodeInfo> servers) {
        List<NodeInfo> backups =
                servers.stream().filter(NodeInfo::isInitialized).toList();
        if (backups.stream().map(NodeInfo::clusterId).distinct().count() > 1) {
            throw createConflict("the servers have backups of different clusters: "
                    + backups.stream()
                            .map(server -> server.address() + " of " + server.clusterId())
                            .collect(joining(", "))
                    + "; list those of one cluster");
        }
    }

    /** Several slots of a Redis Cluster may be on one server. */
    private void requireDistinctServers() {
        Map<String, String> addressesByRunId = new HashMap<>();
        for (Target target : targets) {
            String otherAddress = addressesByRunId.putIfAbsent(target.info().runId(), target.getAddress());
            if (otherAddress != null && !NodeState.isShardAddress(otherAddress)) {
                throw createConflict(
                        otherAddress + " and " + target.getAddress() + " are the same server; list it once");
            }
        }
    }

    private void requireDistinctNodes() {
        Map<String, String> addressesByNode = new HashMap<>();
        for (Target target : targets) {
            NodeInfo server = target.info();
            if (!server.isInitialized() || server.incarnation().equals(NodeInfo.REMOVED_INCARNATION)) {
                continue;
            }
            NodeState node = findOriginalNode(server);
            String otherAddress = addressesByNode.putIfAbsent(
                    node == null ? server.incarnation() : Integer.toString(node.id()), server.address());
            if (otherAddress != null) {
                throw createConflict(otherAddress + " and " + server.address() + " have backups of the same node"
                        + (node == null ? "" : ", " + node.address()) + "; list one backup of each node");
            }
        }
    }

    private static RingstreamException createConflict(String message) {
        return new RingstreamException(Reason.CONFLICT, message);
    }
}
