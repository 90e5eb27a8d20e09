package io.ringstream.internal.rpc;

import io.ringstream.internal.metadata.PartitionId;

/**
 * Builds the names of all Redis keys of one cluster. In a partition's keys, numeric ids follow the stream's name, so that no
 * stream name can produce the key of another stream. The names are part of the storage format, so some keep a term that the code
 * does not use: "umbrellas" for sessions, and "bell" and "listened" for notifications.
 *
 * @param clusterName the cluster's name, which is part of every key
 */
public record RedisKeys(String clusterName) {
    /**
     * {@return the field of the partition's meta hash that holds the replica's state; see replica_state.lua}
     *
     * @param replicaId the replica
     */
    public static String getReplicaStateField(long replicaId) {
        return "k" + replicaId;
    }

    /**
     * {@return the field of a partition's meta hash that holds the sequence and position of the producer's last batch}
     *
     * @param producerId the producer
     */
    public static String getProducerStateField(long producerId) {
        return "w" + Long.toHexString(producerId);
    }

    /** {@return the string that holds the server's cluster id and incarnation} */
    public String getMarkerKey() {
        return addClusterPrefix("node");
    }

    /** {@return the hash that holds the cluster state and the server's Paxos acceptor state} */
    public String getStateKey() {
        return addClusterPrefix("state");
    }

    /** {@return the hash in which running agents register} */
    public String getAgentsKey() {
        return addClusterPrefix("agents");
    }

    /** {@return the hash in which each agent lists its subscriptions whose stream does not exist} */
    public String getMissingStreamsKey() {
        return addClusterPrefix("agents:missing-streams");
    }

    /** {@return the hash of the lease sessions} */
    public String getSessionsKey() {
        return addClusterPrefix("umbrellas");
    }

    /** {@return the Redis stream on which appends publish the keys that they have added to} */
    public String getNotificationStreamKey() {
        return addClusterPrefix("bell");
    }

    /** {@return the string that holds the time at which a reader last enabled append notifications} */
    public String getNotificationsEnabledKey() {
        return addClusterPrefix("listened");
    }

    /** {@return a key that is never created} A Redis Cluster rejects a call that declares it while the slot is migrating. */
    public String getAbsentKey() {
        return addClusterPrefix("absent");
    }

    /** {@return the hash of write_canary.lua} */
    public String getCanaryKey() {
        return addClusterPrefix("canary");
    }

    /**
     * {@return the hash that holds the partition's fence, its replica states and its producer states}
     *
     * @param partition the partition
     */
    public String getMetaKey(PartitionId partition) {
        return getPartitionPrefix(partition) + "meta";
    }

    /**
     * {@return the hash that holds each group's lease and committed position}
     *
     * @param partition the partition
     */
    public String getGroupsKey(PartitionId partition) {
        return getPartitionPrefix(partition) + "groups";
    }

    /**
     * {@return the Redis stream that holds the replica's entries}
     *
     * @param partition the partition
     * @param replicaId one of its replicas
     */
    public String getReplicaKey(PartitionId partition, long replicaId) {
        return getPartitionPrefix(partition) + replicaId;
    }

    /**
     * {@return the key that the replica has during a staged append; see append_staged.lua}
     *
     * @param partition the partition
     * @param replicaId one of its replicas
     */
    public String getStagingKey(PartitionId partition, long replicaId) {
        return getReplicaKey(partition, replicaId) + ":staging";
    }

    /**
     * {@return the Redis stream that maps some of the replica's entry ids to its cumulative bytes at those entries}
     *
     * @param partition the partition
     * @param replicaId one of its replicas
     */
    public String getSizeIndexKey(PartitionId partition, long replicaId) {
        return getReplicaKey(partition, replicaId) + ":sizes";
    }

    private String getPartitionPrefix(PartitionId partition) {
        return addClusterPrefix("s:" + partition.stream() + ":" + partition.streamId() + ":" + partition.index() + ":");
    }

    private String addClusterPrefix(String name) {
        return "ringstream:" + clusterName + ":" + name;
    }
}
