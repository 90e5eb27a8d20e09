package io.ringstream.internal.rpc;

import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.transport.NodeException;
import io.ringstream.internal.transport.NodeException.Kind;
import org.jspecify.annotations.Nullable;

/**
 * A server's description of itself, whichever cluster it belongs to: the reply of describe_node.lua.
 *
 * @param address the address at which the server was reached
 * @param clockMillis the server's wall-clock time
 * @param runId the {@code run_id} of the server's process
 * @param clusterId the cluster id in its marker; empty if no cluster of this name has initialized it
 * @param incarnation the incarnation in its marker, which is stale unless {@code isMarkerCurrent}
 * @param evictionPolicy its {@code maxmemory-policy}
 * @param usedBytes its {@code used_memory}
 * @param maxBytes its {@code maxmemory}; 0 if unlimited
 * @param stateVersion the version of its replica of the cluster state; 0 if it has none
 * @param state that replica; null if it has none, or if the state was not requested
 * @param supportsStaging whether this client may run the transaction of append_staged.lua on it
 * @param isMarkerCurrent whether it has neither restarted nor been a Redis replica since its marker was written
 * @param hasDroppedTransactions whether it skipped the transactions in its append-only file when it started
 */
public record NodeInfo(
        String address,
        long clockMillis,
        String runId,
        String clusterId,
        String incarnation,
        String evictionPolicy,
        long usedBytes,
        long maxBytes,
        long stateVersion,
        @Nullable ClusterState state,
        boolean supportsStaging,
        boolean isMarkerCurrent,
        boolean hasDroppedTransactions) {

    /** The incarnation in the marker of a decommissioned node. */
    public static final String REMOVED_INCARNATION = "removed";

    /**
     * Tests an eviction policy. An unknown policy counts as unsafe.
     *
     * @param evictionPolicy a value of {@code maxmemory-policy}
     * @return false only for the policies that never evict a key without a TTL
     */
    public static boolean mayEvictStreams(String evictionPolicy) {
        return !evictionPolicy.equals("noeviction") && !evictionPolicy.startsWith("volatile-");
    }

    /** {@return whether the server has the marker of a cluster with this name} */
    public boolean isInitialized() {
        return !clusterId.isEmpty();
    }

    /**
     * Tests whether the server is still the incarnation that the view lists.
     *
     * @param node a node of the view
     * @return true if the marker is current and has the node's incarnation
     */
    public boolean hasIncarnationOf(NodeState node) {
        return isMarkerCurrent && incarnation.equals(node.incarnation());
    }

    /**
     * Checks that the server has loaded its whole append-only file. Otherwise any write could make Redis rewrite that file,
     * and so discard the records that it skipped.
     *
     * @throws NodeException if {@code hasDroppedTransactions}
     */
    public void requireCompleteLoad() {
        if (hasDroppedTransactions) {
            throw NodeException.notExecuted(
                    address,
                    Kind.UNSUITABLE,
                    "dropped the transactions in its append-only file when it started, as Redis does when the default user lacks"
                            + " permissions; the file still has the records, so configure 'user default off ~* &* +@all' and restart it,"
                            + " or empty the server to discard them");
        }
    }

    /**
     * Checks that the server can store a cluster's data.
     *
     * @param expectedClusterId the cluster's id
     * @return this description
     * @throws RingstreamException if the server belongs to another cluster, has dropped transactions, or may evict streams
     */
    public NodeInfo requireSuitableFor(String expectedClusterId) {
        if (isInitialized() && !clusterId.equals(expectedClusterId)) {
            throw createForeignClusterError(address, clusterId);
        }
        requireCompleteLoad();
        if (mayEvictStreams(evictionPolicy)) {
            throw NodeException.notExecuted(
                    address,
                    Kind.UNSUITABLE,
                    "may evict whole streams (maxmemory-policy " + evictionPolicy
                            + "); set maxmemory-policy to noeviction");
        }
        return this;
    }

    static RingstreamException createForeignClusterError(String address, String foreignClusterId) {
        return new RingstreamException(
                Reason.CONFLICT,
                address + " belongs to another cluster with the same name (id " + foreignClusterId
                        + "); use another cluster name, or empty that server if its data is not needed");
    }
}
