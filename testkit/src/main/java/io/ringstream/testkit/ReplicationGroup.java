package io.ringstream.testkit;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/**
 * A primary and its replicas: one shard of a {@link RedisCluster}, or one master name of a {@link SentinelGroup}. The
 * set of servers is fixed, and their roles change at each failover. A method that waits throws
 * {@link IllegalStateException} after 60 s.
 */
public final class ReplicationGroup {
    private final String name;
    private final List<RedisServer> servers;
    private final Function<ReplicationGroup, RedisServer> primaryLookup;
    private final Map<RedisServer, String> savedPasswords = new ConcurrentHashMap<>();

    ReplicationGroup(String name, List<RedisServer> servers, Function<ReplicationGroup, RedisServer> primaryLookup) {
        this.name = name;
        this.servers = List.copyOf(servers);
        this.primaryLookup = primaryLookup;
    }

    /**
     * Returns the group's name.
     *
     * @return the Sentinel master name, or {@code shard0}, {@code shard1} and so on
     */
    public String getName() {
        return name;
    }

    /**
     * Returns all servers, including those that are not running.
     *
     * @return the servers in start order, so the initial primary is first
     */
    public List<RedisServer> getServers() {
        return servers;
    }

    /**
     * Queries the deployment for the current primary.
     *
     * @return the primary; a killed or paused primary keeps that role until a replica is promoted
     */
    public RedisServer getPrimary() {
        return primaryLookup.apply(this);
    }

    /**
     * Returns every server except the current primary.
     *
     * @return the servers in start order, including those that are not running
     */
    public List<RedisServer> getReplicas() {
        RedisServer primary = getPrimary();
        return servers.stream().filter(server -> !server.equals(primary)).toList();
    }

    /**
     * Makes the replicas lag: they receive no more writes until {@link #resumeReplication}, but stay reachable. They
     * can be promoted for about ten times the deployment's failure timeout.
     */
    public void pauseReplication() {
        for (RedisServer replica : getResponsiveReplicas()) {
            // A process paused with SIGSTOP would still receive the writes later, from its socket buffer.
            savedPasswords.computeIfAbsent(
                    replica,
                    _ -> replica.callForList("CONFIG", "GET", "masterauth").getLast());
            replica.call("CONFIG", "SET", "masterauth", "replication-is-paused");
            replica.call("CLIENT", "KILL", "TYPE", "master");
        }
    }

    /** Reverts {@link #pauseReplication}, also on a replica that has been promoted since. */
    public void resumeReplication() {
        savedPasswords.forEach((server, password) -> {
            if (server.isAlive()) {
                server.call("CONFIG", "SET", "masterauth", password);
            }
        });
        savedPasswords.clear();
    }

    /** Waits until every running replica is connected to the primary and has the writes that preceded this call. */
    public void awaitReplication() {
        RedisServer primary = getPrimary();
        long primaryOffset = Long.parseLong(readReplicationField(primary, "master_repl_offset"));
        for (RedisServer replica : getResponsiveReplicas()) {
            Polling.waitUntil(
                    replica + " has replicated " + primary + " up to offset " + primaryOffset,
                    () -> readReplicationField(replica, "master_link_status").equals("up")
                            && readReplicationField(replica, "master_replid")
                                    .equals(readReplicationField(primary, "master_replid"))
                            && Long.parseLong(readReplicationField(replica, "slave_repl_offset")) >= primaryOffset);
        }
    }

    /**
     * Waits until the deployment has replaced a killed or paused primary.
     *
     * @return the new primary, or the current one if it is running
     */
    public RedisServer awaitPromotion() {
        Polling.waitUntil(name + " has a running primary", () -> {
            RedisServer primary = getPrimary();
            return primary.isResponsive() && hasPrimaryRole(primary);
        });
        return getPrimary();
    }

    @Override
    public String toString() {
        return name;
    }

    List<RedisServer> getResponsiveReplicas() {
        return getReplicas().stream().filter(RedisServer::isResponsive).toList();
    }

    RedisServer selectPromotionCandidate() {
        return getResponsiveReplicas().stream()
                .findFirst()
                .orElseThrow(() -> new IllegalStateException(name + " has no running replica to promote"));
    }

    static boolean hasPrimaryRole(RedisServer server) {
        return server.callForList("ROLE").getFirst().equals("master");
    }

    /** Returns one field of {@code INFO replication}, or the empty string if it is absent. */
    private static String readReplicationField(RedisServer server, String field) {
        return server.call("INFO", "replication")
                .lines()
                .filter(line -> line.startsWith(field + ":"))
                .map(line -> line.substring(field.length() + 1))
                .findFirst()
                .orElse("");
    }
}
