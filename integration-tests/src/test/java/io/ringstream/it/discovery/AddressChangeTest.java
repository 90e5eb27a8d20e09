package io.ringstream.it.discovery;

import static io.ringstream.it.Await.await;
import static io.ringstream.it.TestCluster.awaitFullReplication;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.ringstream.Ringstream;
import io.ringstream.it.ClusterTest;
import io.ringstream.it.HostsFile;
import io.ringstream.it.RedisInspector;
import io.ringstream.membership.Agent;
import io.ringstream.membership.GossipKey;
import io.ringstream.membership.HostResolver;
import io.ringstream.testkit.RedisServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Host names change their addresses, in a JVM that has the default DNS cache settings. */
class AddressChangeTest extends ClusterTest {
    private static final String OLD_IP = "127.0.0.3";
    private static final String NEW_IP = "127.0.0.4";

    private RedisServer oldServer;
    private RedisServer newServer;
    private int port;

    @BeforeEach
    void startServers() {
        port = cluster.start(4).getServer(0).port();
        oldServer = cluster.getServer(2);
        newServer = cluster.getServer(3);
        cluster.addAlias(new InetSocketAddress(OLD_IP, port), oldServer);
        cluster.addAlias(new InetSocketAddress(NEW_IP, port), newServer);
    }

    @Test
    void newAddressIsUsedWhileJvmCachesOldAddress() throws IOException {
        HostsFile.setAddresses("replaced-node.test", OLD_IP);
        clientA = cluster.connect("a", createBuilder("replaced-node.test"));
        workload.consume(clientA, GROUP);
        workload.publishFrom(clientA).awaitProgress();

        oldServer.kill();
        HostsFile.setAddresses("replaced-node.test", NEW_IP);

        await("entries on the new server").until(() -> RedisInspector.countEntries(newServer) > 0);
        assertEquals(OLD_IP, InetAddress.getAllByName("replaced-node.test")[0].getHostAddress());
        workload.assertAllStoredAndDelivered();
    }

    @Test
    void nodeListGrowsWhileJvmCachesOldList() throws IOException {
        HostsFile.setAddresses("growing.test", OLD_IP);
        clientA = cluster.connect("a", Ringstream.builder().nodeList("growing.test:" + port));

        HostsFile.setAddresses("growing.test", OLD_IP, NEW_IP);

        awaitFullReplication(clientA, 2);
        assertEquals(1, InetAddress.getAllByName("growing.test").length);
    }

    @Test
    void gossipSeedIsFoundWhileJvmCachesOldAddress() throws IOException {
        HostsFile.setAddresses("moved-seed.test", OLD_IP);
        assertEquals(OLD_IP, HostResolver.resolveAll("moved-seed.test")[0].getHostAddress());
        GossipKey key = GossipKey.generate();
        try (Agent seed = Agent.builder().key(key).start();
                Agent joiner = Agent.builder()
                        .key(key)
                        .seeds(List.of("moved-seed.test:" + seed.boundAddress().getPort()))
                        .start()) {
            HostsFile.setAddresses("moved-seed.test", "127.0.0.1");

            await("the join").until(() -> joiner.snapshot().members().size() == 2);
            assertEquals(OLD_IP, InetAddress.getAllByName("moved-seed.test")[0].getHostAddress());
        }
    }

    @Test
    void nameResolvesWhileJvmCachesLookupFailure() throws IOException {
        assertThrows(UnknownHostException.class, () -> InetAddress.getAllByName("created.test"));

        HostsFile.setAddresses("created.test", NEW_IP);

        assertEquals("created.test/" + NEW_IP, HostResolver.resolveAll("created.test")[0].toString());
    }

    @Test
    void addressChangeBetweenRunningServersChangesViewOnce() throws IOException {
        HostsFile.setAddresses("switched.test", OLD_IP);
        clientA = cluster.connect("a", createBuilder("switched.test"));
        clientB = cluster.connect("b", createBuilder("switched.test"));
        workload.consume(clientA, GROUP);
        workload.publishFrom(clientA, clientB).awaitProgress();
        long initialEpoch = awaitFullReplication(clientA, 3).epoch();

        HostsFile.setAddresses("switched.test", NEW_IP);
        awaitStableEpoch(initialEpoch + 1);
        await("no client on the old server")
                .until(() -> oldServer.call("INFO", "clients").contains("connected_clients:1\r"));

        HostsFile.setAddresses("switched.test", OLD_IP);
        awaitStableEpoch(initialEpoch + 2);
        workload.assertAllStoredAndDelivered();
    }

    @Test
    void agentWithStaleDnsDoesNotReaddOldServer() throws IOException {
        HostsFile.setAddresses("staggered.test", OLD_IP);
        var staleTarget = new AtomicReference<>(oldServer);
        clientA = cluster.connect("a", createBuilder("staggered.test"));
        try (Ringstream stale = createBuilder("staggered.test")
                .router(address -> address.getHostString().equals("staggered.test")
                        ? staleTarget.get().socketAddress()
                        : address)
                .connect()) {
            clientB = stale;
            workload.consume(clientA, GROUP);
            workload.publishFrom(clientA).awaitProgress();
            long expectedEpoch = awaitFullReplication(clientA, 3).epoch() + 1;

            HostsFile.setAddresses("staggered.test", NEW_IP);

            await("the warning")
                    .until(() -> !log.findLines("a server that was replaced").isEmpty());
            // The duration exceeds the delay after which a superseded server can rejoin.
            await("a constant epoch")
                    .during(Duration.ofSeconds(8))
                    .until(() -> clientA.status().epoch() == expectedEpoch);
            assertFalse(stale.health().problems().isEmpty());

            staleTarget.set(newServer);
            cluster.addAlias(new InetSocketAddress("127.0.0.5", port), newServer);
            HostsFile.setAddresses("staggered.test", "127.0.0.5");
            awaitStableEpoch(expectedEpoch);
            workload.assertAllStoredAndDelivered();
        }
    }

    private void awaitStableEpoch(long expectedEpoch) {
        await("epoch " + expectedEpoch).until(() -> clientA.status().epoch() >= expectedEpoch);
        awaitFullReplication(clientA, 3);
        awaitFullReplication(clientB, 3);
        workload.awaitProgress();
        assertEquals(expectedEpoch, clientA.status().epoch());
    }

    private Ringstream.Builder createBuilder(String host) {
        return Ringstream.builder()
                .redis(cluster.getServer(0).uri(), cluster.getServer(1).uri(), host + ":" + port);
    }
}
