package io.ringstream.testkit;

import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The members of a {@link RedisCluster}: starts and removes them, and queries their roles and slots. */
final class ClusterMembers {
    private static final Duration GOSSIP_INTERVAL = Duration.ofMillis(300);

    private record Identity(String nodeId, int busPort) {}

    private final ServerFactory factory;
    private final List<String> clusterOptions;
    private final Map<RedisServer, Identity> identities = new ConcurrentHashMap<>();

    ClusterMembers(ServerFactory factory, List<String> clusterOptions) {
        this.factory = factory;
        this.clusterOptions = List.copyOf(clusterOptions);
    }

    /** Starts a primary that has no slots and knows no other member. */
    RedisServer startMember() {
        // The default bus port, port + 10000, can be in the ephemeral range.
        int busPort = factory.reservePort();
        RedisServer server = factory.startDataServer(RedisServer.builder()
                .options("--cluster-enabled", "yes", "--cluster-port", Integer.toString(busPort))
                .options(clusterOptions.toArray(String[]::new)));
        identities.put(server, new Identity(server.call("CLUSTER", "MYID"), busPort));
        return server;
    }

    /** Introduces the servers of new shards to all members, and makes all but the first of each shard replicas. */
    void joinShards(List<ReplicationGroup> shards) {
        exchangeGossip();
        for (ReplicationGroup shard : shards) {
            String primaryId = getNodeId(shard.getServers().getFirst());
            for (RedisServer replica : shard.getServers().stream().skip(1).toList()) {
                Polling.waitUntil(
                        replica + " is a replica of " + shard,
                        () -> replica.call("CLUSTER", "REPLICATE", primaryId).equals("OK"));
            }
        }
    }

    /** Kills the servers of {@code shard}, and makes the other members forget them. */
    void removeShard(ReplicationGroup shard) {
        List<String> nodeIds = shard.getServers().stream().map(this::getNodeId).toList();
        shard.getServers().reversed().forEach(RedisServer::kill);
        shard.getServers().forEach(identities::remove);
        for (RedisServer server : getResponsiveServers()) {
            // Since Redis 7.2 a FORGET spreads by gossip, so the command can fail with "Unknown node".
            for (String nodeId : nodeIds) {
                Polling.waitUntil(
                        server + " has forgotten " + shard,
                        () -> !ClusterView.fetchFrom(server).members().containsKey(nodeId)
                                || server.call("CLUSTER", "FORGET", nodeId).equals("OK"));
            }
        }
    }

    String getNodeId(RedisServer server) {
        return getIdentity(server).nodeId();
    }

    List<RedisServer> getResponsiveServers() {
        return identities.keySet().stream().filter(RedisServer::isResponsive).toList();
    }

    /** A restarted primary claims its former role until it receives gossip, so the highest epoch decides. */
    RedisServer findPrimary(ReplicationGroup shard) {
        List<RedisServer> servers = shard.getServers();
        if (servers.size() == 1) {
            return servers.getFirst();
        }
        String primaryId = selectObservers(shard).stream()
                .map(observer -> ClusterView.fetchFrom(observer)
                        .getMember(getNodeId(servers.contains(observer) ? observer : servers.getFirst())))
                .max(Comparator.comparingLong(ClusterView.Member::configEpoch))
                .orElseThrow()
                .primaryId();
        return servers.stream()
                .filter(server -> getNodeId(server).equals(primaryId))
                .findFirst()
                .orElseThrow(() -> new IllegalStateException(shard + " replicates a server of another shard"));
    }

    BitSet findSlots(ReplicationGroup shard) {
        RedisServer primary = findPrimary(shard);
        RedisServer observer =
                primary.isResponsive() ? primary : selectObservers(shard).getFirst();
        return ClusterView.fetchFrom(observer).getMember(getNodeId(primary)).slots();
    }

    /** Waits until all responsive members are in the state {@code ok} and agree on all roles and slots. */
    void awaitAgreement() {
        Polling.waitUntil(
                "the members of the Redis Cluster agree on roles and slots",
                GOSSIP_INTERVAL,
                this::exchangeGossip,
                this::haveEqualViews);
        for (RedisServer server : getResponsiveServers()) {
            Polling.waitUntil(
                    server + " reports cluster_state:ok",
                    () -> server.call("CLUSTER", "INFO").contains("cluster_state:ok"));
        }
    }

    private boolean haveEqualViews() {
        List<RedisServer> servers = getResponsiveServers();
        List<ClusterView> views = servers.stream().map(ClusterView::fetchFrom).toList();
        for (ClusterView view : views) {
            if (view.members().size() != identities.size()) {
                return false;
            }
            for (RedisServer server : servers) {
                ClusterView.Member actual = view.getMember(getNodeId(server));
                ClusterView.Member expected = views.getFirst().getMember(getNodeId(server));
                // A primary reports its own epoch at once, and a failover needs the voters to know it.
                boolean isPrimary = actual.primaryId().equals(getNodeId(server));
                if (actual.failing()
                        || !actual.primaryId().equals(expected.primaryId())
                        || !actual.slots().equals(expected.slots())
                        || (isPrimary && actual.configEpoch() != expected.configEpoch())) {
                    return false;
                }
            }
        }
        return true;
    }

    /** A MEET carries the sender's role and slots, which would otherwise take up to half the node timeout to spread. */
    private void exchangeGossip() {
        List<RedisServer> servers = getResponsiveServers();
        for (RedisServer sender : servers) {
            List<List<String>> pipeline = new ArrayList<>();
            for (RedisServer receiver : servers) {
                if (!receiver.equals(sender)) {
                    pipeline.add(List.of(
                            "CLUSTER",
                            "MEET",
                            ReservedPort.HOST,
                            Integer.toString(factory.getAnnouncedPort(receiver)),
                            Integer.toString(getIdentity(receiver).busPort())));
                }
            }
            if (!pipeline.isEmpty()) {
                sender.callPipelined(pipeline);
            }
        }
    }

    /** Returns the responsive servers of {@code shard}, or one other member if it has none. */
    private List<RedisServer> selectObservers(ReplicationGroup shard) {
        List<RedisServer> observers =
                shard.getServers().stream().filter(RedisServer::isResponsive).toList();
        if (observers.isEmpty()) {
            observers = getResponsiveServers().stream().limit(1).toList();
        }
        if (observers.isEmpty()) {
            throw new IllegalStateException("No member of the Redis Cluster is running");
        }
        return observers;
    }

    private Identity getIdentity(RedisServer server) {
        Identity identity = identities.get(server);
        if (identity == null) {
            throw new IllegalArgumentException("The server at " + server + " is not a member of this Redis Cluster");
        }
        return identity;
    }
}
