package io.ringstream.it;

import static io.ringstream.it.Await.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.Ringstream;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.StreamOptions;
import io.ringstream.StreamOptions.Format;
import io.ringstream.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/**
 * The base class of tests that have their own cluster and one stream. A test also fails if its clients log an
 * unexpected failure or more than {@code MAX_LOG_LINES} lines.
 */
@Execution(ExecutionMode.CONCURRENT)
public abstract class ClusterTest {
    protected static final String STREAM = "orders";
    protected static final String GROUP = "billing";
    /** The publish timeout of tests that expect publishes to fail. */
    protected static final Duration SHORT_TIMEOUT = Duration.ofSeconds(3);

    private static final int MAX_LOG_LINES = 100;

    @RegisterExtension
    protected final TestCluster cluster = new TestCluster();

    protected final Workload workload = cluster.createWorkload(STREAM);
    protected LogCapture log;
    /** The clients that {@link #startWorkload} connects, named "a" and "b" on the fault network. */
    protected Ringstream clientA;

    protected Ringstream clientB;

    @BeforeEach
    final void startLogCapture(TestInfo test) {
        log = LogCapture.start(test.getTestMethod().orElseThrow().getName()
                + (test.getDisplayName().startsWith("[") ? test.getDisplayName() : ""));
    }

    @AfterEach
    final void assertLogIsClean() {
        cluster.close();
        assertEquals(List.of(), log.findLines("Unexpected"));
        assertTrue(log.getLines().size() <= MAX_LOG_LINES, log::toString);
    }

    protected final void startWorkload(Format format) {
        startWorkload(StreamOptions.defaults().withFormat(format));
    }

    /** Connects two clients that both publish and consume, and waits until their assignment is balanced. */
    protected final void startWorkload(StreamOptions options) {
        clientA = cluster.connect("a");
        clientB = cluster.connect("b");
        startWorkloadOnClients(options);
    }

    /** Does the same as {@link #startWorkload}, with the {@code clientA} and {@code clientB} that the test connected. */
    protected final void startWorkloadOnClients(StreamOptions options) {
        clientA.stream(STREAM, options);
        workload.consume(clientA, GROUP);
        workload.consume(clientB, GROUP);
        workload.publishFrom(clientA, clientB);
        awaitBalancedAssignment(clientA, clientB);
        workload.awaitProgress();
    }

    /** Waits until the partitions are evenly assigned to the first subscriptions of {@code clients}. */
    protected static void awaitBalancedAssignment(Ringstream... clients) {
        int partitionCount = clients[0].stream(STREAM).describe().options().partitions();
        await("a balanced assignment").untilAsserted(() -> {
            int totalCount = 0;
            for (Ringstream client : clients) {
                int assignedCount = getAssignedPartitions(client).size();
                assertEquals((double) partitionCount / clients.length, assignedCount, 1, () -> "" + client.health());
                totalCount += assignedCount;
            }
            assertEquals(partitionCount, totalCount);
        });
    }

    protected static List<Integer> getAssignedPartitions(Ringstream client) {
        return client.health().subscriptions().get(0).partitions();
    }

    /** Waits until the view assigns no replica to {@code server}. */
    protected static void awaitEviction(Ringstream client, RedisServer server) {
        await("the eviction of " + server).untilAsserted(() -> {
            var status = client.status();
            assertTrue(
                    status.nodes().stream()
                            .anyMatch(node -> node.address().equals(server.address()) && node.copies() == 0),
                    status::toString);
        });
    }

    /** Finds a key whose replica addresses, head first, match {@code predicate}. */
    protected static String findKeyByReplicas(Ringstream client, Predicate<List<String>> predicate) {
        return IntStream.range(0, 1000)
                .mapToObj(i -> "key-" + i)
                .filter(key -> predicate.test(client.stream(STREAM).locate(key).nodes()))
                .findFirst()
                .orElseThrow();
    }

    protected static RingstreamException assertFails(Reason reason, Executable action, String... expectedParts) {
        RingstreamException failure = assertThrows(RingstreamException.class, action);
        assertEquals(reason, failure.reason(), failure::getMessage);
        assertContains(failure.getMessage(), expectedParts);
        return failure;
    }

    protected static void assertContains(Object text, String... expectedParts) {
        for (String part : expectedParts) {
            assertTrue(text.toString().contains(part), () -> "'" + part + "' is missing from: " + text);
        }
    }
}
