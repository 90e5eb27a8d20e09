package io.ringstream.it;

import static io.ringstream.it.Await.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.PublishException;
import io.ringstream.RecordId;
import io.ringstream.RecordStream;
import io.ringstream.Ringstream;
import io.ringstream.RingstreamException;
import io.ringstream.StreamRecord;
import io.ringstream.Subscription;
import io.ringstream.testkit.Ledger;
import io.ringstream.testkit.Violation;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Publishes to and consumes from one stream, and records each event in a {@link Ledger}. All producers use the same
 * keys.
 */
public final class Workload {
    public static final int KEY_COUNT = 97;
    private static final int PUBLISH_INTERVAL_MILLIS = 40;
    private static final int RECORDS_PER_INTERVAL = 4;

    public final Ledger ledger = new Ledger();
    private final String stream;
    private final Map<Ringstream, Producer> producers = new ConcurrentHashMap<>();
    private final Set<Ringstream> closedClients = ConcurrentHashMap.newKeySet();
    private final Map<String, Set<RecordId>> deliveredIdsByGroup = new ConcurrentHashMap<>();
    private final Queue<Throwable> failures = new ConcurrentLinkedQueue<>();
    private final ScheduledExecutorService scheduler = Executors.newSingleThreadScheduledExecutor();

    private record Producer(String name, RecordStream stream, AtomicLong nextSequence) {}

    Workload(String stream) {
        this.stream = stream;
    }

    /** Starts publishing about 100 records per second from each of {@code clients}. */
    @SuppressWarnings("FutureReturnValueIgnored") // Outcomes go to the ledger.
    public Workload publishFrom(Ringstream... clients) {
        for (Ringstream client : clients) {
            getProducer(client);
            scheduler.scheduleWithFixedDelay(
                    () -> submitRecords(client, RECORDS_PER_INTERVAL, 0),
                    0,
                    PUBLISH_INTERVAL_MILLIS,
                    TimeUnit.MILLISECONDS);
        }
        return this;
    }

    /**
     * Publishes {@code recordCount} records with {@code paddingBytes} of padding each, and waits for their outcomes.
     */
    public Workload publish(Ringstream client, int recordCount, int paddingBytes) {
        submitRecords(client, recordCount, paddingBytes)
                .forEach(record -> record.exceptionally(_ -> null).join());
        return this;
    }

    /** Publishes one record. */
    public CompletableFuture<RecordId> publish(Ringstream client, String key, String padding) {
        Producer producer = getProducer(client);
        synchronized (producer) {
            long sequence = producer.nextSequence().getAndIncrement();
            ledger.published(producer.name(), sequence, key);
            return producer.stream()
                    .submit(key, Map.of("producer", producer.name(), "n", Long.toString(sequence), "padding", padding))
                    .whenComplete((id, failure) -> recordOutcome(producer.name(), sequence, failure));
        }
    }

    public Subscription consume(Ringstream client, String group) {
        getDeliveredIds(group);
        return client.stream(stream).group(group).subscribe(record -> recordDelivery(group, record));
    }

    /** Records a delivery that the test's own handler or reader received. */
    public void recordDelivery(String reader, StreamRecord record) {
        ledger.delivered(reader, record.get("producer"), Long.parseLong(record.get("n")), record.key());
        getDeliveredIds(reader).add(record.id());
    }

    /** Stops publishing from {@code client}, and closes it while its publishes can still be in flight. */
    public void closeClient(Ringstream client) {
        Producer producer = getProducer(client);
        synchronized (producer) {
            closedClients.add(client);
        }
        client.close();
    }

    /** Publishes one record per key from each producer, and waits until every group has received them. */
    public void awaitProgress() {
        List<RecordId> storedIds =
                getOpenClients().flatMap(client -> submitRecords(client, KEY_COUNT, 0).stream()).toList().stream()
                        .map(CompletableFuture::join)
                        .toList();
        assertFalse(storedIds.isEmpty(), "no open client is publishing");
        deliveredIdsByGroup.forEach((group, deliveredIds) -> await("progress of " + group)
                .untilAsserted(() -> assertTrue(
                        deliveredIds.containsAll(storedIds), () -> ledger.report(group) + "\n" + getClientHealth())));
    }

    /** Retries {@link #awaitProgress} while publishes fail, which a short publish timeout causes after an outage. */
    public void awaitRecovery() {
        await("recovery").ignoreExceptionsInstanceOf(CompletionException.class).untilAsserted(this::awaitProgress);
    }

    /** Blocks for {@code duration} while the workload continues, for a fault that needs a minimum duration. */
    public void runFor(Duration duration) {
        await("the duration to elapse").pollDelay(duration).until(() -> true);
    }

    /** Returns the exceptions of the failed publishes. */
    public List<Throwable> getFailures() {
        return List.copyOf(failures);
    }

    /** Calls {@link #assertGuaranteesHeld}, and asserts that no publish failed. */
    public void assertAllStoredAndDelivered(Violation... tolerated) {
        assertGuaranteesHeld(tolerated);
        assertEquals(0, failures.size(), () -> "publishes failed, the first with " + failures.peek());
    }

    /**
     * Stops publishing, waits for every group to catch up, and asserts that there is no violation other than {@code
     * tolerated}. A new group verifies the records that the nodes currently store.
     */
    public void assertGuaranteesHeld(Violation... tolerated) {
        stopPublishing();
        await("every outcome").until(() -> ledger.pending() == 0);
        assertTrue(ledger.acknowledged() > 0, "no record was acknowledged");
        Subscription replay =
                consume(getOpenClients().findFirst().orElseThrow(), "replay-" + deliveredIdsByGroup.size());
        for (String group : deliveredIdsByGroup.keySet()) {
            await("all deliveries to " + group)
                    .untilAsserted(() -> assertEquals(
                            0, ledger.missing(group), () -> ledger.report(group) + "\n" + getClientHealth()));
        }
        replay.close();
        ledger.reports().forEach(report -> {
            report.assertClean(report.reader().startsWith("replay-") ? new Violation[0] : tolerated);
        });
    }

    public void stopPublishing() {
        scheduler.shutdown();
        await("the publishers to stop").until(scheduler::isTerminated);
    }

    private List<CompletableFuture<RecordId>> submitRecords(Ringstream client, int recordCount, int paddingBytes) {
        String padding = "x".repeat(paddingBytes);
        Producer producer = getProducer(client);
        synchronized (producer) {
            return IntStream.range(0, closedClients.contains(client) ? 0 : recordCount)
                    .mapToObj(i ->
                            publish(client, "key-" + producer.nextSequence().get() % KEY_COUNT, padding))
                    .toList();
        }
    }

    private Set<RecordId> getDeliveredIds(String group) {
        return deliveredIdsByGroup.computeIfAbsent(group, _ -> ConcurrentHashMap.newKeySet());
    }

    private Producer getProducer(Ringstream client) {
        return producers.computeIfAbsent(
                client, _ -> new Producer(client.agentId(), client.stream(stream), new AtomicLong()));
    }

    private void recordOutcome(String producer, long sequence, Throwable failure) {
        if (failure != null) {
            failures.add(failure);
        }
        ledger.outcome(
                producer,
                sequence,
                failure == null
                        ? Ledger.Outcome.STORED
                        : Ledger.Outcome.valueOf(
                                ((PublishException) failure).outcome().name()));
    }

    private List<?> getClientHealth() {
        return getOpenClients().map(Ringstream::health).toList();
    }

    private Stream<Ringstream> getOpenClients() {
        return producers.keySet().stream().filter(Workload::isOpen);
    }

    private static boolean isOpen(Ringstream client) {
        try {
            client.health();
            return true;
        } catch (RingstreamException e) {
            return false;
        }
    }
}
