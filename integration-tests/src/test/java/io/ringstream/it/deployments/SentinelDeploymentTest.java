package io.ringstream.it.deployments;

import static io.ringstream.it.Await.await;
import static io.ringstream.it.TestCluster.awaitFullReplication;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import io.ringstream.Credentials;
import io.ringstream.Pem;
import io.ringstream.RecordId;
import io.ringstream.Ringstream;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.StreamOptions;
import io.ringstream.it.Workload;
import io.ringstream.testkit.CertificateAuthority;
import io.ringstream.testkit.RedisServer;
import io.ringstream.testkit.ReplicationGroup;
import io.ringstream.testkit.SentinelGroup;
import io.ringstream.testkit.Violation;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** The guarantees under load on primaries that Sentinel manages. */
class SentinelDeploymentTest extends DeploymentTest {
    private SentinelGroup sentinel;

    @AfterEach
    void closeClientsAndServers() {
        try (var _ = sentinel) {
            cluster.close();
        }
    }

    @Test
    void threeNodesLoseNothingThroughFailovers() {
        sentinel = SentinelGroup.builder()
                .masters(3)
                .password("data")
                .sentinelPassword("sentinel")
                .start();
        assertFails(Reason.DENIED, () -> createBuilder().connect(), "Sentinel");
        startWorkload(() -> createBuilder().sentinelCredentials(() -> new Credentials("default", "sentinel")));

        killPrimaryWithLaggingReplica(sentinel.getMaster(0));
        sentinel.getMaster(0).awaitPromotion();
        awaitRecovery(3);

        failOverWithRunningPrimary(sentinel.getMaster(1));
        awaitRecovery(3);

        assertNothingLost();
    }

    @Test
    void singleNodeContinuesAfterFailoverAndReportsPossibleLoss() {
        sentinel = SentinelGroup.start(1);
        ReplicationGroup master = sentinel.getMaster(0);
        clientA = cluster.connect("a", createBuilder());
        clientA.stream(STREAM, StreamOptions.defaults().withPartitions(4));
        workload.consume(clientA, GROUP);
        Map<Integer, RecordId> lastReplicatedIds = new HashMap<>();
        for (int i = 0; i < Workload.KEY_COUNT; i++) {
            RecordId id = workload.publish(clientA, "key-" + i, "").join();
            lastReplicatedIds.put(id.partition(), id);
        }
        master.awaitReplication();
        master.pauseReplication();
        workload.publish(clientA, 200, 0).awaitProgress();

        master.getPrimary().kill();
        sentinel.failOver(master);
        workload.publishFrom(clientA);
        awaitRecovery(1);

        workload.stopPublishing();
        await("the group to catch up")
                .until(() -> workload.ledger.pending() == 0 && workload.ledger.missing(GROUP) == 0);
        workload.ledger.report(GROUP).assertClean(Violation.DUPLICATED);
        assertEquals(List.of(), workload.getFailures());
        assertContains(clientA.status().problems(), "cannot be proved that no record was lost");
        // Each notice names the last record that the replica had.
        List<String> notices = clientA.stream(STREAM).listLosses();
        assertEquals(4, notices.size(), notices::toString);
        lastReplicatedIds.values().forEach(id -> assertContains(notices, "may have lost records after " + id));
    }

    @Test
    @EnabledIfSystemProperty(named = FULL_RUN_PROPERTY, matches = "true")
    void singleNodeReportsPossibleLossToClientThatConnectsAfterFailover() {
        sentinel = SentinelGroup.start(1);
        clientA = cluster.connect("a", createBuilder());
        workload.publish(clientA, 300, 0).closeClient(clientA);
        sentinel.getMaster(0).awaitReplication();

        sentinel.failOver(sentinel.getMaster(0));
        clientB = cluster.connect("b", createBuilder());
        workload.publish(clientB, 300, 0);

        workload.assertAllStoredAndDelivered();
        assertContains(awaitFullReplication(clientB, 1).problems(), "no loss was detected");
    }

    @Test
    @EnabledIfSystemProperty(named = FULL_RUN_PROPERTY, matches = "true")
    void singleNodeReportsWritesThatFormerPrimaryAcknowledged() {
        sentinel = SentinelGroup.start(1);
        startWorkload(this::createBuilder);

        failOverWithRunningPrimary(sentinel.getMaster(0));
        awaitRecovery(1);

        assertFalse(clientA.stream(STREAM).listLosses().isEmpty());
        assertEquals(List.of(), workload.getFailures());
    }

    @Test
    @EnabledIfSystemProperty(named = FULL_RUN_PROPERTY, matches = "true")
    void nodesWorkOverTlsWhileSentinelsAreDown(@TempDir Path directory) {
        CertificateAuthority authority = CertificateAuthority.create(directory);
        sentinel = SentinelGroup.builder()
                .masters(3)
                .tls(authority.issue("IP:127.0.0.1"), authority)
                .failureTimeout(Duration.ofSeconds(5))
                .start();
        startWorkload(() -> createBuilder().tls(Pem.trust(authority.certificate()), null));

        sentinel.getSentinels().getFirst().kill();
        killPrimaryWithLaggingReplica(sentinel.getMaster(2));
        sentinel.getMaster(2).awaitPromotion();
        awaitRecovery(3);

        RedisServer primary = sentinel.getMaster(0).getPrimary();
        sentinel.getSentinels().forEach(RedisServer::kill);
        primary.call("CLIENT", "KILL", "TYPE", "normal");
        awaitRecovery(3);

        assertNothingLost();
    }

    private Ringstream.Builder createBuilder() {
        return Ringstream.builder().redis(String.join(",", sentinel.getUris()));
    }

    /** Both servers are primaries until Sentinel reconfigures the former one, whose last writes are then discarded. */
    private void failOverWithRunningPrimary(ReplicationGroup master) {
        sentinel.failOver(master);
        master.awaitReplication();
    }

    private void awaitRecovery(int nodeCount) {
        workload.awaitProgress();
        awaitFullReplication(clientA, nodeCount);
        workload.awaitProgress();
    }
}
