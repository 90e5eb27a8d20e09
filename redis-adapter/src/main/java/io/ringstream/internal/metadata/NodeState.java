package io.ringstream.internal.metadata;

/**
 * One node of the view.
 *
 * @param id the id by which replicas refer to it
 * @param address its host and port
 * @param incarnation identifies a period in which the server neither restarted nor lost its data, and ends in the
 *     server's run id; empty in the initial state
 * @param up false once it is evicted: it then gets no chains, but remains a Paxos acceptor
 * @param draining its replicas are being moved to other nodes, after which it is decommissioned
 * @param weight its relative share of the partitions
 * @param zone its failure domain, or empty
 */
public record NodeState(
        int id, String address, String incarnation, boolean up, boolean draining, int weight, String zone) {

    /** Returns this node as up, with {@code incarnation}. */
    public NodeState asAdmitted(String incarnation) {
        return new NodeState(id, address, incarnation, true, draining, weight, zone);
    }

    /** Returns this node as down. */
    public NodeState asEvicted() {
        return new NodeState(id, address, incarnation, false, draining, weight, zone);
    }

    /** Returns this node with another value of {@code draining}. */
    public NodeState withDraining(boolean draining) {
        return new NodeState(id, address, incarnation, up, draining, weight, zone);
    }

    /** Returns whether the server had the cluster's keys when this incarnation began, as after a restart with persistence. */
    public boolean hasKeptData() {
        return incarnation.contains("+kept+");
    }

    /** Returns the Redis {@code run_id} of this incarnation. */
    public String getRunId() {
        return incarnation.substring(incarnation.indexOf(':') + 1);
    }

    /**
     * Tests the kind of an address without parsing it.
     *
     * @param address the string form of a node's address
     * @return true for {@code host:port#slot}, which names a hash slot of a Redis Cluster
     */
    public static boolean isShardAddress(String address) {
        return address.contains("#") && !address.contains("://");
    }

    /** Returns whether the node is a hash slot of a Redis Cluster, and so can move to a server that has another node. */
    public boolean isShard() {
        return isShardAddress(address);
    }
}
