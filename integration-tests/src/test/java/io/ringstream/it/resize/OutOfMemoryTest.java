package io.ringstream.it.resize;

import static io.ringstream.it.Await.await;
import static io.ringstream.it.TestCluster.awaitFullReplication;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.ringstream.PublishException;
import io.ringstream.Ringstream;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.StreamOptions;
import io.ringstream.StreamOptions.Format;
import io.ringstream.it.ClusterTest;
import io.ringstream.it.Workload;
import io.ringstream.testkit.RedisServer;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class OutOfMemoryTest extends ClusterTest {
    private static final String[] MEMORY_LIMIT_OPTIONS = {"--maxmemory", "8mb"};

    @ParameterizedTest
    @EnumSource
    void fullClusterRejectsWritesStaysReadableAndRecoversAfterJoin(Format format) {
        long epoch = fillCluster(format);

        assertEquals(
                Reason.NODE_FULL, ((PublishException) workload.getFailures().get(0)).reason());
        assertContains(workload.getFailures().get(0).getCause(), "is out of memory");
        assertContains(workload.getFailures().get(0), "out of memory");
        assertContains(clientA.health().problems(), "out of memory");
        workload.consume(clientA, GROUP);
        await("the backlog").until(() -> workload.ledger.missing(GROUP) == 0);
        assertEquals(epoch, clientA.status().epoch());

        for (int i = 0; i < 3; i++) {
            clientA.nodes().add(cluster.addServer(MEMORY_LIMIT_OPTIONS).uri());
        }

        await("free memory")
                .untilAsserted(() -> assertEquals(List.of(), clientA.health().problems()));
        workload.awaitRecovery();
        workload.assertGuaranteesHeld();
        assertEquals(0, workload.ledger.report(GROUP).unknown());
    }

    @Test
    void streamDeletionFreesMemoryInFullCluster() {
        fillCluster(Format.PACKED);
        // The nodes have been full for one publish timeout, so these publishes fail immediately.
        workload.publish(clientA, Workload.KEY_COUNT, 3000);

        clientA.stream(STREAM).delete();

        cluster.createWorkload("other").publish(clientA, 300, 0).assertAllStoredAndDelivered();
    }

    @Test
    void fullNodeAppliesBackPressureAndIsReported() {
        cluster.start(3);
        startWorkload(Format.PACKED);
        RedisServer node = cluster.getServer(0);
        long epoch = clientA.status().epoch();

        node.call("CONFIG", "SET", "maxmemory", "1");
        await("back-pressure").until(() -> workload.ledger.pending() > 100);
        Ringstream observer = cluster.connect("observer", Ringstream.Builder::observer);
        assertContains(observer.status().problems(), node + " is out of memory");
        await("a warning").untilAsserted(() -> assertContains(log, node + " is out of memory"));
        node.call("CONFIG", "SET", "maxmemory", "0");

        workload.assertAllStoredAndDelivered();
        assertEquals(epoch, clientA.status().epoch());
    }

    @Test
    void fullClusterRepairsNodeFailureAfterJoin() {
        fillCluster(Format.PACKED);

        cluster.getServer(0).kill();
        clientB = cluster.connect("b");
        workload.consume(clientB, GROUP);
        await("the backlog").until(() -> workload.ledger.missing(GROUP) == 0);
        for (int i = 0; i < 3; i++) {
            clientB.nodes().add(cluster.addServer(MEMORY_LIMIT_OPTIONS).uri());
        }

        awaitFullReplication(clientB, 5);
        cluster.getServer(1).kill();
        workload.assertGuaranteesHeld();
    }

    /** Starts three nodes, publishes until a record is rejected, and returns the initial epoch. */
    private long fillCluster(Format format) {
        clientA = cluster.start(3, MEMORY_LIMIT_OPTIONS).connect("a", builder -> builder.publishTimeout(SHORT_TIMEOUT));
        clientA.stream(STREAM, StreamOptions.defaults().withFormat(format));
        long epoch = clientA.status().epoch();
        await("a rejected publish")
                .until(() -> !workload.publish(clientA, 2 * Workload.KEY_COUNT, 3000)
                        .getFailures()
                        .isEmpty());
        return epoch;
    }
}
