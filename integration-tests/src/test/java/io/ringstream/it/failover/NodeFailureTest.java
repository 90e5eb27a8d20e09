package io.ringstream.it.failover;

import static io.ringstream.it.TestCluster.awaitFullReplication;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.ClientHealth;
import io.ringstream.StreamOptions.Format;
import io.ringstream.it.ClusterTest;
import io.ringstream.testkit.FaultNetwork;
import io.ringstream.testkit.RedisServer;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * One of three nodes fails under load and rejoins. A second node then fails, which loses records unless the first was
 * repaired.
 */
class NodeFailureTest extends ClusterTest {
    @ParameterizedTest
    @EnumSource
    void killedNodeFailsOverAndRejoinsEmpty(Format format) {
        assertFailoverAndRejoin(format, RedisServer::kill, RedisServer::restartEmpty);
    }

    @ParameterizedTest
    @EnumSource
    void pausedNodeFailsOverAndRejoinsAfterResume(Format format) {
        assertFailoverAndRejoin(format, RedisServer::freeze, RedisServer::thaw);
    }

    @ParameterizedTest
    @EnumSource
    void partitionedNodeFailsOverDespiteDelayedWrites(Format format) {
        assertFailoverAndRejoin(
                format, node -> cluster.network.isolate(node.address()), node -> cluster.network.heal());
    }

    @Test
    void nodeWithLostRepliesFailsOver() {
        assertFailoverAndRejoin(
                Format.PACKED,
                node -> cluster.network.cutOneWay(node.address(), FaultNetwork.ANYONE),
                node -> cluster.network.heal());
    }

    @Test
    void brieflyPausedNodeIsNotEvicted() {
        cluster.start(3);
        startWorkload(Format.PACKED);
        long epoch = clientA.status().epoch();

        for (RedisServer node : cluster.servers) {
            // The server ends the pause itself, so a slow test thread cannot extend it.
            node.call("CLIENT", "PAUSE", "500", "ALL");
            workload.awaitProgress();
        }

        workload.assertAllStoredAndDelivered();
        assertEquals(epoch, clientA.status().epoch(), log::toString);
    }

    @Test
    void singleAgentFailoverReportsDegraded() {
        clientA = cluster.start(3).connect("a");
        workload.consume(clientA, GROUP);
        workload.publishFrom(clientA).awaitProgress();
        RedisServer node = cluster.getServer(0);
        int initialLineCount = log.getLines().size();

        node.kill();
        workload.awaitProgress();
        awaitFullReplication(clientA, 2);

        workload.assertAllStoredAndDelivered();
        assertEquals(ClientHealth.State.DEGRADED, clientA.health().state());
        assertContains(clientA.health().problems(), node + " refuses connections");
        assertContains(log, node + " is down");
        assertTrue(log.getLines().size() - initialLineCount <= 2, log::toString);
    }

    @Test
    void clientConnectsWhileFailedNodeIsStillInView() {
        clientA = cluster.start(3).connect("a");
        workload.publish(clientA, 300, 0).closeClient(clientA);
        cluster.getServer(0).kill();

        clientB = cluster.connect("b");

        workload.consume(clientB, GROUP);
        workload.publish(clientB, 300, 0).assertAllStoredAndDelivered();
    }

    private void assertFailoverAndRejoin(Format format, Consumer<RedisServer> fault, Consumer<RedisServer> recovery) {
        cluster.start(3);
        startWorkload(format);
        RedisServer node = cluster.getServer(0);

        fault.accept(node);
        awaitEviction(clientA, node);
        workload.awaitProgress();
        recovery.accept(node);
        awaitFullReplication(clientA, 3);
        cluster.getServer(1).kill();
        workload.awaitProgress();

        workload.assertAllStoredAndDelivered();
        assertEquals(
                awaitFullReplication(clientA, 2).ringChecksum(),
                awaitFullReplication(clientB, 2).ringChecksum());
    }
}
