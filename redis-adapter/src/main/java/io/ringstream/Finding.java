package io.ringstream;

/**
 * One result of {@link Ringstream.Builder#diagnose()}.
 *
 * @param check the subject of the check
 * @param level the severity
 * @param message what was found, and on which server
 * @param fix the action that resolves the problem, or an empty string if none is needed
 */
public record Finding(Check check, Level level, String message, String fix) {
    /** The subject of a check. */
    public enum Check {
        /** Whether each server accepts connections and responds. */
        REACHABILITY,
        /** Whether the credentials are accepted and permit the required commands. */
        PERMISSIONS,
        /** Whether each server's version and mode are supported. */
        VERSION,
        /** Whether each server's eviction policy is safe for stream data. */
        EVICTION,
        /** Whether each server keeps its data across a restart. */
        PERSISTENCE,
        /** Each server's memory usage and limit. */
        MEMORY,
        /** Whether a Redis Cluster's shards and slots, or a group's Sentinels, allow failover. */
        TOPOLOGY,
        /** Whether the servers belong to one cluster, and that cluster's storage format. */
        CLUSTER,
        /** Whether a majority of the nodes is available. */
        MAJORITY,
        /** Whether all data is fully replicated. */
        COPIES,
        /** Whether the running agents can reach each other. */
        GOSSIP
    }

    /** The severity of a finding. */
    public enum Level {
        /** The check passed. */
        OK,
        /** The check could not run, or does not apply yet. */
        SKIPPED,
        /** The cluster works, but is at risk. */
        WARNING,
        /** An operation fails, or will fail. */
        ERROR
    }
}
