package io.ringstream.it.discovery;

import static io.ringstream.it.Await.await;
import static io.ringstream.it.TestCluster.awaitFullReplication;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.Ringstream;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.StreamOptions;
import io.ringstream.StreamOptions.Format;
import io.ringstream.it.ClusterTest;
import io.ringstream.membership.GossipKey;
import io.ringstream.testkit.FaultNetwork;
import io.ringstream.testkit.Violation;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class GossipTest extends ClusterTest {
    @Test
    void agentBootstrappedFromSeedFailsOverAfterSeedCloses() {
        clientA = cluster.start(3).connect("a");
        clientB = cluster.connect(
                "b", Ringstream.builder().gossipSeeds(clientA.gossipAddress()).gossipKey(clientA.gossipKey()));
        assertEquals(clientA.status().ringChecksum(), clientB.status().ringChecksum());
        workload.consume(clientB, GROUP);
        workload.publishFrom(clientB).awaitProgress();

        clientA.close();
        cluster.getServer(0).kill();

        workload.awaitProgress();
        workload.assertAllStoredAndDelivered();
    }

    @Test
    void missingOrWrongGossipKeyIsReported() {
        clientA = cluster.start(1).connect("a");
        Ringstream.Builder seedBuilder = Ringstream.builder().gossipSeeds(clientA.gossipAddress());

        assertContains(
                assertThrows(IllegalArgumentException.class, () -> cluster.connect("b", seedBuilder)), "gossip key");
        assertFails(
                Reason.UNREACHABLE,
                () -> cluster.connect(
                        "b", seedBuilder.gossipKey(GossipKey.generate().encode())),
                clientA.gossipAddress(),
                "gossip key");
        assertEquals(1, clientA.health().agents());
        assertFalse(log.toString().contains(clientA.gossipKey()));
    }

    @ParameterizedTest
    @EnumSource
    void guaranteesHoldThroughJoinAndFailoverWithoutGossip(Format format) {
        cluster.start(3);
        startWorkload(format);
        cluster.network.cut("a", "b");
        await("the gossip partition")
                .until(() -> clientA.health().agents() == 1 && clientB.health().agents() == 1);

        clientA.nodes().add(cluster.addServer().uri());
        workload.awaitProgress();
        awaitFullReplication(clientB, 4);
        cluster.getServer(0).kill();
        workload.awaitProgress();
        cluster.network.heal();

        await("the merge")
                .until(() -> clientA.health().agents() == 2 && clientB.health().agents() == 2);
        awaitBalancedAssignment(clientA, clientB);
        workload.assertAllStoredAndDelivered();
    }

    @Test
    void agentWithInboundPacketLossCausesNoEviction() {
        cluster.start(3);
        startWorkload(Format.PACKED);
        Ringstream isolated = cluster.connect("isolated");
        workload.consume(isolated, GROUP);
        awaitBalancedAssignment(clientA, clientB, isolated);
        long epoch = clientA.status().epoch();
        List<Integer> initialPartitions = getAssignedPartitions(clientA);

        cluster.network.cutOneWay(FaultNetwork.ANYONE, "isolated");
        await("the reassignment")
                .until(() -> getAssignedPartitions(clientA).size()
                                + getAssignedPartitions(clientB).size()
                        == 64);
        workload.awaitProgress();
        assertTrue(
                getAssignedPartitions(clientA).stream()
                                .filter(initialPartitions::contains)
                                .count()
                        >= initialPartitions.size() - 3,
                () -> initialPartitions + " became " + getAssignedPartitions(clientA));
        cluster.network.heal();

        awaitBalancedAssignment(clientA, clientB, isolated);
        workload.assertAllStoredAndDelivered(Violation.DUPLICATED);
        assertEquals(epoch, isolated.status().epoch(), log::toString);
    }

    @Test
    void agentPartitionedFromOneNodeReleasesPartitionsWithoutEviction() {
        clientA = cluster.start(3).connect("a");
        clientB = cluster.connect("b");
        clientA.stream(STREAM, StreamOptions.defaults());
        workload.consume(clientA, GROUP);
        workload.consume(clientB, GROUP);
        workload.publishFrom(clientA).awaitProgress();
        awaitBalancedAssignment(clientA, clientB);
        long epoch = clientA.status().epoch();

        cluster.network.cut("b", cluster.getServer(0).address());

        workload.awaitProgress();
        workload.runFor(Duration.ofSeconds(1));
        workload.awaitProgress();
        assertEquals(epoch, clientA.status().epoch(), log::toString);
        assertContains(clientB.health().problems(), cluster.getServer(0) + " does not answer");
        cluster.network.heal();
        awaitBalancedAssignment(clientA, clientB);
        workload.assertAllStoredAndDelivered(Violation.DUPLICATED);
    }

    @Test
    void guaranteesHoldWhenAgentsArePartitionedFromDifferentNodes() {
        cluster.start(3);
        startWorkload(Format.PACKED);

        cluster.network.cut("a", "b");
        cluster.network.cut("a", cluster.getServer(0).address());
        cluster.network.cut("b", cluster.getServer(1).address());
        workload.runFor(Duration.ofSeconds(6));
        cluster.network.heal();

        awaitFullReplication(clientA, 3);
        workload.awaitProgress();
        workload.assertAllStoredAndDelivered(Violation.DUPLICATED);
    }
}
