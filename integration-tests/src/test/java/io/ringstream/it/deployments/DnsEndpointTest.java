package io.ringstream.it.deployments;

import static io.ringstream.it.Await.await;
import static io.ringstream.it.TestCluster.awaitFullReplication;

import io.ringstream.Ringstream;
import io.ringstream.StreamOptions;
import io.ringstream.it.HostsFile;
import io.ringstream.it.RedisInspector;
import io.ringstream.testkit.RedisServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One of three nodes is a host name that moves from a primary to its promoted replica. */
class DnsEndpointTest extends DeploymentTest {
    private static final String PRIMARY_IP = "127.0.0.3";
    private static final String REPLICA_IP = "127.0.0.4";

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void nodeFollowsHostNameToLaggingReplica(boolean isPrimaryKilled) throws IOException {
        cluster.start(4, "--repl-diskless-sync-delay", "0");
        RedisServer primary = cluster.getServer(2);
        RedisServer replica = cluster.getServer(3);
        String host = isPrimaryKilled ? "killed-primary.test" : "running-primary.test";
        cluster.addAlias(new InetSocketAddress(PRIMARY_IP, primary.port()), primary);
        cluster.addAlias(new InetSocketAddress(REPLICA_IP, primary.port()), replica);
        HostsFile.setAddresses(host, PRIMARY_IP);
        replica.call("REPLICAOF", "127.0.0.1", Integer.toString(primary.port()));
        String[] uris = {cluster.getServer(0).uri(), cluster.getServer(1).uri(), host + ":" + primary.port()};
        clientA = cluster.connect("a", Ringstream.builder().redis(uris));
        clientB = cluster.connect("b", Ringstream.builder().redis(uris));
        startWorkloadOnClients(StreamOptions.defaults().withPartitions(PARTITION_COUNT));
        await("replicated entries").until(() -> RedisInspector.countEntries(replica) > 0);

        replica.call("REPLICAOF", "NO", "ONE");
        workload.awaitProgress();
        if (isPrimaryKilled) {
            primary.kill();
        }
        replica.call("CONFIG", "RESETSTAT");
        HostsFile.setAddresses(host, REPLICA_IP);

        await("appends on the promoted replica")
                .until(() -> replica.call("INFO", "commandstats").contains("cmdstat_xadd"));
        workload.awaitProgress();
        awaitFullReplication(clientA, 3);
        awaitFullReplication(clientB, 3);
        assertNothingLost();
    }
}
