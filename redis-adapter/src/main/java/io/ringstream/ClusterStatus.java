package io.ringstream;

import java.util.List;

/**
 * The status of the cluster, as its nodes reported it.
 *
 * @param clusterId the random id that the cluster received when it was created
 * @param epoch the version of the view (the set of nodes), which increases when a node joins, fails or leaves
 * @param ringChecksum a checksum of the partition placement, which is equal on all clients with the same view
 * @param underReplicated the number of partitions that are not fully replicated, plus one if the cluster state is not
 * @param nodes every node in the view
 * @param agents the running agents other than this client, as they registered themselves on the nodes
 * @param problems one message for each problem, with the action that resolves it
 * @see Ringstream#status()
 */
public record ClusterStatus(
        String clusterId,
        long epoch,
        String ringChecksum,
        int underReplicated,
        List<Node> nodes,
        List<Agent> agents,
        List<String> problems) {

    /** The state of a node. */
    public enum NodeState {
        /** The node responds and accepts writes. */
        UP,
        /** The view marks the node as down, or it did not respond to this status request. */
        DOWN,
        /** The node's data is being moved to other nodes, after which it is removed. */
        DRAINING
    }

    /**
     * The status of one node.
     *
     * @param address the node's name in the cluster, without credentials
     * @param primary the server that stores the node's keys at present, or an empty string if it is unknown. It differs
     *     from {@code address} for a shard or a Sentinel group, and two nodes can have the same one after a slot move.
     * @param state whether the node is up, down or draining
     * @param weight the node's share of the partitions relative to other nodes
     * @param zone the node's failure zone, or an empty string
     * @param heads the number of partitions for which the node is the head (first) replica
     * @param copies the number of partitions whose active segment has a replica on the node
     * @param usedBytes the memory that the server uses, or 0 if it did not respond
     * @param maxBytes the server's memory limit, or 0 if it has none or did not respond
     */
    public record Node(
            String address,
            String primary,
            NodeState state,
            int weight,
            String zone,
            int heads,
            int copies,
            long usedBytes,
            long maxBytes) {}

    /**
     * The status that one agent has registered.
     *
     * @param id the agent's {@link Ringstream#agentId()}
     * @param address the agent's gossip address
     * @param epoch the version of the view that the agent uses
     * @param ringChecksum the checksum of the agent's partition placement
     * @param members the number of agents in its gossip membership, including itself
     */
    public record Agent(String id, String address, long epoch, String ringChecksum, int members) {}
}
