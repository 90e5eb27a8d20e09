package io.ringstream.it.recovery;

import static io.ringstream.it.Await.await;
import static io.ringstream.it.TestCluster.awaitFullReplication;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.ClusterStatus;
import io.ringstream.Ringstream;
import io.ringstream.StreamOptions;
import io.ringstream.StreamOptions.Format;
import io.ringstream.it.ClusterTest;
import io.ringstream.testkit.RedisServer;
import io.ringstream.testkit.RedisServers;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A server can lose data and keep its run id, its marker and its connections. */
class RollbackTest extends ClusterTest {
    private static final String[] OPTIONS = {"--repl-diskless-sync-delay", "0", "--enable-debug-command", "yes"};

    @RegisterExtension
    final RedisServers cloneServers = RedisServers.start(0);

    @ParameterizedTest
    @EnumSource
    void rollbackThroughReplicationLosesNothingUnderLoad(Format format) {
        cluster.start(3, OPTIONS);
        startWorkload(format);
        RedisServer stale = cloneServer(cluster.getServer(0));
        workload.awaitProgress();

        replaceData(cluster.getServer(0), stale);

        await("a new incarnation").until(() -> !log.findLines("rejoined").isEmpty());
        workload.awaitProgress();
        awaitFullReplication(clientA, 3);
        cluster.getServer(1).kill();
        workload.assertAllStoredAndDelivered();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void rollbackWhileNoAgentRunsIsDetected(boolean isBacklogFreed) {
        clientA = cluster.start(3, OPTIONS).connect("a");
        workload.publish(clientA, 300, 0);
        RedisServer node = cluster.getServer(0);
        RedisServer stale = cloneServer(node);
        workload.publish(clientA, 300, 0).closeClient(clientA);

        replaceData(node, stale);
        if (isBacklogFreed) {
            node.call("CONFIG", "SET", "repl-backlog-ttl", "1");
            await("a cleared master_replid2")
                    .until(() -> node.call("INFO", "replication").contains("master_replid2:" + "0".repeat(40)));
        }

        assertContains(
                cluster.connect("observer", Ringstream.Builder::observer)
                        .status()
                        .problems(),
                node + " has restarted, was flushed or has been a replica");
        clientB = cluster.connect("b");
        workload.publish(clientB, 300, 0);
        awaitFullReplication(clientB, 3);
        cluster.getServer(1).kill();
        workload.assertAllStoredAndDelivered();
    }

    /** DEBUG RELOAD leaves no trace in INFO, so only the replicas' logs show it. */
    @ParameterizedTest
    @EnumSource
    void rollbackWithoutInfoChangeIsDetectedByLogMatching(Format format) {
        clientA = cluster.start(3, OPTIONS).connect("a");
        clientA.stream(STREAM, StreamOptions.defaults().withPartitions(6).withFormat(format));
        workload.publish(clientA, 300, 0);
        cluster.getServer(0).call("SAVE");
        workload.publish(clientA, 300, 0).publish(clientA, 300, 0).closeClient(clientA);
        cluster.getServer(0).call("DEBUG", "RELOAD", "NOSAVE");

        ClusterStatus status =
                cluster.connect("observer", Ringstream.Builder::observer).status();
        assertTrue(status.underReplicated() > 0);
        assertContains(status.problems(), "has a replica that lacks records or differs");
        clientB = cluster.connect("b");
        workload.publish(clientB, 300, 0);
        awaitFullReplication(clientB, 3);
        assertContains(log, cluster.getServer(0) + " has lost data without restarting");
        assertEquals(List.of(), clientB.status().problems());
        cluster.getServer(1).kill();
        workload.assertAllStoredAndDelivered();
    }

    @Test
    void backupAndAttachedReplicaCauseNoViewChange() {
        cluster.start(3, OPTIONS);
        startWorkload(Format.PACKED);
        long epoch = clientA.status().epoch();

        cluster.getServer(1).call("BGSAVE");
        cloneServer(cluster.getServer(0));
        cluster.getServer(0).call("CONFIG", "SET", "repl-backlog-ttl", "1");
        await("a freed backlog")
                .until(() -> cluster.getServer(0).call("INFO", "replication").contains("repl_backlog_active:0"));

        workload.awaitProgress();
        assertEquals(epoch, awaitFullReplication(clientA, 3).epoch());
        workload.assertAllStoredAndDelivered();
    }

    private RedisServer cloneServer(RedisServer node) {
        RedisServer clone = cloneServers.add(RedisServer.builder().options(OPTIONS));
        replaceData(clone, node);
        return clone;
    }

    private static void replaceData(RedisServer server, RedisServer source) {
        server.call("REPLICAOF", "127.0.0.1", Integer.toString(source.port()));
        await("a full sync").until(() -> server.call("INFO", "replication").contains("master_link_status:up"));
        server.call("REPLICAOF", "NO", "ONE");
    }
}
