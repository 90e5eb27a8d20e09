package io.ringstream;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.internal.client.Client;
import io.ringstream.internal.client.NodeOperations;
import java.util.List;
import java.util.function.Consumer;

/**
 * Adds and removes the nodes of a running cluster. A server's address has the format of
 * {@link Ringstream.Builder#redis}. Every method that takes one throws {@link IllegalArgumentException} if it is
 * malformed, or if its credentials or its use of TLS conflict with this client's.
 *
 * <p>This class is thread-safe.
 *
 * @see Ringstream#nodes()
 */
public final class ClusterNodes {
    /** The storage format of new clusters, and of a cluster after {@link #upgradeFormat}. */
    public static final int NEWEST_FORMAT_VERSION = NodeOperations.NEWEST_FORMAT_VERSION;

    private static final int MAX_ZONE_CHARS = 64;

    private final NodeOperations operations;

    ClusterNodes(Client client) {
        this.operations = new NodeOperations(client);
    }

    /**
     * Normalizes a server's address, without a request to any node.
     *
     * @param uri the server's address
     * @return the address as {@link ClusterStatus.Node#address()} reports it, without credentials
     * @throws IllegalArgumentException if {@code uri} is malformed or conflicts with this client's settings
     */
    public String address(String uri) {
        return operations.normalizeAddress(uri);
    }

    /**
     * Lists the nodes in this client's view, without a request to any node.
     *
     * @return the addresses as {@link ClusterStatus.Node#address()} reports them
     */
    public List<String> listAddresses() {
        return operations.listAddresses();
    }

    /**
     * Adds a server with weight 1 and no zone, like {@link #add(String, int, String)}.
     *
     * @param uri the server's address
     * @throws RingstreamException with {@code UNSUITABLE} if the server cannot be a node, or with {@code CONFLICT} if it
     *     belongs to another cluster
     * @throws IllegalStateException if this client is an observer
     */
    public void add(String uri) {
        add(uri, 1, "");
    }

    /**
     * Adds a server, and returns once it accepts writes. Existing data is rebalanced in the background. If the server is
     * already a node, this sets its weight and zone, and cancels a drain.
     *
     * @param uri the server's address
     * @param weight the node's share of the partitions relative to other nodes, from 1 to 1,000
     * @param zone the node's failure zone, of at most 64 characters, or an empty string for none; the replicas of a
     *     partition are placed in different zones where possible
     * @throws RingstreamException with {@code UNSUITABLE} if the server cannot be a node, or with {@code CONFLICT} if it
     *     belongs to another cluster
     * @throws IllegalArgumentException if {@code weight} or {@code zone} is invalid
     * @throws IllegalStateException if this client is an observer
     */
    public void add(String uri, int weight, String zone) {
        if (zone.length() > MAX_ZONE_CHARS || !UTF_8.newEncoder().canEncode(zone)) {
            throw new IllegalArgumentException("a zone's name is text of at most " + MAX_ZONE_CHARS + " characters");
        }
        operations.addNode(uri, weight, zone);
    }

    /**
     * Drains and removes a node, like {@link #remove(String, Consumer)} without progress reports.
     *
     * @param uri the node's address
     * @throws RingstreamException with {@code NOT_FOUND} if the server is not a node, with {@code CONFLICT} if the node
     *     cannot be removed or is added again meanwhile, or with {@code UNREACHABLE} if the drain stalls
     * @throws IllegalStateException if this client is an observer
     */
    public void remove(String uri) {
        remove(uri, _ -> {});
    }

    /**
     * Moves a node's data to the other nodes and removes it. When this returns, the server can be shut down. If the call
     * fails or is interrupted after the drain has started, any running agent completes the drain.
     *
     * @param uri the node's address
     * @param progressListener called on the calling thread whenever the remaining amount changes
     * @throws RingstreamException with {@code NOT_FOUND} if the server is not a node, with {@code CONFLICT} if the node
     *     cannot be removed or is added again meanwhile, or with {@code UNREACHABLE} if the drain makes no progress for
     *     two minutes plus one second per 10 MB that remain
     * @throws IllegalStateException if this client is an observer
     */
    public void remove(String uri, Consumer<DrainProgress> progressListener) {
        operations.removeNode(uri, progressListener);
    }

    /**
     * Lists the data that {@link #giveUp} would lose, without changing anything.
     *
     * @param uris the addresses of the nodes to remove
     * @return one message for each range of records without a verified replica on another node, and one more if the
     *     nodes are a majority
     * @throws RingstreamException with {@code NOT_FOUND} if a server is not a node
     */
    public List<String> costOfGivingUp(List<String> uris) {
        return operations.listForceRemovalLosses(uris);
    }

    /**
     * Force-removes nodes that have failed permanently. Records that are stored only on them are lost; see
     * {@link #costOfGivingUp}. This works without a majority, provided that all other nodes respond.
     *
     * @param uris the addresses of the nodes to remove
     * @throws RingstreamException with {@code NOT_FOUND} if a server is not a node, or with {@code CONFLICT} if one
     *     still responds
     * @throws IllegalStateException if this client is an observer
     */
    public void giveUp(List<String> uris) {
        operations.forceRemoveNodes(uris);
    }

    /**
     * Reads the cluster's storage format from the nodes.
     *
     * @return 1 for a cluster that release 0.1.0 created and that has not been upgraded, and otherwise
     *     {@link #NEWEST_FORMAT_VERSION}
     */
    public int fetchFormatVersion() {
        return operations.fetchFormatVersion();
    }

    /**
     * Lists the conditions that currently prevent {@link #upgradeFormat}.
     *
     * @return one message for each unavailable node and for each running agent of an older release
     */
    public List<String> listUpgradeBlockers() {
        return operations.listUpgradeBlockers();
    }

    /**
     * Upgrades the running cluster to the newest storage format. This cannot be undone, and older releases cannot use
     * the cluster afterwards. It has no effect if the cluster already has that format.
     *
     * @throws RingstreamException with {@code CONFLICT} if {@link #listUpgradeBlockers} is not empty
     * @throws IllegalStateException if this client is an observer
     */
    public void upgradeFormat() {
        operations.upgradeFormat();
    }
}
