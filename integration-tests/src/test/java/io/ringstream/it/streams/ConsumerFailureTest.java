package io.ringstream.it.streams;

import static io.ringstream.it.Await.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.Delivery;
import io.ringstream.Group;
import io.ringstream.PartitionListener;
import io.ringstream.Poller;
import io.ringstream.RecordId;
import io.ringstream.RecordStream;
import io.ringstream.Ringstream;
import io.ringstream.Stall;
import io.ringstream.StreamOptions;
import io.ringstream.StreamRecord;
import io.ringstream.Subscription;
import io.ringstream.it.ClusterTest;
import io.ringstream.testkit.RedisServer;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Consumers that are isolated, crash or are idle. */
class ConsumerFailureTest extends ClusterTest {
    private static final StreamOptions ONE_PARTITION = StreamOptions.defaults().withPartitions(1);

    @Test
    void successorHandlesUnacknowledgedRecordsBeforeNewerOnes() throws InterruptedException {
        cluster.start(3);
        RecordStream stream = cluster.connect("successor").stream(STREAM, ONE_PARTITION);
        SequencedRecords.publish(stream, 0, 100);
        var lost = new CountDownLatch(1);
        Poller isolated = cluster.connect("isolated").stream(STREAM)
                .group(GROUP)
                .listener(new PartitionListener() {
                    @Override
                    public void lost(int partition) {
                        lost.countDown();
                    }
                })
                .pull();
        List<Delivery> unacknowledged = SequencedRecords.poll(isolated::poll, 100);

        cluster.network.isolate("isolated");
        SequencedRecords.publish(stream, 100, 150);
        Poller successor = stream.group(GROUP).pull();
        List<Delivery> records = SequencedRecords.poll(successor::poll, 150);

        assertEquals(
                IntStream.range(0, 150).boxed().toList(),
                records.stream().map(SequencedRecords::getSequence).toList());
        assertTrue(records.get(0).fencingToken() > unacknowledged.get(0).fencingToken());
        cluster.network.heal();
        assertTrue(lost.await(60, TimeUnit.SECONDS));
        assertFalse(isolated.ack(unacknowledged.get(0)));
        assertEquals(150, stream.group(GROUP).describe().lag());
        successor.ack(records);
    }

    @Test
    void poisonRecordIsCountedReportedAndDeadLettered() throws Exception {
        cluster.start(1);
        RecordStream stream = cluster.connect("operator").stream(STREAM, ONE_PARTITION);
        RecordId poison = stream.add("A", Map.of("poison", "yes"));
        RecordId successor = stream.add("A", Map.of());
        Group group = stream.group(GROUP);

        runCrashingConsumer(Duration.ZERO);
        // This delay exceeds the default crash detection window of a new lease owner.
        runCrashingConsumer(Duration.ofMillis(10_500));
        runCrashingConsumer(Duration.ZERO);

        await("the stall")
                .untilAsserted(() -> assertEquals(
                        List.of(new Stall(poison, 3, "the process ended while it was being handled")),
                        group.describe().stalls()));
        var blocked = new CountDownLatch(1);
        List<String> handled = new CopyOnWriteArrayList<>();
        Subscription subscription = group.deadLetterAfter(4).subscribe(record -> {
            if (record.id().equals(poison)) {
                blocked.await();
                throw new IllegalStateException("attempt " + record.attempt());
            }
            // The crashes are not attributed to this record, so its attempt count starts at 1.
            if (record.attempt() < 3) {
                throw new IllegalStateException("injected failure");
            }
            handled.add(record.id() + " at attempt " + record.attempt());
        });
        await("the stall in the subscription's health")
                .until(() -> !subscription.health().stalls().isEmpty());
        assertEquals(poison, subscription.health().stalls().get(0).record());
        blocked.countDown();

        await("the next record").untilAsserted(() -> assertEquals(List.of(successor + " at attempt 3"), handled));
        StreamRecord deadLetter = group.deadLetters().range().findFirst().orElseThrow();
        assertEquals("4", deadLetter.get("ringstream.attempts"));
    }

    @Test
    void idlePartitionsShareOneBlockingReadPerNode() {
        cluster.start(3);
        Ringstream client = cluster.connect("a");
        RecordStream stream = client.stream(STREAM, StreamOptions.defaults().withPartitions(256));
        Queue<Delivery> handled = new ConcurrentLinkedQueue<>();
        Subscription subscription = stream.group(GROUP).subscribe(handled::add);

        try (var tail = stream.tail()) {
            await("every partition")
                    .until(() -> subscription.health().partitions().size() == 256);
            // The idle period exceeds the response timeout of 2 s.
            workload.runFor(Duration.ofSeconds(3));
            SequencedRecords.publish(stream, 0, 100);

            SequencedRecords.assertSequences(0, 100, SequencedRecords.poll(tail, 100));
            await("the records").until(() -> handled.size() == 100);
            for (RedisServer server : cluster.servers.stream().toList()) {
                List<String> connections = server.call("CLIENT", "LIST").lines().toList();
                assertTrue(
                        connections.stream()
                                        .filter(line -> !line.contains("cmd=client"))
                                        .count()
                                <= 4,
                        connections::toString);
                await("one blocked read")
                        .until(() -> server.call("INFO", "clients").contains("blocked_clients:1\r"));
            }
        }
        assertEquals(List.of(), log.findLines("ERROR"));
        assertEquals(log.findLines("Created the new, empty cluster"), log.findLines("WARN"));
    }

    private void runCrashingConsumer(Duration crashDelay) throws IOException, InterruptedException {
        Process process = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "-cp",
                        System.getProperty("java.class.path"),
                        CrashingConsumer.class.getName(),
                        cluster.getServer(0).uri(),
                        Long.toString(crashDelay.toMillis()))
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
        try {
            assertTrue(process.waitFor(90, TimeUnit.SECONDS));
            assertEquals(CrashingConsumer.EXIT_STATUS, process.exitValue());
        } finally {
            process.destroyForcibly();
        }
    }

    /** A consumer process that halts while it handles its first record. */
    static final class CrashingConsumer {
        static final int EXIT_STATUS = 77;

        private CrashingConsumer() {}

        public static void main(String[] args) {
            Ringstream.connect(args[0]).stream(STREAM)
                    .group(GROUP)
                    .subscribe(record -> {
                        Thread.sleep(Long.parseLong(args[1]));
                        Runtime.getRuntime().halt(EXIT_STATUS);
                    })
                    .await();
        }
    }
}
