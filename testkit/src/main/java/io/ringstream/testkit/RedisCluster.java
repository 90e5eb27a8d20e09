package io.ringstream.testkit;

import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * A Redis Cluster or Valkey Cluster on loopback ports, which a test can fail over and reshard. Use it with
 * try-with-resources or as a field with JUnit's {@code @AutoClose}. Does not require JUnit.
 *
 * <p>Each shard is a {@link ReplicationGroup} whose servers can be killed and restarted. A method that changes the
 * topology returns when all running members agree on the result, and throws {@link IllegalStateException} if a command
 * fails or a step takes more than 60 s. Call those methods from one thread at a time.
 */
public final class RedisCluster implements AutoCloseable {
    /** The number of hash slots. */
    public static final int SLOT_COUNT = 16_384;

    private final ServerFactory factory;
    private final ClusterMembers members;
    private final SlotMigrator migrator;
    private final String host;
    private final int replicasPerShard;
    private final List<ReplicationGroup> shards = new CopyOnWriteArrayList<>();
    private int nextShardNumber;

    private RedisCluster(Builder builder) {
        factory = builder.createFactory();
        host = builder.hostname == null ? ReservedPort.HOST : builder.hostname;
        replicasPerShard = builder.replicasPerShard;
        // Without replica migration, a server stays in its shard even if the shard loses its last slot.
        List<String> options = new ArrayList<>(List.of("--cluster-allow-replica-migration", "no"));
        options.addAll(List.of("--cluster-node-timeout", Long.toString(builder.nodeTimeout.toMillis())));
        if (builder.hostname != null) {
            options.addAll(List.of("--cluster-announce-hostname", host));
            options.addAll(List.of("--cluster-preferred-endpoint-type", "hostname"));
        }
        if (factory.getTlsFiles() != null) {
            options.addAll(List.of("--tls-cluster", "yes"));
        }
        members = new ClusterMembers(factory, options);
        migrator = new SlotMigrator(factory, members);
    }

    /**
     * Starts a cluster with the default settings of {@link Builder}.
     *
     * @param shardCount the number of shards, which get equal ranges of slots in index order
     * @param replicasPerShard the number of replicas of each primary
     * @return the running cluster
     * @throws IllegalArgumentException if {@code shardCount} is not positive or {@code replicasPerShard} is negative
     * @throws IllegalStateException if a server fails to start
     */
    public static RedisCluster start(int shardCount, int replicasPerShard) {
        return builder().shards(shardCount).replicas(replicasPerShard).start();
    }

    /**
     * Creates a builder.
     *
     * @return a builder for three shards without replicas, with a node timeout of 2 s
     */
    public static Builder builder() {
        return new Builder();
    }

    /**
     * Returns the URI of one member.
     *
     * @return {@link #getUri(RedisServer)} of the first server of the first shard
     */
    public String getUri() {
        return getUri(shards.getFirst().getServers().getFirst());
    }

    /**
     * Returns the URI that a client uses for a member.
     *
     * @param server a member
     * @return a {@code redis://} or {@code rediss://} URI, including the percent-encoded password if there is one
     */
    public String getUri(RedisServer server) {
        return (factory.getTlsFiles() == null ? "redis://" : "rediss://")
                + RedisServer.formatUserInfo(factory.getPassword())
                + getAddress(server);
    }

    /**
     * Returns the address that a member announces.
     *
     * @param server a member
     * @return {@code host:port}, with the announced host name and the TLS port if those are configured
     */
    public String getAddress(RedisServer server) {
        return host + ":" + factory.getAnnouncedPort(server);
    }

    /**
     * Returns the shards.
     *
     * @return the shards in start order, without those that were removed
     */
    public List<ReplicationGroup> getShards() {
        return List.copyOf(shards);
    }

    /**
     * Returns one shard.
     *
     * @param index an index into {@link #getShards}
     * @return the shard
     */
    public ReplicationGroup getShard(int index) {
        return shards.get(index);
    }

    /**
     * Returns the servers of all shards.
     *
     * @return the primaries and replicas, including those that are not running
     */
    public List<RedisServer> getServers() {
        return shards.stream().flatMap(shard -> shard.getServers().stream()).toList();
    }

    /**
     * Queries the slots of a shard.
     *
     * @param shard a shard of this cluster
     * @return the slots that it owns
     */
    public BitSet getSlots(ReplicationGroup shard) {
        return members.findSlots(shard);
    }

    /**
     * Finds the shard that owns a slot.
     *
     * @param slot a slot from 0 to 16383
     * @return the shard
     * @throws IllegalArgumentException if {@code slot} is out of range
     */
    public ReplicationGroup findShard(int slot) {
        createSlotRange(slot, slot);
        return shards.stream()
                .filter(shard -> getSlots(shard).get(slot))
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("No shard owns slot " + slot));
    }

    /**
     * Finds the primary that owns a slot.
     *
     * @param slot a slot from 0 to 16383
     * @return the primary of {@link #findShard}
     * @throws IllegalArgumentException if {@code slot} is out of range
     */
    public RedisServer findPrimary(int slot) {
        return findShard(slot).getPrimary();
    }

    /**
     * Promotes a replica with {@code CLUSTER FAILOVER}. If the primary is killed or paused, it adds {@code FORCE}, so
     * the promotion does not wait for the node timeout.
     *
     * @param shard a shard with a running replica, whose replication is not paused unless its primary is down
     * @return the new primary
     * @throws IllegalStateException if {@code shard} has no running replica
     */
    public RedisServer failOver(ReplicationGroup shard) {
        RedisServer primary = shard.getPrimary();
        RedisServer replica = shard.selectPromotionCandidate();
        if (primary.isResponsive()) {
            shard.awaitReplication();
        }
        String[] command = (primary.isResponsive() ? "CLUSTER FAILOVER" : "CLUSTER FAILOVER FORCE").split(" ", -1);
        // The server abandons an attempt after 5 s, for example if the voters have voted for this shard recently.
        Polling.waitUntil(
                replica + " is promoted",
                Duration.ofSeconds(6),
                () -> replica.call(command),
                () -> ReplicationGroup.hasPrimaryRole(replica));
        members.awaitAgreement();
        return replica;
    }

    /**
     * Waits until every shard has a running primary, all running members agree on roles and slots, and all running
     * replicas are connected. Call it after restarting a server. Replication must not be paused.
     */
    public void awaitStable() {
        shards.forEach(ReplicationGroup::awaitPromotion);
        members.awaitAgreement();
        shards.forEach(ReplicationGroup::awaitReplication);
    }

    /**
     * Adds a shard that has no slots. Give it some with {@link #moveSlots} or {@link #rebalance}.
     *
     * @return the shard, which has as many replicas as the initial shards
     */
    public ReplicationGroup addShard() {
        ReplicationGroup shard = startShard();
        members.joinShards(List.of(shard));
        shards.add(shard);
        members.awaitAgreement();
        shard.awaitReplication();
        return shard;
    }

    /**
     * Divides a shard's slots among the other shards by classic migration, then kills its servers and removes them from
     * the cluster.
     *
     * @param shard a shard of this cluster
     * @throws IllegalArgumentException if {@code shard} is the only shard, or is not part of this cluster
     */
    public void removeShard(ReplicationGroup shard) {
        List<ReplicationGroup> remainingShards = new ArrayList<>(shards);
        if (!remainingShards.remove(shard) || remainingShards.isEmpty()) {
            throw new IllegalArgumentException(shard + " must be one of at least two shards, but they are " + shards);
        }
        for (int i = 0; i < remainingShards.size(); i++) {
            int slotCount = getSlots(shard).cardinality() / (remainingShards.size() - i);
            moveLowestSlots(shard, slotCount, remainingShards.get(i));
        }
        shards.remove(shard);
        members.removeShard(shard);
        members.awaitAgreement();
    }

    /**
     * Moves a range of slots by classic migration, during which clients get ASK and TRYAGAIN. Keys must be valid UTF-8.
     *
     * @param firstSlot the lowest slot
     * @param lastSlot the highest slot, inclusive
     * @param target the shard that receives the slots; those that it already owns are skipped
     * @throws IllegalArgumentException if the range is empty or not within 0 to 16383
     */
    public void moveSlots(int firstSlot, int lastSlot, ReplicationGroup target) {
        moveRange(createSlotRange(firstSlot, lastSlot), target, migrator::migrateClassic);
    }

    /**
     * Starts a classic migration of one slot, and moves no key. The slot stays in that state until {@link #moveSlots}
     * completes the migration.
     *
     * @param slot a slot from 0 to 16383
     * @param target a shard that does not own {@code slot}
     * @throws IllegalArgumentException if {@code slot} is out of range
     */
    public void beginMigration(int slot, ReplicationGroup target) {
        migrator.beginClassicMigration(List.of(slot), findPrimary(slot), target.getPrimary());
    }

    /**
     * Tests whether the servers have atomic slot migration, as Redis does since 8.4 and Valkey since 9.0.
     *
     * @return true if {@link #moveSlotsAtomically} is available
     */
    public boolean supportsAtomicMigration() {
        return migrator.supportsAtomicMigration(members.getResponsiveServers().getFirst());
    }

    /**
     * Moves a range of slots by atomic migration.
     *
     * @param firstSlot the lowest slot
     * @param lastSlot the highest slot, inclusive
     * @param target the shard that receives the slots; those that it already owns are skipped
     * @throws IllegalArgumentException if the range is empty or not within 0 to 16383
     * @throws UnsupportedOperationException if {@link #supportsAtomicMigration} is false
     */
    public void moveSlotsAtomically(int firstSlot, int lastSlot, ReplicationGroup target) {
        if (!supportsAtomicMigration()) {
            throw new UnsupportedOperationException(
                    factory.getBinary() + " has no atomic slot migration, which requires Redis 8.4 or Valkey 9.0");
        }
        moveRange(createSlotRange(firstSlot, lastSlot), target, migrator::migrateAtomically);
    }

    /** Calls {@link #rebalance(Map)} with equal weights. */
    public void rebalance() {
        rebalance(Map.of());
    }

    /**
     * Gives each shard, including an empty one, a number of slots that is proportional to its weight. It runs {@code
     * redis-cli --cluster rebalance} if that program or {@code valkey-cli} is in the directory of the server
     * executable. Otherwise it moves the lowest slots of each larger shard by classic migration, as that program does.
     * The duration is proportional to the number of moved slots, so a small weight for a new shard makes a test faster.
     *
     * @param weights the non-negative weights of the shards whose weight is not 1
     */
    public void rebalance(Map<ReplicationGroup, Double> weights) {
        migrator.findCli()
                .ifPresentOrElse(
                        cli -> migrator.runRebalance(cli, shards.getFirst().getPrimary(), weights),
                        () -> rebalanceWithoutCli(weights));
        members.awaitAgreement();
    }

    /** Closes all servers. Idempotent. */
    @Override
    public void close() {
        factory.close();
    }

    void rebalanceWithoutCli(Map<ReplicationGroup, Double> weights) {
        double slotsPerWeight = SLOT_COUNT
                / shards.stream()
                        .mapToDouble(shard -> weights.getOrDefault(shard, 1.0))
                        .sum();
        ToIntFunction<ReplicationGroup> surplus = shard ->
                getSlots(shard).cardinality() - (int) Math.ceil(slotsPerWeight * weights.getOrDefault(shard, 1.0));
        for (ReplicationGroup target : shards) {
            for (ReplicationGroup source : shards) {
                moveLowestSlots(source, Math.min(surplus.applyAsInt(source), -surplus.applyAsInt(target)), target);
            }
        }
    }

    private void createShards(int shardCount) {
        for (int i = 0; i < shardCount; i++) {
            ReplicationGroup shard = startShard();
            RedisServer primary = shard.getServers().getFirst();
            primary.call("CLUSTER", "SET-CONFIG-EPOCH", Integer.toString(i + 1));
            primary.call(
                    "CLUSTER",
                    "ADDSLOTSRANGE",
                    Integer.toString(i * SLOT_COUNT / shardCount),
                    Integer.toString((i + 1) * SLOT_COUNT / shardCount - 1));
            shards.add(shard);
        }
        members.joinShards(shards);
        awaitStable();
    }

    private ReplicationGroup startShard() {
        List<RedisServer> servers = new ArrayList<>();
        while (servers.size() <= replicasPerShard) {
            servers.add(members.startMember());
        }
        return new ReplicationGroup("shard" + nextShardNumber++, servers, members::findPrimary);
    }

    private void moveLowestSlots(ReplicationGroup source, int slotCount, ReplicationGroup target) {
        if (slotCount > 0) {
            BitSet slots = new BitSet();
            getSlots(source).stream().limit(slotCount).forEach(slots::set);
            moveRange(slots, target, migrator::migrateClassic);
        }
    }

    private void moveRange(BitSet range, ReplicationGroup target, Migration migration) {
        for (ReplicationGroup source : shards) {
            BitSet slots = getSlots(source);
            slots.and(range);
            if (!source.equals(target) && !slots.isEmpty()) {
                migration.migrateSlots(slots, source.getPrimary(), target.getPrimary());
                members.awaitAgreement();
            }
        }
    }

    private static BitSet createSlotRange(int firstSlot, int lastSlot) {
        if (firstSlot < 0 || firstSlot > lastSlot || lastSlot >= SLOT_COUNT) {
            throw new IllegalArgumentException(
                    "The slots must be a range within 0 to 16383, but are " + firstSlot + " to " + lastSlot);
        }
        BitSet slots = new BitSet();
        slots.set(firstSlot, lastSlot + 1);
        return slots;
    }

    private interface Migration {
        void migrateSlots(BitSet slots, RedisServer source, RedisServer target);
    }

    /** Configures a cluster. One builder can start any number of clusters. */
    public static final class Builder extends DeploymentBuilder<Builder> {
        private int shardCount = 3;
        private int replicasPerShard;
        private Duration nodeTimeout = Duration.ofSeconds(2);
        private @Nullable String hostname;

        private Builder() {}

        /**
         * Sets the number of shards. Automatic failover needs at least three.
         *
         * @param shardCount the number of shards, which get equal ranges of slots in index order
         * @return this builder
         * @throws IllegalArgumentException if {@code shardCount} is not positive
         */
        public Builder shards(int shardCount) {
            this.shardCount = requireAtLeast(1, shardCount, "shardCount");
            return this;
        }

        /**
         * Sets the number of replicas.
         *
         * @param replicasPerShard the number of replicas of each primary
         * @return this builder
         * @throws IllegalArgumentException if {@code replicasPerShard} is negative
         */
        public Builder replicas(int replicasPerShard) {
            this.replicasPerShard = requireAtLeast(0, replicasPerShard, "replicasPerShard");
            return this;
        }

        /**
         * Sets {@code cluster-node-timeout}, whose default in Redis is 15 s.
         *
         * @param nodeTimeout the time after which an unresponsive member is considered failed
         * @return this builder
         */
        public Builder nodeTimeout(Duration nodeTimeout) {
            this.nodeTimeout = nodeTimeout;
            return this;
        }

        /**
         * Makes every member announce a host name in slot maps and redirects.
         *
         * @param hostname a name that resolves to 127.0.0.1, such as {@code localhost}
         * @return this builder
         */
        public Builder hostname(String hostname) {
            this.hostname = hostname;
            return this;
        }

        /**
         * Starts the servers and waits until they accept writes. That takes at least 2 s, because a primary refuses
         * writes for that long after its start.
         *
         * @return the running cluster
         * @throws IllegalStateException if a server fails to start
         */
        public RedisCluster start() {
            RedisCluster cluster = new RedisCluster(this);
            try {
                cluster.createShards(shardCount);
                return cluster;
            } catch (RuntimeException e) {
                cluster.close();
                throw e;
            }
        }

        @Override
        Builder getThis() {
            return this;
        }
    }
}
