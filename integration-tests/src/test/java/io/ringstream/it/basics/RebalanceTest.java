package io.ringstream.it.basics;

import static io.ringstream.it.TestCluster.awaitFullReplication;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.ringstream.Ringstream;
import io.ringstream.StreamOptions;
import io.ringstream.StreamOptions.Format;
import io.ringstream.Subscription;
import io.ringstream.it.ClusterTest;
import io.ringstream.testkit.Violation;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RebalanceTest extends ClusterTest {
    @Test
    void rollingDeploymentRebalancesWithoutRedelivery() {
        cluster.start(3);
        startWorkload(Format.PACKED);

        Ringstream clientC = cluster.connect("c");
        workload.consume(clientC, GROUP);
        workload.publishFrom(clientC);
        awaitBalancedAssignment(clientA, clientB, clientC);
        workload.closeClient(clientA);
        awaitBalancedAssignment(clientB, clientC);
        workload.closeClient(clientB);
        awaitBalancedAssignment(clientC);

        workload.awaitProgress();
        workload.assertAllStoredAndDelivered();
    }

    @ParameterizedTest
    @EnumSource
    void partitionsOfIsolatedConsumerAreReassignedAndRebalancedAfterHeal(Format format) {
        cluster.start(3);
        clientA = cluster.connect("a");
        clientB = cluster.connect("b");
        clientA.stream(STREAM, StreamOptions.defaults().withFormat(format));
        workload.consume(clientA, GROUP);
        workload.consume(clientB, GROUP);
        workload.publishFrom(clientA);
        awaitBalancedAssignment(clientA, clientB);
        long epoch = clientA.health().epoch();

        cluster.network.isolate("b");
        awaitBalancedAssignment(clientA);
        workload.awaitProgress();
        cluster.network.heal();
        awaitBalancedAssignment(clientA, clientB);

        workload.awaitProgress();
        workload.assertAllStoredAndDelivered(Violation.DUPLICATED);
        assertEquals(epoch, clientB.status().epoch());
    }

    @Test
    void groupResumesAtCommittedPositionAfterNodeChanges() {
        clientA = cluster.start(3).connect("a");
        Subscription first = workload.consume(clientA, GROUP);
        workload.publish(clientA, 300, 0).awaitProgress();
        first.close();

        cluster.getServer(0).restartEmpty();
        workload.publish(clientA, 300, 0);
        awaitFullReplication(clientA, 3);
        cluster.getServer(1).kill();
        awaitEviction(clientA, cluster.getServer(1));
        workload.consume(cluster.connect("b"), GROUP);

        workload.assertAllStoredAndDelivered();
    }
}
