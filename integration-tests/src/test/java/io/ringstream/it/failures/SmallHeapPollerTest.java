package io.ringstream.it.failures;

import static io.ringstream.it.Await.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.Delivery;
import io.ringstream.Poller;
import io.ringstream.RecordStream;
import io.ringstream.Ringstream;
import io.ringstream.Subscription;
import io.ringstream.testkit.Child;
import io.ringstream.testkit.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Consumers of 1 MB records on 64 partitions, in a heap that is smaller than the backlog. */
class SmallHeapPollerTest {
    private static final int RECORD_COUNT = 200;
    private static final int VALUE_BYTES = 1_000_000;
    /** A result ends with the record that takes it to 8 MiB. */
    private static final int MAX_RESULT_RECORDS = 9;
    /** Delivery stops with the record that takes the unacknowledged bytes to an eighth of the heap. */
    private static final int MAX_UNFINISHED_RECORDS = 17;

    @Test
    void pollsBatchesAndUnacknowledgedRecordsAreBoundedInBytes(@TempDir Path directory) throws IOException {
        Path log = directory.resolve("consumer.log");
        try (RedisServer server = RedisServer.start()) {
            try (Ringstream producer = Ringstream.connect(server.uri())) {
                for (int index = 0; index < RECORD_COUNT; index++) {
                    producer.stream("large").add(Map.of("v", new byte[VALUE_BYTES]));
                }
            }
            try (Child consumer =
                    Child.start(log, Child.buildJavaCommand(List.of("-Xmx128m"), Consumer.class, server.uri()))) {
                assertInRange("unacknowledged records", consumer.readLine(), MAX_UNFINISHED_RECORDS);
                assertInRange("largest poll", consumer.readLine(), MAX_RESULT_RECORDS);
                assertEquals(RECORD_COUNT, Integer.parseInt(consumer.readLine()));
                assertInRange("largest batch", consumer.readLine(), MAX_RESULT_RECORDS);
            }
        }
        String logged = Files.readString(log);
        assertFalse(logged.contains("MemoryError"), logged);
    }

    private static void assertInRange(String name, String actualCount, int maxCount) {
        int count = Integer.parseInt(actualCount);
        assertTrue(count > 1 && count <= maxCount, name + ": " + count);
    }

    static final class Consumer {
        private Consumer() {}

        public static void main(String[] uris) throws InterruptedException {
            try (Ringstream cluster = Ringstream.connect(uris)) {
                pollAll(cluster.stream("large"));
                handleAllInBatches(cluster.stream("large"));
            }
        }

        private static void pollAll(RecordStream stream) throws InterruptedException {
            var pollSizes = new IntSummaryStatistics();
            try (Poller poller = stream.group("poller").pull()) {
                List<Delivery> unacknowledged = new ArrayList<>();
                List<Delivery> polled;
                do {
                    polled = poller.poll(100, Duration.ofSeconds(1));
                    pollSizes.accept(polled.size());
                    unacknowledged.addAll(polled);
                } while (!polled.isEmpty() || unacknowledged.size() < 2);
                System.out.println(unacknowledged.size());
                poller.ack(unacknowledged);
                unacknowledged.clear();
                while (pollSizes.getSum() < RECORD_COUNT) {
                    polled = poller.poll(100, Duration.ofSeconds(1));
                    pollSizes.accept(polled.size());
                    poller.ack(polled);
                }
            }
            System.out.println(pollSizes.getMax());
            System.out.println(pollSizes.getSum());
        }

        private static void handleAllInBatches(RecordStream stream) {
            List<Integer> batchSizes = new CopyOnWriteArrayList<>();
            try (Subscription _ = stream.group("batches").subscribeBatches(100, batch -> {
                // A slow first call lets the fetch buffer fill.
                Thread.sleep(batchSizes.isEmpty() ? 500 : 0);
                batchSizes.add(batch.size());
            })) {
                await("every record")
                        .until(() -> batchSizes.stream().mapToInt(size -> size).sum() >= RECORD_COUNT);
            }
            System.out.println(batchSizes.stream().mapToInt(size -> size).max().orElseThrow());
        }
    }
}
