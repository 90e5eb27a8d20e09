package io.ringstream.it.failover;

import static io.ringstream.it.Await.await;
import static io.ringstream.it.TestCluster.awaitFullReplication;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.ringstream.RingstreamException.Reason;
import io.ringstream.StreamOptions;
import io.ringstream.StreamOptions.Format;
import io.ringstream.it.ClusterTest;
import io.ringstream.testkit.RedisServer;
import io.ringstream.testkit.Violation;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletionException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class MajorityTest extends ClusterTest {
    @ParameterizedTest
    @EnumSource
    void twoNodeClusterBlocksWritesUntilFailedNodeRejoins(Format format) {
        cluster.start(2);
        startWorkload(format);
        RedisServer node = cluster.getServer(0);

        node.kill();
        await("the reported problem")
                .untilAsserted(() -> assertContains(clientA.status().problems(), node.address(), "no majority"));
        var blockedPublish = workload.publish(clientA, "key", "");
        await("a warning").untilAsserted(() -> assertContains(log.findLines("no majority"), node.address()));
        assertFalse(blockedPublish.isDone());
        node.restartEmpty();

        blockedPublish.join();
        awaitFullReplication(clientA, 2);
        cluster.getServer(1).restartEmpty();
        workload.awaitProgress();
        // Leases can expire during the outage.
        workload.assertAllStoredAndDelivered(Violation.DUPLICATED);
    }

    @Test
    void withoutMajorityOnlyPartitionsWithAllReplicasReachableAcceptWrites() {
        clientA = cluster.start(4).connect("a", builder -> builder.publishTimeout(SHORT_TIMEOUT));
        workload.consume(clientA, GROUP);
        workload.publish(clientA, 300, 0).awaitProgress();
        List<String> reachableNodes = clientA.stream(STREAM).locate("served").nodes();
        List<RedisServer> unreachableNodes = cluster.servers.stream()
                .filter(node -> !reachableNodes.contains(node.address()))
                .toList();
        String blockedKey = findKeyByReplicas(clientA, nodes -> !reachableNodes.containsAll(nodes));
        long epoch = clientA.status().epoch();

        unreachableNodes.forEach(node -> cluster.network.isolate(node.address()));
        await("the reported problem")
                .untilAsserted(() -> assertContains(clientA.status().problems(), "needs 3 of the 4 nodes", "--force"));

        workload.publish(clientA, "served", "").join();
        await("its delivery").until(() -> workload.ledger.missing(GROUP) == 0);
        Throwable failure = assertThrows(CompletionException.class, workload.publish(clientA, blockedKey, "")::join)
                .getCause();
        assertContains(failure.getMessage(), "does not answer", "majority");
        assertFails(
                Reason.NO_MAJORITY,
                () -> clientA.stream("other", StreamOptions.defaults()),
                unreachableNodes.get(0).address());
        assertEquals(epoch, clientA.status().epoch());

        cluster.network.heal();
        awaitFullReplication(clientA, 4);
        workload.awaitRecovery();
        workload.assertGuaranteesHeld(Violation.DUPLICATED);
    }

    @ParameterizedTest
    @EnumSource
    void networkPartitionWithAgentOnEachSidePreservesKeyOrder(Format format) {
        cluster.start(5);
        startWorkload(format);
        List<String> nodes = cluster.servers.stream().map(RedisServer::address).toList();

        cluster.network.cut("a", "b");
        nodes.subList(0, 2).forEach(node -> cluster.network.cut("a", node));
        nodes.subList(2, 5).forEach(node -> cluster.network.cut("b", node));
        await("the majority's view")
                .until(() -> clientA.health().epoch() == clientB.health().epoch() + 2);
        workload.runFor(Duration.ofSeconds(1));
        cluster.network.heal();

        awaitFullReplication(clientB, 5);
        workload.awaitProgress();
        workload.assertAllStoredAndDelivered(Violation.DUPLICATED);
    }
}
