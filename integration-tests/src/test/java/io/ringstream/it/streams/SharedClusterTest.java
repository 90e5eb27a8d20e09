package io.ringstream.it.streams;

import static io.ringstream.it.Await.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.Delivery;
import io.ringstream.Group;
import io.ringstream.Poller;
import io.ringstream.RecordId;
import io.ringstream.RecordStream;
import io.ringstream.Ringstream;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.StreamOptions;
import io.ringstream.StreamOptions.Format;
import io.ringstream.it.TestCluster;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/**
 * The base class of tests that inject no node fault. They share three servers and two clients, and use separate
 * streams.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Execution(ExecutionMode.CONCURRENT)
abstract class SharedClusterTest {
    private final AtomicInteger streamCount = new AtomicInteger();

    TestCluster cluster;
    Ringstream clientA;
    Ringstream clientB;

    @BeforeAll
    final void startCluster() {
        cluster = new TestCluster().start(3);
        clientA = cluster.connect("a");
        clientB = cluster.connect("b");
    }

    @AfterAll
    final void stopCluster() {
        cluster.close();
    }

    final String generateStreamName() {
        return "stream-" + streamCount.incrementAndGet();
    }

    final RecordStream createStream(int partitionCount) {
        return createStream(partitionCount, Format.PACKED);
    }

    final RecordStream createStream(int partitionCount, Format format) {
        return clientA.stream(generateStreamName(), new StreamOptions(partitionCount, 2, format));
    }

    /** Publishes one record for each name, such as "A1", whose key is the first letter. */
    static List<RecordId> add(RecordStream stream, String... names) {
        return List.of(names).stream()
                .map(name -> stream.add(name.substring(0, 1), Map.of("name", name)))
                .toList();
    }

    /** Configures {@code group} with a retry back-off of 5 to 50 ms. */
    static Group withShortBackOff(Group group) {
        return group.backOff(Duration.ofMillis(5), Duration.ofMillis(50));
    }

    static List<Delivery> poll(Poller poller, int count) {
        return SequencedRecords.poll(poller::poll, count);
    }

    static void awaitSize(int expectedSize, Collection<?> collection) {
        await(expectedSize + " records").untilAsserted(() -> assertEquals(expectedSize, collection.size()));
    }

    static void awaitLag(long expectedLag, Group group) {
        await("a lag of " + expectedLag)
                .ignoreExceptionsInstanceOf(RingstreamException.class)
                .untilAsserted(() -> assertEquals(expectedLag, group.describe().lag()));
    }

    static void assertFails(Reason reason, Executable action, String... expectedParts) {
        RingstreamException failure = assertThrows(RingstreamException.class, action);
        assertEquals(reason, failure.reason(), failure::getMessage);
        for (String part : expectedParts) {
            assertTrue(failure.getMessage().contains(part), failure::getMessage);
        }
    }
}
