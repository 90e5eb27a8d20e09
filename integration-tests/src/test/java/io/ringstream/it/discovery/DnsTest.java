package io.ringstream.it.discovery;

import static io.ringstream.it.Await.await;
import static io.ringstream.it.TestCluster.awaitFullReplication;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.ringstream.ClusterStatus;
import io.ringstream.Ringstream;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.it.ClusterTest;
import io.ringstream.it.HostsFile;
import io.ringstream.it.RedisInspector;
import io.ringstream.testkit.RedisServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class DnsTest extends ClusterTest {
    private int port;

    /** The servers share one port on 127.0.0.1 to 127.0.0.4, like the pods of a headless service. */
    @BeforeEach
    void startFourHosts() {
        port = cluster.start(4).getServer(0).port();
        for (int i = 0; i < 4; i++) {
            cluster.addAlias(new InetSocketAddress("127.0.0." + (i + 1), port), cluster.getServer(i));
        }
    }

    @Test
    void everyAddressOfNodeListJoins() throws IOException {
        HostsFile.setAddresses("list.test", "127.0.0.1", "127.0.0.2", "127.0.0.3");
        clientA = cluster.connect("a", Ringstream.builder().nodeList("redis://list.test:" + port));
        workload.consume(clientA, GROUP);
        workload.publish(clientA, 300, 0);
        awaitFullReplication(clientA, 3);

        HostsFile.setAddresses("list.test", "127.0.0.2", "127.0.0.3", "127.0.0.4");

        // An address that is removed from the list remains a node while it is reachable.
        awaitFullReplication(clientA, 4);
        workload.awaitProgress();
        workload.assertAllStoredAndDelivered();
    }

    @Test
    void nodeListFollowsRollingRestartWithNewAndReusedAddresses() throws IOException {
        List<String> hosts = new ArrayList<>(List.of("127.0.0.1", "127.0.0.2", "127.0.0.3"));
        HostsFile.setAddresses("pods.test", hosts.toArray(String[]::new));
        clientA = cluster.connect("a", Ringstream.builder().nodeList("pods.test:" + port));
        workload.consume(clientA, GROUP);
        workload.publishFrom(clientA).awaitProgress();

        for (int oldIndex = 0; oldIndex < 3; oldIndex++) {
            int newIndex = (oldIndex + 3) % 4;
            cluster.getServer(oldIndex).kill();
            cluster.getServer(newIndex).restartEmpty();
            hosts.set(oldIndex, "127.0.0." + (newIndex + 1));
            HostsFile.setAddresses("pods.test", hosts.toArray(String[]::new));
            await("the listed nodes")
                    .untilAsserted(() -> assertEquals(
                            hosts.stream()
                                    .map(host -> host + ":" + port)
                                    .sorted()
                                    .toList(),
                            clientA.status().nodes().stream()
                                    .map(ClusterStatus.Node::address)
                                    .sorted()
                                    .toList()));
            awaitFullReplication(clientA, 3);
        }

        workload.assertAllStoredAndDelivered();
    }

    @Test
    void unresolvableNodeListIsReported() {
        assertFails(
                Reason.UNREACHABLE,
                () -> cluster.connect("a", Ringstream.builder().nodeList("empty.test:" + port)),
                "empty.test");
    }

    @Test
    void nodeIsFoundAtNewAddressOfItsName() throws IOException {
        HostsFile.setAddresses("moving.test", "127.0.0.3");
        clientA = cluster.connect(
                "a",
                Ringstream.builder()
                        .redis(cluster.getServer(0).uri(), cluster.getServer(1).uri(), "moving.test:" + port));
        workload.consume(clientA, GROUP);
        workload.publishFrom(clientA).awaitProgress();

        cluster.getServer(2).kill();
        HostsFile.setAddresses("moving.test", "127.0.0.4");

        await("data at the new address").until(() -> RedisInspector.countEntries(cluster.getServer(3)) > 0);
        assertEquals(3, awaitFullReplication(clientA, 3).nodes().size());
        workload.assertAllStoredAndDelivered();
    }

    @Test
    void serverWithSeveralNamesIsOneNodeAfterRestart() {
        RedisServer server = cluster.getServer(0);
        String alias = "localhost:" + port;
        clientA = cluster.connect(
                "a",
                Ringstream.builder()
                        .redis(
                                server.uri(),
                                alias,
                                server.uri() + "/1",
                                cluster.getServer(1).uri()));
        workload.publish(clientA, 100, 0);
        assertEquals(2, clientA.status().nodes().size());

        clientA.nodes().add(alias);
        clientA.nodes().add(server.uri() + "/2");
        server.restartEmpty();
        clientA.nodes().add(alias);
        clientB = cluster.connect(
                "b", Ringstream.builder().redis(alias, cluster.getServer(1).uri()));

        workload.publish(clientB, 100, 0).assertAllStoredAndDelivered();
        assertEquals(2, awaitFullReplication(clientB, 2).nodes().size());
        clientA.nodes().remove(alias);
        assertEquals(
                cluster.getServer(1).address(),
                awaitFullReplication(clientA, 1).nodes().get(0).address());
    }

    @Test
    void twoNamesOfOneServerNeverCountAsTwoReplicas() throws IOException {
        HostsFile.setAddresses("merging.test", "127.0.0.3");
        clientA = cluster.connect(
                "a",
                Ringstream.builder()
                        .redis(cluster.getServer(0).uri(), cluster.getServer(1).uri(), "merging.test:" + port));
        workload.consume(clientA, GROUP);
        workload.publishFrom(clientA).awaitProgress();

        HostsFile.setAddresses("merging.test", "127.0.0.2");
        cluster.getServer(2).kill();

        workload.awaitProgress();
        await("the reported problem")
                .untilAsserted(() -> assertContains(clientA.status().problems(), "merging.test", "same server"));
        awaitFullReplication(clientA, 2);
        HostsFile.setAddresses("merging.test", "127.0.0.4");
        awaitFullReplication(clientA, 3);
        cluster.getServer(1).kill();
        workload.awaitProgress();
        workload.assertAllStoredAndDelivered();
    }

    @Test
    void isolatedAgentFindsReplacementNodesThroughNodeList() throws IOException {
        HostsFile.setAddresses("replaced.test", "127.0.0.1");
        clientA = cluster.connect("a", Ringstream.builder().nodeList("replaced.test:" + port));
        workload.publish(clientA, 100, 0);
        cluster.network.isolate("a");

        clientB = cluster.connect(
                "b", Ringstream.builder().redis(cluster.getServer(0).uri()));
        clientB.nodes().add("127.0.0.2:" + port);
        clientB.nodes().remove(cluster.getServer(0).uri());
        clientB.close();
        cluster.getServer(0).kill();
        HostsFile.setAddresses("replaced.test", "127.0.0.2");
        cluster.network.reset("a", cluster.getServer(0).address());
        cluster.network.heal();

        workload.awaitProgress();
        workload.assertAllStoredAndDelivered();
    }
}
