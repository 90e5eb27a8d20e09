package io.ringstream;

import java.util.List;

/**
 * The health of one client, computed from its local state without a request to any node.
 *
 * @param state the overall result
 * @param epoch the version of the view (the set of nodes) that this client uses
 * @param ringChecksum a checksum of the partition placement, which is equal on all clients with the same view
 * @param agents the number of agents in this client's gossip membership, including itself
 * @param nodes the number of nodes in the view
 * @param nodesUp the number of nodes that this client can use
 * @param bufferedBytes the size of the published records that have no outcome yet
 * @param subscriptions the health of each of this client's subscriptions
 * @param problems one message for each problem; empty if {@code state} is {@link State#UP}
 * @see Ringstream#health()
 */
public record ClientHealth(
        State state,
        long epoch,
        String ringChecksum,
        int agents,
        int nodes,
        int nodesUp,
        long bufferedBytes,
        List<Subscriber> subscriptions,
        List<String> problems) {

    /** The overall result of a health check. */
    public enum State {
        /** There is no problem. */
        UP,
        /**
         * A node is down or out of memory, a record or partition is stalled, or the client had an internal failure.
         * Other work continues.
         */
        DEGRADED,
        /** No node is usable, or the client's event loop is blocked or has terminated. */
        DOWN
    }

    /**
     * The health of one subscription.
     *
     * @param stream the stream's name
     * @param group the consumer group's name
     * @param paused whether {@link Subscription#pause()} is in effect
     * @param partitions the indexes of the partitions whose lease the subscription owns
     * @param stalls the records in those partitions that fail repeatedly
     * @param problems one message for each reason why the subscription makes no progress
     */
    public record Subscriber(
            String stream,
            String group,
            boolean paused,
            List<Integer> partitions,
            List<Stall> stalls,
            List<String> problems) {}
}
