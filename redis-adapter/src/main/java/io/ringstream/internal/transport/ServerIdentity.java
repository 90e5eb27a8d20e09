package io.ringstream.internal.transport;

/**
 * What INFO shows about the events in which a member of a Redis Cluster can lose data: a restart, and a period as a Redis replica.
 *
 * @param runId its {@code run_id}
 * @param previousReplicationId its {@code master_replid2} without leading zeros, which a promotion sets; may be empty
 * @param hasLoadedKeys whether it loaded keys from a snapshot when it started
 */
public record ServerIdentity(String runId, String previousReplicationId, boolean hasLoadedKeys) {
    /**
     * Compares the server with an incarnation, as check_incarnation.lua does.
     *
     * @param incarnation the incarnation of any node
     * @return true if it began on this server, which has neither restarted nor been a Redis replica since
     */
    public boolean isUnchangedSince(String incarnation) {
        return incarnation.endsWith(":" + runId)
                && (previousReplicationId.isEmpty() || incarnation.contains("+" + previousReplicationId + "+"));
    }

    /** {@return whether the server started empty and has never been a Redis replica, as the primary of a new shard} */
    public boolean isNew() {
        return !hasLoadedKeys && previousReplicationId.isEmpty();
    }
}
