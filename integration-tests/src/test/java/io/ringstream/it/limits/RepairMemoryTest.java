package io.ringstream.it.limits;

import static io.ringstream.it.Await.await;
import static io.ringstream.it.TestCluster.awaitFullReplication;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.RecordStream;
import io.ringstream.it.ClusterTest;
import io.ringstream.testkit.RedisServer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RepairMemoryTest extends ClusterTest {
    private static final long MAX_BYTES = 32 << 20;
    private static final String[] OPTIONS = {"--maxmemory", Long.toString(MAX_BYTES)};

    private RecordStream stream;
    private int recordCount;

    @Test
    void repairReservesMemoryForWritesAndCompletesAfterJoin() {
        fillNodes(73);
        cluster.connect("c");

        cluster.getServer(0).kill();

        await("the warning").untilAsserted(() -> assertContains(log, "repair waits for memory on"));
        for (RedisServer survivor : List.of(cluster.getServer(1), cluster.getServer(2))) {
            assertTrue(getUsedPercent(survivor) <= 90, survivor + " uses " + getUsedPercent(survivor) + "%");
        }
        publish(200);
        assertTrue(clientA.status().underReplicated() > 0);
        await("the problem")
                .untilAsserted(() -> assertContains(clientA.status().problems(), "repair waits for memory on"));

        clientA.nodes().add(cluster.addServer(OPTIONS).uri());
        clientA.nodes().add(cluster.addServer(OPTIONS).uri());
        awaitFullReplication(clientA, 4);
        assertEquals(recordCount, stream.range().count());
    }

    @Test
    void joinRebalancesNodesAboveRepairMemoryLimit() {
        fillNodes(90);

        clientA.nodes().add(cluster.addServer(OPTIONS).uri());

        await("the rebalance").until(() -> cluster.servers.stream().allMatch(server -> getUsedPercent(server) < 80));
        awaitFullReplication(clientA, 4);
        assertEquals(recordCount, stream.range().count());
    }

    private void fillNodes(int percent) {
        clientA = cluster.start(3, OPTIONS).connect("a");
        clientB = cluster.connect("b");
        stream = clientA.stream(STREAM);
        while (cluster.servers.stream().allMatch(server -> getUsedPercent(server) < percent)) {
            publish(100);
        }
    }

    private void publish(int count) {
        IntStream.range(0, count)
                .mapToObj(_ -> stream.submit("key-" + recordCount++, Map.of("value", new byte[8000])))
                .toList()
                .forEach(CompletableFuture::join);
    }

    private static long getUsedPercent(RedisServer server) {
        String usedBytes = server.call("INFO", "memory").replaceAll("(?s).*used_memory:(\\d+).*", "$1");
        return 100 * Long.parseLong(usedBytes) / MAX_BYTES;
    }
}
