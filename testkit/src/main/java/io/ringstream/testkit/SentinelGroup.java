package io.ringstream.testkit;

import static java.util.stream.Collectors.joining;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Sentinels on loopback ports that monitor the master names {@code m0}, {@code m1} and so on, each with a primary and
 * one replica. Use it with try-with-resources or as a field with JUnit's {@code @AutoClose}. Does not require JUnit.
 *
 * <p>Each master name is a {@link ReplicationGroup} whose servers can be killed. A method that waits throws
 * {@link IllegalStateException} if a step takes more than 60 s.
 */
public final class SentinelGroup implements AutoCloseable {
    /** Shortens Sentinel's internal periods, whose defaults make discovery and reconfiguration take 10 s or more. */
    private static final String[] SET_PERIODS_COMMAND =
            "SENTINEL DEBUG INFO-PERIOD 1000 PUBLISH-PERIOD 250 ASK-PERIOD 250 TILT-PERIOD 1000".split(" ", -1);

    private final ServerFactory factory;
    private final List<ReplicationGroup> masters = new ArrayList<>();
    private final List<RedisServer> sentinels = new ArrayList<>();

    private SentinelGroup(ServerFactory factory) {
        this.factory = factory;
    }

    /**
     * Starts a group with the default settings of {@link Builder}.
     *
     * @param masterCount the number of master names
     * @return the running group
     * @throws IllegalArgumentException if {@code masterCount} is not positive
     * @throws IllegalStateException if a server fails to start
     */
    public static SentinelGroup start(int masterCount) {
        return builder().masters(masterCount).start();
    }

    /**
     * Creates a builder.
     *
     * @return a builder for one master name and three Sentinels, with a failure timeout of 2 s
     */
    public static Builder builder() {
        return new Builder();
    }

    /**
     * Returns the address of one master name.
     *
     * @param master a master name of this group
     * @return {@code redis-sentinel://host:port,host:port#name}, or {@code rediss-sentinel://} with TLS; it includes
     *     the password of the data servers, but never that of the Sentinels
     */
    public String getUri(ReplicationGroup master) {
        return (factory.getTlsFiles() == null ? "redis-sentinel://" : "rediss-sentinel://")
                + RedisServer.formatUserInfo(factory.getPassword())
                + sentinels.stream().map(this::getAddress).collect(joining(","))
                + "#" + master.getName();
    }

    /**
     * Returns the addresses of all master names.
     *
     * @return {@link #getUri} of each master name, in index order
     */
    public String[] getUris() {
        return masters.stream().map(this::getUri).toArray(String[]::new);
    }

    /**
     * Returns the address that a data server or Sentinel announces.
     *
     * @param server a server of this group
     * @return {@code 127.0.0.1:port}, with the TLS port if there is one
     */
    public String getAddress(RedisServer server) {
        return ReservedPort.HOST + ":" + factory.getAnnouncedPort(server);
    }

    /**
     * Returns all master names.
     *
     * @return the primary and replica of each master name, in index order
     */
    public List<ReplicationGroup> getMasters() {
        return List.copyOf(masters);
    }

    /**
     * Returns one master name.
     *
     * @param index 0 for {@code m0}, and so on
     * @return its primary and replica
     */
    public ReplicationGroup getMaster(int index) {
        return masters.get(index);
    }

    /**
     * Returns the Sentinel processes.
     *
     * @return the Sentinels in the order of {@link #getUri}, including those that are not running
     */
    public List<RedisServer> getSentinels() {
        return List.copyOf(sentinels);
    }

    /**
     * Promotes the replica with {@code SENTINEL FAILOVER}, and waits until all running Sentinels report it. A former
     * primary that is running accepts writes, which are lost, until Sentinel makes it a replica a few seconds later.
     *
     * @param master a master name whose replica is running
     * @return the new primary
     * @throws IllegalStateException if the replica is not running
     */
    public RedisServer failOver(ReplicationGroup master) {
        RedisServer replica = master.selectPromotionCandidate();
        Polling.waitUntil(
                replica + " is promoted",
                Duration.ofSeconds(10),
                () -> getResponsiveSentinels().getFirst().call("SENTINEL", "FAILOVER", master.getName()),
                () -> master.getPrimary().equals(replica));
        awaitAgreement(master);
        return replica;
    }

    /**
     * Restarts a server like {@link RedisServer#restart}, and restores what it does not persist: a data server that is
     * not the primary becomes a replica, and a Sentinel gets the testkit's short periods.
     *
     * @param server a data server or Sentinel of this group
     */
    public void restartServer(RedisServer server) {
        server.restart();
        if (sentinels.contains(server)) {
            server.call(SET_PERIODS_COMMAND);
        }
        for (ReplicationGroup master : masters) {
            if (master.getServers().contains(server) && !master.getPrimary().equals(server)) {
                attachReplica(server, master.getPrimary());
            }
        }
    }

    /**
     * Waits until every master name has a running primary that all running Sentinels report, and every running replica
     * is connected and can be promoted. Replication must not be paused.
     */
    public void awaitStable() {
        for (ReplicationGroup master : masters) {
            master.awaitPromotion();
            awaitAgreement(master);
            master.awaitReplication();
            for (RedisServer replica : master.getResponsiveReplicas()) {
                Polling.waitUntil(
                        "all Sentinels know the replica " + replica,
                        () -> getResponsiveSentinels().stream()
                                .allMatch(sentinel -> isPromotable(sentinel, master, replica)));
            }
        }
    }

    /** Closes all Sentinels and data servers. Idempotent. */
    @Override
    public void close() {
        factory.close();
    }

    private void startServers(Builder builder) {
        for (int i = 0; i < builder.masterCount; i++) {
            RedisServer primary = factory.startDataServer(RedisServer.builder());
            RedisServer replica = factory.startDataServer(RedisServer.builder());
            attachReplica(replica, primary);
            masters.add(new ReplicationGroup("m" + i, List.of(primary, replica), this::findPrimary));
        }
        for (int i = 0; i < builder.sentinelCount; i++) {
            RedisServer.Builder sentinel = RedisServer.builder().sentinel(formatConfiguration(builder));
            if (builder.sentinelPassword != null) {
                sentinel.password(builder.sentinelPassword);
            }
            sentinels.add(factory.startSentinel(sentinel));
            sentinels.getLast().call(SET_PERIODS_COMMAND);
            String password = factory.getPassword();
            if (password != null) {
                masters.forEach(
                        master -> sentinels.getLast().call("SENTINEL", "SET", master.getName(), "auth-pass", password));
            }
        }
        awaitStable();
    }

    private String formatConfiguration(Builder builder) {
        StringBuilder configuration = new StringBuilder();
        for (ReplicationGroup master : masters) {
            configuration.append("""
                    sentinel monitor %1$s %2$s %3$s %4$s
                    sentinel known-replica %1$s %2$s %5$s
                    sentinel down-after-milliseconds %1$s %6$s
                    sentinel failover-timeout %1$s 3000
                    """.formatted(
                            master.getName(),
                            ReservedPort.HOST,
                            factory.getAnnouncedPort(master.getServers().getFirst()),
                            builder.sentinelCount / 2 + 1,
                            factory.getAnnouncedPort(master.getServers().getLast()),
                            builder.failureTimeout.toMillis()));
        }
        return configuration.toString();
    }

    private void attachReplica(RedisServer replica, RedisServer primary) {
        replica.call("REPLICAOF", ReservedPort.HOST, Integer.toString(factory.getAnnouncedPort(primary)));
    }

    private void awaitAgreement(ReplicationGroup master) {
        Polling.waitUntil("all Sentinels agree on the primary of " + master, () -> {
            String expectedPort = Integer.toString(factory.getAnnouncedPort(master.getPrimary()));
            return getResponsiveSentinels().stream()
                    .map(sentinel -> describeMaster(sentinel, master))
                    .allMatch(fields -> expectedPort.equals(fields.get("port"))
                            && "master".equals(fields.get("flags"))
                            && Integer.toString(sentinels.size() - 1).equals(fields.get("num-other-sentinels")));
        });
    }

    private boolean isPromotable(RedisServer sentinel, ReplicationGroup master, RedisServer replica) {
        Map<String, String> fields = parseFields(sentinel.callForList("SENTINEL", "REPLICAS", master.getName()));
        return getAddress(replica).equals(fields.get("name"))
                && "slave".equals(fields.get("flags"))
                && "ok".equals(fields.get("master-link-status"));
    }

    /** The leader of a failover announces the new primary before the others, so the highest epoch decides. */
    private RedisServer findPrimary(ReplicationGroup master) {
        RedisServer sentinel = getResponsiveSentinels().stream()
                .max(Comparator.comparingLong(candidate ->
                        Long.parseLong(describeMaster(candidate, master).getOrDefault("config-epoch", "0"))))
                .orElseThrow();
        String address =
                String.join(":", sentinel.callForList("SENTINEL", "GET-MASTER-ADDR-BY-NAME", master.getName()));
        return master.getServers().stream()
                .filter(server -> getAddress(server).equals(address))
                .findFirst()
                .orElseThrow(() -> new IllegalStateException(master + " has the unknown primary " + address));
    }

    private List<RedisServer> getResponsiveSentinels() {
        List<RedisServer> responsiveSentinels =
                sentinels.stream().filter(RedisServer::isResponsive).toList();
        if (responsiveSentinels.isEmpty()) {
            throw new IllegalStateException("No Sentinel is running");
        }
        return responsiveSentinels;
    }

    private static Map<String, String> describeMaster(RedisServer sentinel, ReplicationGroup master) {
        return parseFields(sentinel.callForList("SENTINEL", "MASTER", master.getName()));
    }

    private static Map<String, String> parseFields(List<String> namesAndValues) {
        Map<String, String> fields = new HashMap<>();
        for (int i = 0; i + 1 < namesAndValues.size(); i += 2) {
            fields.put(namesAndValues.get(i), namesAndValues.get(i + 1));
        }
        return fields;
    }

    /** Configures a group. One builder can start any number of groups. */
    public static final class Builder extends DeploymentBuilder<Builder> {
        private int masterCount = 1;
        private int sentinelCount = 3;
        private Duration failureTimeout = Duration.ofSeconds(2);
        private @Nullable String sentinelPassword;

        private Builder() {}

        /**
         * Sets the number of master names.
         *
         * @param masterCount the number of primaries, each of which has one replica
         * @return this builder
         * @throws IllegalArgumentException if {@code masterCount} is not positive
         */
        public Builder masters(int masterCount) {
            this.masterCount = requireAtLeast(1, masterCount, "masterCount");
            return this;
        }

        /**
         * Sets the number of Sentinels. The quorum is their majority.
         *
         * @param sentinelCount the number of Sentinel processes, each of which monitors all master names
         * @return this builder
         * @throws IllegalArgumentException if {@code sentinelCount} is not positive
         */
        public Builder sentinels(int sentinelCount) {
            this.sentinelCount = requireAtLeast(1, sentinelCount, "sentinelCount");
            return this;
        }

        /**
         * Sets {@code down-after-milliseconds}, whose default in Redis is 30 s.
         *
         * @param failureTimeout the time after which an unresponsive server is considered failed
         * @return this builder
         */
        public Builder failureTimeout(Duration failureTimeout) {
            this.failureTimeout = failureTimeout;
            return this;
        }

        /**
         * Requires a password for the default user of every Sentinel.
         *
         * @param sentinelPassword the value of the Sentinels' {@code --requirepass}
         * @return this builder
         */
        public Builder sentinelPassword(String sentinelPassword) {
            this.sentinelPassword = sentinelPassword;
            return this;
        }

        /**
         * Starts the servers and waits until a failover is possible.
         *
         * @return the running group
         * @throws IllegalStateException if a server fails to start
         */
        public SentinelGroup start() {
            SentinelGroup group = new SentinelGroup(createFactory());
            try {
                group.startServers(this);
                return group;
            } catch (RuntimeException e) {
                group.close();
                throw e;
            }
        }

        @Override
        Builder getThis() {
            return this;
        }
    }
}
