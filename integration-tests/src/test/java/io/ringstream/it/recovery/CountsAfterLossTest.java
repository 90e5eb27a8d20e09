package io.ringstream.it.recovery;

import static io.ringstream.it.Await.await;
import static io.ringstream.it.TestCluster.awaitFullReplication;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.ringstream.RecordStream;
import io.ringstream.RingstreamException;
import io.ringstream.Start;
import io.ringstream.StreamActivity;
import io.ringstream.StreamOptions;
import io.ringstream.it.ClusterTest;
import io.ringstream.testkit.RedisServer;
import java.util.List;
import org.junit.jupiter.api.Test;

class CountsAfterLossTest extends ClusterTest {
    @Test
    void lengthAndLagExcludeLostSealedSegments() {
        clientA = cluster.start(3).connect("a");
        RecordStream orders = clientA.stream(STREAM, StreamOptions.defaults().withPartitions(8));
        orders.group(GROUP).create();
        workload.publish(clientA, 1000, 0);
        cluster.getServer(0).kill();
        awaitEviction(clientA, cluster.getServer(0));
        cluster.getServer(0).restart();
        awaitFullReplication(clientA, 3);
        awaitCounts(1000, orders);

        cluster.network.isolate("a");
        cluster.servers.forEach(RedisServer::restartEmpty);
        cluster.network.heal();
        awaitFullReplication(clientA, 3);

        awaitCounts(0, orders);
        orders.dismissLosses();
        awaitCounts(0, orders);
        workload.publish(clientA, 30, 0);
        awaitCounts(30, orders);
    }

    /** Metrics take the lag from {@code describe}, and the dashboard takes both counts from {@code activity}. */
    private void awaitCounts(long expected, RecordStream orders) {
        await(expected + " records")
                .ignoreExceptionsInstanceOf(RingstreamException.class)
                .untilAsserted(() -> {
                    assertEquals(expected, orders.length());
                    assertEquals(expected, orders.group(GROUP).describe().lag());
                    assertEquals(expected, orders.group(GROUP).lagFrom(Start.BEGINNING));
                    StreamActivity activity = clientA.activity().getFirst();
                    assertEquals(
                            List.of(expected),
                            activity.groups().stream()
                                    .map(StreamActivity.Group::lag)
                                    .toList());
                    assertEquals(
                            expected,
                            activity.partitions().stream()
                                    .mapToLong(partition -> partition.stored() == null ? -1 : partition.stored())
                                    .sum());
                });
    }
}
