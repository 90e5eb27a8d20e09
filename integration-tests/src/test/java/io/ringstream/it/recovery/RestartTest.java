package io.ringstream.it.recovery;

import static io.ringstream.it.Await.await;
import static io.ringstream.it.TestCluster.awaitFullReplication;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.ClusterStatus;
import io.ringstream.Ringstream;
import io.ringstream.StreamOptions.Format;
import io.ringstream.it.ClusterTest;
import io.ringstream.testkit.RedisServer;
import io.ringstream.testkit.Violation;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RestartTest extends ClusterTest {
    @ParameterizedTest
    @EnumSource
    void rollingEmptyRestartLosesNothing(Format format) {
        assertRollingFaultLosesNothing(format, RedisServer::restartEmpty);
    }

    @ParameterizedTest
    @EnumSource
    void rollingFlushLosesNothing(Format format) {
        assertRollingFaultLosesNothing(format, node -> node.call("FLUSHALL"));
    }

    @ParameterizedTest
    @EnumSource
    void rollingRestartFromOldSnapshotLosesNothing(Format format) {
        assertRollingFaultLosesNothing(format, node -> {
            node.call("SAVE");
            workload.awaitProgress();
            node.restart();
        });
    }

    @Test
    void restartWithoutAgentIsReportedAndRepairedByNextAgent() {
        clientA = cluster.start(3).connect("a");
        workload.publish(clientA, 300, 0);
        cluster.getServer(0).call("SAVE");
        workload.publish(clientA, 300, 0).closeClient(clientA);

        cluster.getServer(0).restart();

        ClusterStatus status =
                cluster.connect("observer", Ringstream.Builder::observer).status();
        assertTrue(status.underReplicated() > 0);
        assertContains(status.problems(), cluster.getServer(0) + " has restarted", "no agent is running");
        clientB = cluster.connect("b");
        awaitFullReplication(clientB, 3);
        cluster.getServer(1).kill();
        workload.publish(clientB, 300, 0).assertAllStoredAndDelivered();
    }

    @Test
    void idleConsumerResumesAfterSingleNodeRestart() {
        clientA = cluster.start(1, RedisServer.builder().appendOnly()).connect("a");
        workload.consume(clientA, GROUP);
        workload.publish(clientA, 100, 0).awaitProgress();

        cluster.getServer(0).restart();

        workload.awaitProgress();
        workload.assertAllStoredAndDelivered();
    }

    @ParameterizedTest
    @EnumSource
    void crashOfAllNodesWithAppendOnlyFilesLosesNothing(Format format) {
        cluster.start(3, RedisServer.builder().appendOnly());
        startWorkload(format);

        cluster.servers.forEach(RedisServer::kill);
        cluster.getServer(0).restart();
        cluster.getServer(1).restart();
        await("the reported problem")
                .untilAsserted(() ->
                        assertContains(clientA.status().problems(), cluster.getServer(2) + " refuses", "--force"));
        cluster.getServer(2).restart();

        awaitFullReplication(clientA, 3);
        workload.awaitProgress();
        // Leases can expire during the outage.
        workload.assertAllStoredAndDelivered(Violation.DUPLICATED);
    }

    @Test
    void crashOfAllNodesAndAgentsKeepsRecordsAndPositions() {
        clientA = cluster.start(3, RedisServer.builder().appendOnly()).connect("a");
        workload.consume(clientA, GROUP);
        workload.publish(clientA, 300, 0).awaitProgress();
        workload.closeClient(clientA);

        cluster.servers.forEach(RedisServer::kill);
        cluster.servers.forEach(RedisServer::restart);

        clientB = cluster.connect("b");
        workload.consume(clientB, GROUP);
        workload.publish(clientB, 300, 0).assertAllStoredAndDelivered();
        awaitFullReplication(clientB, 3);
    }

    @Test
    void crashLoopingNodeLosesNothing() {
        cluster.start(3);
        startWorkload(Format.PACKED);

        for (int i = 0; i < 8; i++) {
            cluster.getServer(0).restartEmpty();
            workload.runFor(Duration.ofMillis(40L * i));
        }

        awaitFullReplication(clientA, 3);
        cluster.getServer(1).kill();
        workload.assertAllStoredAndDelivered();
    }

    private void assertRollingFaultLosesNothing(Format format, Consumer<RedisServer> fault) {
        cluster.start(3);
        startWorkload(format);

        for (RedisServer node : cluster.servers) {
            fault.accept(node);
            awaitFullReplication(clientA, 3);
        }

        workload.awaitProgress();
        workload.assertAllStoredAndDelivered();
        assertEquals(List.of(), clientA.status().problems());
        assertEquals(List.of(), log.findLines(" ERROR "));
    }
}
