package io.ringstream.it.recovery;

import static io.ringstream.it.Await.await;
import static io.ringstream.it.TestCluster.awaitFullReplication;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.ClusterStatus;
import io.ringstream.RecordId;
import io.ringstream.RecordStream;
import io.ringstream.StreamOptions;
import io.ringstream.StreamOptions.Format;
import io.ringstream.it.ClusterTest;
import io.ringstream.testkit.RedisServer;
import io.ringstream.testkit.Violation;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * All replicas are lost at once, which the guarantees do not cover. The cluster must report the loss once and accept
 * writes again.
 */
class TotalLossTest extends ClusterTest {
    @ParameterizedTest
    @CsvSource({"1, PACKED", "3, PACKED", "3, PLAIN"})
    void flushOfAllNodesIsReportedOnceAndClusterRecovers(int nodeCount, Format format) {
        assertRecoveryFromTotalLoss(nodeCount, format, node -> node.call("FLUSHALL"));
    }

    @Test
    void emptyRestartOfAllNodesIsReportedOnceAndClusterRecovers() {
        assertRecoveryFromTotalLoss(3, Format.PACKED, RedisServer::restartEmpty);
    }

    @ParameterizedTest
    @EnumSource
    void rollbackOfAllNodesKeepsSnapshotRecordsAndDeliversNewOnes(Format format) {
        clientA = cluster.start(3).connect("a");
        clientA.stream(STREAM, StreamOptions.defaults().withFormat(format));
        workload.consume(clientA, GROUP);
        workload.publish(clientA, 300, 0);
        cluster.servers.forEach(node -> node.call("SAVE"));
        clientA.nodes().add(cluster.getServer(0).uri(), 3, "");
        workload.publish(clientA, 200, 0);
        await("the group to catch up").until(() -> workload.ledger.missing(GROUP) == 0);

        cluster.servers.forEach(RedisServer::kill);
        cluster.servers.forEach(RedisServer::restart);

        awaitFullReplication(clientA, 3);
        workload.publish(clientA, 300, 0);
        assertLostCount(200);
        await("the group to catch up").untilAsserted(() -> assertEquals(0, workload.ledger.missing(GROUP)));
        workload.ledger.report(GROUP).assertClean(Violation.DUPLICATED);
    }

    @Test
    void flushOfTwoNodesReportsOnlyPartitionsWithoutSurvivingReplica() {
        clientA = cluster.start(3).connect("a");
        RecordStream orders = clientA.stream(STREAM, StreamOptions.defaults().withPartitions(8));
        String survivor = cluster.getServer(2).address();
        Map<Integer, Integer> lostCountByPartition = new HashMap<>();
        for (int i = 0; i < 100; i++) {
            int partition = workload.publish(clientA, "key-" + i, "").join().partition();
            if (!orders.locate("key-" + i).nodes().contains(survivor)) {
                lostCountByPartition.merge(partition, 1, Integer::sum);
            }
        }

        cluster.network.isolate("a");
        cluster.getServer(0).call("FLUSHALL");
        cluster.getServer(1).call("FLUSHALL");
        cluster.network.heal();

        List<String> problems = awaitFullReplication(clientA, 3).problems();
        assertEquals(lostCountByPartition.size() + 1, problems.size(), problems::toString);
        assertContains(problems.getLast(), "no loss was detected");
        lostCountByPartition
                .keySet()
                .forEach(partition -> assertContains(problems, "partition " + partition + " may have lost records"));
        workload.publish(clientA, 100, 0);
        assertLostCount(lostCountByPartition.values().stream()
                .mapToInt(Integer::intValue)
                .sum());

        List<String> notices = orders.listLosses();
        assertEquals(8, notices.size(), notices::toString);
        for (int partition = 0; partition < 8; partition++) {
            assertContains(
                    notices.get(partition),
                    "partition " + partition + " ",
                    lostCountByPartition.containsKey(partition) ? "no replica" : "no loss was detected");
        }
        assertEquals(notices, orders.dismissLosses());
        assertEquals(List.of(), awaitFullReplication(clientA, 3).problems());
    }

    /**
     * Asserts that a new group receives all but {@code expectedLostCount} records once and in order, and that the
     * stream's length agrees.
     */
    private void assertLostCount(int expectedLostCount) {
        workload.consume(clientA, "later");
        await("the surviving records")
                .untilAsserted(() -> assertEquals(expectedLostCount, workload.ledger.missing("later")));
        await("no lag")
                .until(() -> clientA.stream(STREAM).group("later").describe().lag() == 0);
        assertEquals(expectedLostCount, workload.ledger.report("later").lost());
        workload.ledger.report("later").assertClean(Violation.LOST);
        assertEquals(
                workload.ledger.acknowledged() - expectedLostCount,
                clientA.stream(STREAM).length());
    }

    private void assertRecoveryFromTotalLoss(int nodeCount, Format format, Consumer<RedisServer> fault) {
        clientA = cluster.start(nodeCount).connect("a");
        StreamOptions options = StreamOptions.defaults().withFormat(format);
        clientA.stream(STREAM, options);
        workload.consume(clientA, GROUP);
        workload.publish(clientA, 300, 0).awaitProgress();
        RecordId idBeforeLoss = workload.publish(clientA, "key", "").join();
        await("the group to catch up")
                .until(() -> clientA.stream(STREAM).group(GROUP).describe().lag() == 0);
        String clusterId = clientA.status().clusterId();

        // The agent is isolated so that it cannot repair one node before the next loses its data.
        cluster.network.isolate("a");
        cluster.servers.forEach(fault);
        cluster.network.heal();

        ClusterStatus status = awaitFullReplication(clientA, nodeCount);
        assertEquals(clusterId, status.clusterId());
        assertContains(status.problems(), STREAM, "lost");
        assertTrue(workload.publish(clientA, "key", "").join().millis() > idBeforeLoss.millis());
        workload.awaitProgress();
        workload.ledger.report(GROUP).assertClean();
        assertEquals(options, cluster.connect("b").stream(STREAM).describe().options());
        assertEquals(1, log.findLines(" ERROR ").size(), log::toString);
        assertTrue(log.getLines().size() < 10, log::toString);
    }
}
