package io.ringstream.it.limits;

import static io.ringstream.it.Await.await;
import static io.ringstream.it.TestCluster.awaitFullReplication;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.Range;
import io.ringstream.RecordStream;
import io.ringstream.RedisStream;
import io.ringstream.Start;
import io.ringstream.StreamOptions;
import io.ringstream.StreamOptions.Format;
import io.ringstream.StreamRecord;
import io.ringstream.Tail;
import io.ringstream.it.ClusterTest;
import io.ringstream.testkit.RedisServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Small records are published first, so that a reader that estimates sizes requests many large records at once. */
class ReplyLimitTest extends ClusterTest {
    private final List<Integer> published = new ArrayList<>();
    private final List<Integer> handled = new CopyOnWriteArrayList<>();
    private RecordStream stream;
    private long largestPollBytes;

    @ParameterizedTest
    @CsvSource({"PACKED, true", "PLAIN, false"})
    void noReadExceedsAFewMegabytesOnTheServer(Format format, boolean hasSizeIndex) {
        createStream(3, format);
        publish(800, 10);
        publish(40, 1_000_000);
        publish(300, 10);
        List<String> replicas = stream.locate("key").nodes();
        RedisServer survivor = cluster.getServer(replicas.getFirst());
        if (!hasSizeIndex) {
            survivor.callForList("KEYS", "*:sizes").forEach(key -> survivor.call("DEL", key));
        }
        survivor.call("CONFIG", "SET", "client-output-buffer-limit", "normal 8mb 0 0");

        cluster.getServer(replicas.getLast()).kill();
        awaitFullReplication(clientA, 2);
        assertEquals(0, countBufferOverruns(survivor), "during repair");

        RedisServer target = cluster.getServer(stream.locate("key").nodes().stream()
                .filter(address -> !address.equals(survivor.address()))
                .findFirst()
                .orElseThrow());
        target.call("CONFIG", "SET", "client-output-buffer-limit", "normal 8mb 0 0");
        assertEveryReaderGetsAllRecords();
        RedisServer destination = cluster.addServer();
        assertEquals(published.size(), stream.exportTo(new RedisStream(destination.uri(), "copy", "key")));
        assertEquals(0, countBufferOverruns(survivor));
        assertEquals(0, countBufferOverruns(target));
    }

    @Test
    void readsShrinkBelowAnOutputBufferLimitWithoutANodeFailure() {
        createStream(1, Format.PACKED);
        publish(260, 10);
        publish(100, 30_000);
        RedisServer server = cluster.getServer(0);
        server.call("CONFIG", "SET", "client-output-buffer-limit", "normal 100kb 0 0");

        assertEveryReaderGetsAllRecords();

        assertTrue(countBufferOverruns(server) > 0);
        assertEquals(List.of(), log.findLines("closed the connection"));
        assertEquals(List.of(), clientA.health().problems());
    }

    @Test
    void recordAboveTheOutputBufferLimitIsReportedWithItsCause() {
        createStream(1, Format.PACKED);
        publish(3, 500_000);
        RedisServer server = cluster.getServer(0);
        server.call("CONFIG", "SET", "client-output-buffer-limit", "normal 100kb 0 0");

        stream.group(GROUP).subscribe(record -> handled.add(getNumber(record)));

        await("the reported problem")
                .untilAsserted(() -> assertContains(clientA.health(), "client-output-buffer-limit"));
        server.call("CONFIG", "SET", "client-output-buffer-limit", "normal 0 0 0");
        await("all records").untilAsserted(() -> assertEquals(published, handled));
    }

    @Test
    void blockingReadIsBoundedWhenItArrivesAfterLargeAppends() {
        createStream(1, Format.PACKED);
        clientB = cluster.connect("b");
        List<Integer> tailed = new ArrayList<>();
        RedisServer server = cluster.getServer(0);
        try (Tail tail = clientB.stream(STREAM).tail(Start.BEGINNING)) {
            publish(300, 10);
            pollAll(tail, tailed);
            server.call("CONFIG", "SET", "client-output-buffer-limit", "normal 8mb 0 0");

            // Its next blocking read reaches the server after the appends.
            cluster.network.delay("b", server.address(), Duration.ofMillis(400));
            publish(30, 1_000_000);
            await("the first large record").until(() -> {
                tail.poll(1, Duration.ZERO).forEach(record -> tailed.add(getNumber(record)));
                return tailed.size() > 302;
            });
            cluster.network.heal();
            pollAll(tail, tailed);
        }

        assertEquals(0, countBufferOverruns(server));
    }

    private void createStream(int nodeCount, Format format) {
        clientA = cluster.start(nodeCount).connect("a");
        stream = clientA.stream(STREAM, new StreamOptions(1, Math.min(2, nodeCount), format));
    }

    /** Publishes synchronously, so that each record is a separate batch. */
    private void publish(int recordCount, int valueBytes) {
        IntStream.range(0, recordCount).forEach(_ -> {
            stream.add("key", Map.of("n", Integer.toString(published.size()), "value", new byte[valueBytes]));
            published.add(published.size());
        });
    }

    private void assertEveryReaderGetsAllRecords() {
        stream.group(GROUP).subscribe(record -> handled.add(getNumber(record)));
        await("the group").untilAsserted(() -> assertEquals(published, handled));
        try (Tail tail = stream.tail(Start.BEGINNING)) {
            pollAll(tail, new ArrayList<>());
        }
        assertEquals(published, stream.range().map(ReplyLimitTest::getNumber).toList());
        assertEquals(
                published.reversed(),
                stream.range(Range.all().reversed())
                        .map(ReplyLimitTest::getNumber)
                        .toList());
    }

    private void pollAll(Tail tail, List<Integer> tailed) {
        await("the tail").untilAsserted(() -> {
            List<StreamRecord> records = tail.poll(10_000, Duration.ofMillis(100));
            largestPollBytes = Math.max(
                    largestPollBytes,
                    records.stream()
                            .mapToLong(record -> record.getBytes("value").length)
                            .sum());
            records.forEach(record -> tailed.add(getNumber(record)));
            assertEquals(published, tailed);
        });
        assertTrue(largestPollBytes < 10 << 20, largestPollBytes + " bytes in one poll");
    }

    private static int getNumber(StreamRecord record) {
        return Integer.parseInt(record.get("n"));
    }

    private static long countBufferOverruns(RedisServer server) {
        try (Stream<String> lines = Files.lines(server.folder().resolve("server.log"))) {
            return lines.filter(line -> line.contains("output buffer limits")).count();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
