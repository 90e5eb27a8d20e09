package io.ringstream.it.resize;

import static io.ringstream.it.Await.await;
import static io.ringstream.it.TestCluster.awaitFullReplication;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.DrainProgress;
import io.ringstream.RecordStream;
import io.ringstream.Ringstream;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.StreamOptions;
import io.ringstream.StreamOptions.Format;
import io.ringstream.it.ClusterTest;
import io.ringstream.it.RedisInspector;
import io.ringstream.testkit.FaultNetwork;
import io.ringstream.testkit.RedisServer;
import io.ringstream.testkit.Violation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class RemovalTest extends ClusterTest {
    @Test
    void drainReportsProgressAndEmptiesNode() {
        clientA = cluster.start(3).connect("a");
        workload.publish(clientA, 5000, 2000);
        RedisServer node = cluster.getServer(0);
        cluster.network.delay("a", node.address(), Duration.ofMillis(5));
        List<DrainProgress> progress = new ArrayList<>();

        clientA.nodes().remove(node.uri(), progress::add);

        assertTrue(
                progress.stream().anyMatch(update -> update.partitionsLeft() > 0 && update.bytesLeft() > 0),
                progress::toString);
        assertEquals(new DrainProgress(0, 0), progress.get(progress.size() - 1));
        assertEquals(0, RedisInspector.countEntries(node));
        node.kill();
        assertEquals(0, clientA.status().underReplicated());
        workload.assertAllStoredAndDelivered();
    }

    @Test
    void drainOfIsolatedAgentIsCompletedByAnotherAgent() {
        clientA = cluster.start(3).connect("a");
        workload.publish(clientA, 5000, 2000);
        long initialBytes = RedisInspector.countBytes(cluster.getServer(1));
        cluster.network.delay("a", FaultNetwork.ANYONE, Duration.ofMillis(10));
        var draining = CompletableFuture.runAsync(
                () -> clientA.nodes().remove(cluster.getServer(0).uri()), task -> new Thread(task).start());
        await("the first copied entries")
                .until(() -> RedisInspector.countBytes(cluster.getServer(1)) > initialBytes + 500_000);
        cluster.network.isolate("a");
        assertFalse(draining.isDone());

        clientB = cluster.connect("b");

        await("the removal").until(() -> clientB.status().nodes().size() == 2);
        cluster.network.heal();
        draining.join();
        cluster.getServer(0).kill();
        workload.assertAllStoredAndDelivered();
    }

    @Test
    void staleConfigurationFindsClusterAndDoesNotReaddRemovedNode() {
        clientA = cluster.start(3).connect("a");
        workload.publish(clientA, 300, 0);
        RedisServer removed = cluster.getServer(0);
        clientA.nodes().remove(removed.uri());

        clientB = cluster.connect("b", Ringstream.builder().redis("localhost:" + removed.port()));
        assertEquals(clientA.status().clusterId(), clientB.status().clusterId());
        removed.restartEmpty();
        Ringstream clientC = cluster.connect("c");

        await("a constant node count")
                .during(Duration.ofSeconds(1))
                .until(() -> clientC.status().nodes().size() == 2);
        assertEquals("0", removed.call("DBSIZE"));
        clientC.nodes().add(removed.uri());
        awaitFullReplication(clientB, 3);
        workload.assertAllStoredAndDelivered();
    }

    @Test
    void invalidRemovalIsRejectedWithReason() {
        clientA = cluster.start(1).connect("a");
        workload.publish(clientA, 10, 0);
        String onlyNode = cluster.getServer(0).uri();
        RedisServer nonMember = cluster.addServer();

        assertFails(Reason.CONFLICT, () -> clientA.nodes().remove(onlyNode), "the last node");
        assertFails(Reason.CONFLICT, () -> clientA.nodes().giveUp(List.of(onlyNode)), "is still reachable");
        assertFails(Reason.NOT_FOUND, () -> clientA.nodes().remove(nonMember.uri()), nonMember + " is not a node");
        workload.assertAllStoredAndDelivered();
    }

    @Test
    void failedNodeIsRemovedWithoutForce() {
        cluster.start(3);
        startWorkload(Format.PACKED);
        cluster.getServer(0).kill();

        clientA.nodes().remove(cluster.getServer(0).uri());

        assertEquals(List.of(), awaitFullReplication(clientA, 2).problems());
        workload.assertAllStoredAndDelivered();
    }

    @Test
    void forcedRemovalOfOneOfTwoNodesLosesNothingAndIsPermanent() {
        cluster.start(2);
        startWorkload(Format.PACKED);
        RedisServer node = cluster.getServer(0);
        node.freeze();

        assertEquals(List.of(), clientA.nodes().costOfGivingUp(List.of(node.uri())));
        clientA.nodes().giveUp(List.of(node.uri()));
        workload.awaitProgress();
        node.thaw();

        workload.publish(cluster.connect("c"), 100, 0);
        assertEquals(1, awaitFullReplication(clientB, 1).nodes().size());
        workload.assertAllStoredAndDelivered(Violation.DUPLICATED);
    }

    @Test
    void forcedRemovalOfOnlyReplicaPredictsAndReportsLoss() {
        clientA = cluster.start(3).connect("a");
        RecordStream orders = clientA.stream(STREAM, new StreamOptions(3, 1, Format.PACKED));
        RedisServer node = cluster.getServer(orders.locate("key").nodes().get(0));
        int partition = orders.add("key", Map.of("item", "lost")).partition();
        node.kill();

        List<String> predictedLosses = clientA.nodes().costOfGivingUp(List.of(node.uri()));
        clientA.nodes().giveUp(List.of(node.uri()));
        orders.add("key", Map.of("item", "later"));

        assertEquals(1, predictedLosses.size());
        assertContains(predictedLosses, STREAM, "partition " + partition);
        assertContains(clientA.status().problems(), "partition " + partition, "lost");
        List<String> received = new CopyOnWriteArrayList<>();
        orders.group(GROUP).subscribe(record -> received.add(record.get("item")));
        await("the later record").until(() -> received.equals(List.of("later")));
        assertContains(log.findLines(" ERROR "), "partition " + partition, "lost");
    }

    @Test
    void drainCompletesWhenNodeFails() {
        clientA = cluster.start(3).connect("a");
        workload.publish(clientA, 5000, 2000);
        RedisServer node = cluster.getServer(0);

        clientA.nodes().remove(node.uri(), progress -> node.kill());

        awaitFullReplication(clientA, 2);
        workload.assertAllStoredAndDelivered();
    }

    @Test
    void forcedRemovalOfMajorityLosesNothingWithReplicationFactorThree() {
        clientA = cluster.start(3).connect("a");
        clientA.stream(STREAM, StreamOptions.defaults().withCopies(3));
        workload.consume(clientA, GROUP);
        workload.publish(clientA, 300, 0).awaitProgress();
        workload.closeClient(clientA);
        cluster.getServer(0).kill();
        cluster.getServer(1).kill();
        clientB = cluster.connect("b");
        List<String> failedNodes =
                List.of(cluster.getServer(0).uri(), cluster.getServer(1).uri());

        assertFails(
                Reason.NO_MAJORITY,
                () -> clientB.nodes().giveUp(failedNodes.subList(0, 1)),
                cluster.getServer(1).address());
        List<String> predictedLosses = clientB.nodes().costOfGivingUp(failedNodes);
        assertEquals(1, predictedLosses.size(), predictedLosses::toString);
        assertContains(predictedLosses, "a view that the other nodes never received");
        clientB.nodes().giveUp(failedNodes);

        workload.consume(clientB, GROUP);
        workload.publish(clientB, 300, 0).assertAllStoredAndDelivered();
        List<String> problems = awaitFullReplication(clientB, 1).problems();
        assertContains(problems, "no loss was detected");
        assertFalse(problems.toString().contains("may have lost"), problems::toString);
    }
}
