package io.ringstream.cli.doctor;

import static io.ringstream.Finding.Check.CLUSTER;
import static io.ringstream.Finding.Check.COPIES;
import static io.ringstream.Finding.Check.GOSSIP;
import static io.ringstream.Finding.Check.MAJORITY;
import static io.ringstream.Finding.Check.REACHABILITY;
import static io.ringstream.Finding.Level.ERROR;
import static io.ringstream.Finding.Level.OK;
import static io.ringstream.Finding.Level.WARNING;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.ringstream.Ringstream;
import io.ringstream.RingstreamException;
import io.ringstream.testkit.FaultNetwork;
import io.ringstream.testkit.RedisServer;
import io.ringstream.testkit.RedisServers;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

@Timeout(120)
class DoctorClusterTest {
    @RegisterExtension
    final RedisServers servers = RedisServers.start(3, DoctorResult.RECOMMENDED_ARGS);

    private final String seed = servers.get(0).uri();

    @Test
    void discoversAllNodesAndAgentsFromOneSeed() {
        try (Ringstream firstAgent = Ringstream.connect(servers.uris());
                Ringstream secondAgent = Ringstream.connect(seed)) {
            secondAgent.stream("orders").add("key", Map.of("item", "tea"));
            waitUntilAsserted(() -> assertEquals(
                    List.of(),
                    DoctorResult.diagnose(seed)
                            .assertFinding(REACHABILITY, OK, "3 servers")
                            .assertFinding(CLUSTER, OK, "3 nodes and 1 stream")
                            .assertFinding(COPIES, OK, "verified")
                            .assertFinding(GOSSIP, OK, "2 agents reach each other")
                            .getProblems()));
            new DoctorResult(Ringstream.builder()
                            .gossipSeeds(firstAgent.gossipAddress())
                            .gossipKey(firstAgent.gossipKey())
                            .diagnose())
                    .assertFinding(REACHABILITY, OK, "3 servers");
        }
    }

    @Test
    void reportsNodeFailuresWithoutWriting() {
        createClusterAndDisconnect();
        DoctorResult.diagnose(seed)
                .assertFinding(GOSSIP, WARNING, "no agent is running")
                .assertFinding(MAJORITY, OK, "3 nodes");
        String writeCount = fetchWriteCount(servers.get(0));

        servers.get(2).kill();
        DoctorResult.diagnose(seed)
                .assertFinding(REACHABILITY, ERROR, servers.get(2).address())
                .assertFinding(MAJORITY, WARNING, "one more failure")
                .assertFinding(COPIES, WARNING, "under-replicated");

        servers.get(1).restartEmpty();
        DoctorResult.diagnose(seed)
                .assertFinding(
                        CLUSTER,
                        WARNING,
                        servers.get(1).address() + " has restarted, was flushed or has been a replica")
                .assertFinding(MAJORITY, ERROR, "1 of 3 nodes can vote")
                .assertFinding(COPIES, ERROR, "has no reachable replica");
        assertEquals(writeCount, fetchWriteCount(servers.get(0)));
        assertEquals("0", servers.get(1).call("DBSIZE"));

        servers.get(2).restartEmpty();
        try (Ringstream agent = Ringstream.connect(seed)) {
            waitUntilAsserted(() -> assertEquals(0, agent.status().underReplicated()));
            DoctorResult.diagnose(seed)
                    .assertFinding(MAJORITY, OK, "3 nodes")
                    .assertFinding(COPIES, WARNING, "may have lost records");
        }
    }

    @Test
    void distinguishesRemovedUninitializedAndForeignServers() {
        RedisServer removed = servers.add();
        try (Ringstream agent = Ringstream.connect(servers.uris())) {
            agent.nodes().remove(removed.uri());
        }
        RedisServer uninitialized = servers.add();
        RedisServer foreign = servers.add();
        Ringstream.connect(foreign.uri()).close();
        DoctorResult.diagnose(
                        foreign.uri(),
                        uninitialized.uri(),
                        removed.uri(),
                        seed,
                        servers.get(1).uri())
                .assertFinding(CLUSTER, WARNING, removed.address() + " is listed, but was removed")
                .assertFinding(CLUSTER, WARNING, uninitialized.address() + " is listed, but is not a node")
                .assertFinding(CLUSTER, ERROR, foreign.address() + " belongs to another cluster");

        foreign.call("DEL", "ringstream:ringstream:state");
        DoctorResult.diagnose(foreign.uri()).assertFinding(CLUSTER, ERROR, "has no cluster state");
        foreign.call("HSET", "ringstream:ringstream:state", "version", "9", "chosen", "not a state");
        DoctorResult.diagnose(foreign.uri()).assertFinding(CLUSTER, ERROR, foreign.address());
    }

    @Test
    void duplicateAddressesOfOneServerCountAsOneVote() {
        createClusterAndDisconnect();
        new DoctorResult(Ringstream.builder()
                        .redis(seed)
                        .router(address -> address.getPort() == servers.get(2).port()
                                ? servers.get(0).socketAddress()
                                : address)
                        .diagnose())
                .assertFinding(
                        CLUSTER, ERROR, "same server as " + servers.get(0).address())
                .assertFinding(MAJORITY, WARNING, "2 of 3 nodes can vote");
    }

    @Test
    void reportsIncompleteBootstrapWithoutCompletingIt() {
        // Servers are initialized in run id order, so the first stores the cluster state and the last fails.
        List<RedisServer> byRunId = servers.stream()
                .sorted(Comparator.comparing(
                        server -> server.call("INFO", "server").replaceFirst("(?s).*run_id:", "")))
                .toList();
        // The restriction is on a named user, because a restricted default user is rejected before any write.
        servers.forEach(server -> server.call("ACL", "SETUSER", "app", "on", ">pw", "~*", "&*", "+@all"));
        byRunId.get(2).call("ACL", "SETUSER", "app", "-set");
        String[] uris = servers.stream()
                .map(server -> "redis://app:pw@" + server.address())
                .toArray(String[]::new);
        assertThrows(RingstreamException.class, () -> Ringstream.connect(uris));
        DoctorResult.diagnose(servers.uris())
                .assertFinding(CLUSTER, WARNING, "creation of cluster 'ringstream' is not finished");
        assertEquals("0", byRunId.get(2).call("DBSIZE"));
    }

    @Test
    void detectsPartitionedAgentsAndStaleViews() {
        try (FaultNetwork network = new FaultNetwork()) {
            network.name("node", servers.get(2));
            try (Ringstream firstAgent = connectAgent(network, "one");
                    Ringstream secondAgent = connectAgent(network, "other")) {
                network.cut("one", "other");
                network.isolate("node");
                waitUntilAsserted(() -> assertEquals(
                        List.of(1, 1),
                        List.of(
                                firstAgent.health().agents(),
                                secondAgent.health().agents())));
                waitUntilAsserted(() -> assertEquals(2, firstAgent.health().nodesUp()));
                // The registration of an agent whose view is stale. An expiry over ten minutes ahead is ignored.
                long expiryMillis =
                        System.currentTimeMillis() + Duration.ofMinutes(5).toMillis();
                servers.get(0)
                        .call("HSET", "ringstream:ringstream:agents", "stuck", expiryMillis + " 127.0.0.1:1 0 abc 3");
                DoctorResult.diagnose(seed)
                        .assertFinding(GOSSIP, WARNING, firstAgent.gossipAddress() + " reaches 0 of 2 other agents")
                        .assertFinding(GOSSIP, WARNING, secondAgent.gossipAddress() + " reaches 0 of 2 other agents")
                        .assertFinding(GOSSIP, WARNING, "stuck at 127.0.0.1:1 has ring abc of epoch 0")
                        .assertFinding(
                                CLUSTER, WARNING, servers.get(2).address() + " answers here, but is down in the view");
                network.heal();
            }
        }
    }

    private Ringstream connectAgent(FaultNetwork network, String name) {
        Ringstream agent = Ringstream.builder()
                .redis(servers.uris())
                .router(network.router(name))
                .connect();
        int port = Integer.parseInt(agent.gossipAddress().replaceFirst(".*:", ""));
        network.name(name, new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
        return agent;
    }

    private void createClusterAndDisconnect() {
        try (Ringstream agent = Ringstream.connect(servers.uris())) {
            for (int i = 0; i < 200; i++) {
                var _ = agent.stream("orders").submit("key" + i, Map.of("item", "tea"));
            }
        }
    }

    private static String fetchWriteCount(RedisServer server) {
        return server.call("INFO", "persistence").replaceFirst("(?s).*rdb_changes_since_last_save:(\\d+).*", "$1");
    }

    private static void waitUntilAsserted(ThrowingRunnable assertion) {
        await().atMost(Duration.ofSeconds(60)).untilAsserted(assertion);
    }
}
