package io.ringstream.it.limits;

import static io.ringstream.it.Await.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.Delivery;
import io.ringstream.Poller;
import io.ringstream.RecordStream;
import io.ringstream.Ringstream;
import io.ringstream.testkit.Child;
import io.ringstream.testkit.RedisServers;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A poller that does not poll, in a JVM with a small heap. */
class FetchBufferTest {
    private static final int RECORD_COUNT = 128;
    private static final long LIMIT_BYTES = 48 << 20;

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void fetchedRecordsStayWithinTheDocumentedLimit(boolean hasBacklog, @TempDir Path directory) {
        try (RedisServers servers = RedisServers.start(3);
                Ringstream producer = Ringstream.connect(servers.uris());
                Child consumer = Child.start(
                        directory.resolve("consumer.log"),
                        Child.buildJavaCommand(
                                List.of("-Xmx128m", "-XX:+UseSerialGC"), Consumer.class, servers.uris()))) {
            RecordStream stream = producer.stream("large");
            stream.add(Map.of("value", new byte[1]));
            if (hasBacklog) {
                publishLargeRecords(stream);
            }
            long emptyBytes = Long.parseLong(consumer.request("measure"));
            consumer.request("subscribe");
            if (!hasBacklog) {
                await("all leases")
                        .until(() -> consumer.request("count partitions").equals("64"));
                emptyBytes = Long.parseLong(consumer.request("measure"));
                publishLargeRecords(stream);
            }

            long baseBytes = emptyBytes;
            await("a full buffer")
                    .during(Duration.ofSeconds(1))
                    .until(() -> Long.parseLong(consumer.request("measure")) - baseBytes > LIMIT_BYTES * 3 / 4);
            long heldBytes = Long.parseLong(consumer.request("measure")) - baseBytes;

            assertTrue(heldBytes <= LIMIT_BYTES, heldBytes + " bytes");
            assertEquals(RECORD_COUNT + 1, Integer.parseInt(consumer.request("poll")));
        }
    }

    private static void publishLargeRecords(RecordStream stream) {
        for (int index = 0; index < RECORD_COUNT; index++) {
            stream.add("key-" + index, Map.of("value", new byte[1_000_000]));
        }
    }

    static final class Consumer {
        private Consumer() {}

        public static void main(String[] uris) throws IOException, InterruptedException {
            var commands = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
            try (Ringstream cluster = Ringstream.connect(uris)) {
                Poller poller = null;
                for (String command; (command = commands.readLine()) != null; ) {
                    if (command.equals("subscribe")) {
                        poller = cluster.stream("large").group("group").pull();
                    }
                    System.out.println(
                            switch (command) {
                                case "count partitions" ->
                                    cluster.health()
                                            .subscriptions()
                                            .getFirst()
                                            .partitions()
                                            .size();
                                case "poll" -> pollAll(poller);
                                default -> measureHeapBytes();
                            });
                }
            }
        }

        private static long pollAll(Poller poller) throws InterruptedException {
            long count = 0;
            for (int polls = 0; count <= RECORD_COUNT && polls < 10 * RECORD_COUNT; polls++) {
                List<Delivery> records = poller.poll(4, Duration.ofMillis(20));
                poller.ack(records);
                count += records.size();
            }
            return count;
        }

        private static long measureHeapBytes() {
            System.gc();
            return ManagementFactory.getMemoryPoolMXBeans().stream()
                    .filter(pool -> pool.getCollectionUsage() != null)
                    .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                    .sum();
        }
    }
}
