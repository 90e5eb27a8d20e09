package io.ringstream.internal.rpc;

import static java.util.Objects.requireNonNull;

import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.transport.NodeAddress;
import io.ringstream.internal.transport.RedisTransport;
import io.ringstream.internal.transport.ShardAddress;
import io.ringstream.internal.transport.SlotMap;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * Distinguishes a node from a server that was started from the node's backup. Both have the node's marker and the cluster
 * state, which lists the original servers, so a client that trusted the restored server would modify the original cluster.
 * Each {@code server} parameter must have been described with its state.
 */
public final class RestoredBackupDetector {
    /** What an operator can do with a restored backup. */
    public static final String ADVICE =
            "run 'ringstream restore' to make it part of an independent cluster, start it under"
                    + " the original address, or empty it to use it as a new server";

    private static final int MAX_REMOVED_ADDRESSES_CHECKED = 8;
    private static final int MAX_MEMBERS_CHECKED = 8;

    private RestoredBackupDetector() {}

    /** Returns whether {@code server} has a cluster's data from an earlier run, at an address which that data does not list. */
    public static boolean mayBeRestoredBackup(NodeInfo server) {
        ClusterState state = server.state();
        return state != null
                && !server.isMarkerCurrent()
                && state.findNodeByAddress(server.address()) == null
                && !state.removedAddresses().contains(server.address());
    }

    /**
     * Returns whether {@code server} may be a restored backup, and is not just a restarted node under an alias.
     *
     * @param otherServers must include the reachable servers at the addresses that the state of {@code server} lists
     */
    public static boolean isRestoredBackup(NodeInfo server, Collection<NodeInfo> otherServers) {
        return mayBeRestoredBackup(server)
                && otherServers.stream()
                        .noneMatch(other -> other.runId().equals(server.runId())
                                && listOriginalAddresses(server).contains(other.address()));
    }

    /**
     * Checks that {@code server} is not a restored backup.
     *
     * @param bootstrapClient describes the servers at the original addresses
     * @param mayHaveMoved a node list names {@code server}, so it is accepted unless the original is still running
     * @return a future that fails with {@code CONFLICT} for a restored backup
     */
    public static CompletableFuture<Void> requireOriginal(
            BootstrapClient bootstrapClient, NodeInfo server, boolean mayHaveMoved) {
        if (!mayBeRestoredBackup(server)) {
            return Futures.completedVoid();
        }
        return Futures.collectSuccesses(
                        listOriginalAddresses(server), address -> bootstrapClient.describeNode(address, false))
                .thenAccept(originals -> {
                    boolean hasMoved = mayHaveMoved
                            && originals.values().stream()
                                    .noneMatch(other ->
                                            other.clusterId().equals(server.clusterId()) && other.isMarkerCurrent());
                    if (!hasMoved && isRestoredBackup(server, originals.values())) {
                        throw new RingstreamException(Reason.CONFLICT, describeRestoredBackup(server) + "; " + ADVICE);
                    }
                });
    }

    /**
     * Checks that a Redis Cluster was not started from the backups of one that is still running. A client resolves each node's slot
     * through its own slot map, so such a copy looks like the original after a restart of all shards. Only the members that the
     * nodes' addresses record can show the difference. If they do not answer, the servers may be the original at new addresses.
     *
     * @param bootstrapClient reads the slot maps and the markers
     * @param servers the described shards that have a cluster state; at least one
     * @return a future that fails with {@code CONFLICT} for a restored copy
     */
    public static CompletableFuture<Void> requireOriginalRedisCluster(
            BootstrapClient bootstrapClient, List<NodeInfo> servers) {
        if (servers.stream().anyMatch(NodeInfo::isMarkerCurrent)) {
            return Futures.completedVoid();
        }
        ClusterState state = requireNonNull(Collections.max(servers, Comparator.comparingLong(NodeInfo::stateVersion))
                .state());
        RedisTransport transport = bootstrapClient.transport();
        String markerKey = bootstrapClient.keys().getMarkerKey();
        return transport
                .fetchSlotMap(List.of())
                .thenCompose(slotMap -> Futures.collectSuccesses(
                        listNodesOfOtherMembers(state, slotMap),
                        address -> transport.readKeyInOtherCluster(address, slotMap, markerKey)))
                .thenAccept(markers -> markers.forEach((address, marker) -> {
                    if (NodeMarker.parseStoredValue(marker).clusterId().equals(state.id())) {
                        throw new RingstreamException(
                                Reason.CONFLICT,
                                "the Redis Cluster at "
                                        + NodeAddress.parse(servers.getFirst().address())
                                                .getContactAddress()
                                        + " is a restored copy of the one at " + address.member()
                                        + ", which runs cluster " + state.id() + ", and its agents would join that"
                                        + " cluster's gossip; run 'ringstream restore' to make it an independent cluster");
                    }
                }));
    }

    /** Returns the error text for {@code server}, which is a restored backup. */
    public static String describeRestoredBackup(NodeInfo server) {
        return server.address() + " is a restored copy of " + String.join(" or ", listOriginalAddresses(server))
                + ", a node of cluster " + server.clusterId() + ", and using it would change that cluster";
    }

    /** Returns some of the nodes' addresses whose recorded member is not in {@code slotMap}. */
    private static List<ShardAddress> listNodesOfOtherMembers(ClusterState state, SlotMap slotMap) {
        return state.listAddresses().stream()
                .map(address -> (ShardAddress) NodeAddress.parse(address))
                .filter(address -> !slotMap.listMembers().contains(address.member()))
                .limit(MAX_MEMBERS_CHECKED)
                .toList();
    }

    /** Returns the address of the node whose marker {@code server} has or, if its state has no such node, all candidates. */
    private static List<String> listOriginalAddresses(NodeInfo server) {
        ClusterState state = requireNonNull(server.state());
        for (NodeState node : state.nodes()) {
            if (node.incarnation().equals(server.incarnation())) {
                return List.of(node.address());
            }
        }
        if (!server.incarnation().equals(NodeInfo.REMOVED_INCARNATION)) {
            return state.listAddresses();
        }
        return Stream.concat(
                        state.listAddresses().stream(),
                        state.removedAddresses().reversed().stream().limit(MAX_REMOVED_ADDRESSES_CHECKED))
                .toList();
    }
}
