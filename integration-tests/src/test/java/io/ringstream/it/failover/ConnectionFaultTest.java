package io.ringstream.it.failover;

import static io.ringstream.it.Await.await;
import static io.ringstream.it.TestCluster.awaitFullReplication;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.RecordStream;
import io.ringstream.StreamOptions;
import io.ringstream.StreamOptions.Format;
import io.ringstream.it.ClusterTest;
import io.ringstream.it.RedisInspector;
import io.ringstream.testkit.FaultNetwork;
import io.ringstream.testkit.Violation;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ConnectionFaultTest extends ClusterTest {
    @ParameterizedTest
    @EnumSource
    void appendWithLostReplyFromAnyReplicaIsStoredOnce(Format format) {
        clientA = cluster.start(3).connect("a");
        RecordStream orders = clientA.stream(STREAM, new StreamOptions(1, 3, format));
        long offset = 0;

        for (String node : orders.locate("key").nodes()) {
            var dropped = cluster.network.dropNextReply("a", node, request -> request.contains("the-payload"));
            assertEquals(
                    ++offset,
                    workload.publish(clientA, "key", "the-payload").join().offset());
            assertTrue(dropped.isDone());
        }

        workload.assertAllStoredAndDelivered();
        assertEquals(3, orders.length());
        cluster.servers.forEach(server -> assertEquals(3, RedisInspector.countEntries(server)));
    }

    @Test
    void clusterStateUpdateWithLostRepliesIsAppliedOnce() {
        clientA = cluster.start(3).connect("a");
        var dropped = cluster.servers.stream()
                .map(node -> cluster.network.dropNextReply("a", node.address(), request -> request.contains(STREAM)))
                .toList();

        clientA.stream(STREAM, StreamOptions.defaults());

        await("the drops").until(() -> dropped.stream().allMatch(CompletableFuture::isDone));
        assertEquals(1, clientA.streams().size());
        workload.publish(clientA, 100, 0).assertAllStoredAndDelivered();
    }

    @ParameterizedTest
    @EnumSource
    void repeatedConnectionResetsCauseNoLossOrDuplicate(Format format) {
        cluster.start(3);
        startWorkload(format);
        cluster.network.delay(FaultNetwork.ANYONE, FaultNetwork.ANYONE, Duration.ofMillis(5));

        for (int i = 0; i < 12; i++) {
            cluster.network.reset(FaultNetwork.ANYONE, cluster.getServer(i % 3).address());
            workload.runFor(Duration.ofMillis(100));
        }

        workload.awaitProgress();
        workload.assertAllStoredAndDelivered();
    }

    @Test
    void blackholedConnectionsAreReplaced() {
        cluster.start(3);
        startWorkload(Format.PACKED);

        cluster.network.strand(FaultNetwork.ANYONE, FaultNetwork.ANYONE);

        workload.awaitProgress();
        awaitFullReplication(clientA, 3);
        // Leases can expire before the connections are replaced.
        workload.assertAllStoredAndDelivered(Violation.DUPLICATED);
    }

    @Test
    void idleConsumerResumesAfterItsConnectionsAreBlackholed() {
        clientA = cluster.start(3).connect("a");
        clientB = cluster.connect("b");
        workload.consume(clientB, GROUP);
        workload.publish(clientA, 100, 0).awaitProgress();

        cluster.network.strand("b", FaultNetwork.ANYONE);

        workload.awaitProgress();
        workload.assertAllStoredAndDelivered(Violation.DUPLICATED);
    }

    @Test
    void serverIdleTimeoutCausesNoWarningOrViewChange() {
        clientA = cluster.start(3, "--timeout", "1").connect("a");
        workload.consume(clientA, GROUP);
        workload.publish(clientA, 100, 0).runFor(Duration.ofMillis(2500));

        workload.awaitProgress();

        workload.assertAllStoredAndDelivered();
        assertEquals(log.findLines("Created the new, empty cluster"), log.findLines(" WARN "));
        assertEquals(1, log.findLines("Epoch").size(), log::toString);
    }

    @Test
    void packetLossCausesNoEviction() {
        cluster.start(3);
        startWorkload(Format.PACKED);
        long epoch = clientA.status().epoch();

        cluster.network.loss(FaultNetwork.ANYONE, FaultNetwork.ANYONE, 0.05);
        workload.runFor(Duration.ofSeconds(3));
        cluster.network.heal();

        workload.assertAllStoredAndDelivered();
        assertEquals(epoch, clientA.status().epoch(), log::toString);
    }
}
