package io.ringstream.it.deployments;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.ringstream.Ringstream;
import io.ringstream.StreamOptions;
import io.ringstream.it.ClusterTest;
import io.ringstream.testkit.RedisServer;
import io.ringstream.testkit.ReplicationGroup;
import java.util.List;
import java.util.function.Supplier;

/** The base class of tests whose nodes are primaries with Redis replicas. */
abstract class DeploymentTest extends ClusterTest {
    /** The system property that enables the tests that are too long for CI. */
    static final String FULL_RUN_PROPERTY = "deployments.full";

    static final int PARTITION_COUNT = 12;

    /** Connects two clients that both publish and consume, and waits until their assignment is balanced. */
    final void startWorkload(Supplier<Ringstream.Builder> builders) {
        clientA = cluster.connectDirectly(builders.get());
        clientB = cluster.connectDirectly(builders.get());
        startWorkloadOnClients(StreamOptions.defaults().withPartitions(PARTITION_COUNT));
    }

    /** Kills the primary of {@code group} after it has acknowledged records that its replica lacks, and returns it. */
    final RedisServer killPrimaryWithLaggingReplica(ReplicationGroup group) {
        RedisServer primary = group.getPrimary();
        group.pauseReplication();
        workload.awaitProgress();
        primary.kill();
        return primary;
    }

    /** Asserts the guarantees, that no publish failed, and that there is no loss notice or other problem. */
    final void assertNothingLost() {
        workload.assertAllStoredAndDelivered();
        assertEquals(List.of(), clientA.stream(STREAM).listLosses());
        assertEquals(List.of(), clientA.status().problems());
    }
}
