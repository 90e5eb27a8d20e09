package io.ringstream.benchmarks.failover;

import static java.util.Objects.requireNonNull;

import io.ringstream.RecordStream;
import io.ringstream.StreamRecord;
import io.ringstream.testkit.History;
import io.ringstream.testkit.Ledger.Outcome;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** An open-loop load generator: it publishes at a fixed rate, and measures each write from call to acknowledgement. */
final class LoadGenerator implements AutoCloseable {
    private static final String PRODUCER = "load";
    private static final int KEY_COUNT = 1000;
    private static final int BURSTS_PER_SECOND = 100;
    private static final byte[] BODY = new byte[100];

    private final ScheduledExecutorService scheduler = Executors.newSingleThreadScheduledExecutor();
    private final ConcurrentSkipListSet<Long> inFlightSequences = new ConcurrentSkipListSet<>();
    private final AtomicLong nextSequence = new AtomicLong();
    private final AtomicLong maxLatencyNanos = new AtomicLong();
    private final History history;
    private final List<RecordStream> streams;

    LoadGenerator(History history, List<RecordStream> streams) {
        this.history = history;
        this.streams = streams;
    }

    /**
     * The handler of every consumer. Adds the delivery to {@code history}, and returns the milliseconds since its
     * publish.
     */
    static long recordDelivery(History history, String group, String consumer, StreamRecord record) {
        history.delivered(group, consumer, PRODUCER, Long.parseLong(requireNonNull(record.get("n"))), record.key());
        return System.currentTimeMillis() - Long.parseLong(requireNonNull(record.get("at")));
    }

    void start(int recordsPerSecond) {
        Runnable burst = () -> publish(recordsPerSecond / BURSTS_PER_SECOND, BODY);
        var _ = scheduler.scheduleAtFixedRate(burst, 0, 1000 / BURSTS_PER_SECOND, TimeUnit.MILLISECONDS);
    }

    /**
     * Publishes {@code recordCount} records without rate limiting. Once {@link #start} has been called, only
     * {@code scheduler} may call this.
     */
    void publish(long recordCount, byte[] body) {
        for (long i = 0; i < recordCount; i++) {
            long sequence = nextSequence.getAndIncrement();
            int streamIndex = (int) (sequence % streams.size());
            String key = streamIndex + "/" + ThreadLocalRandom.current().nextInt(KEY_COUNT);
            var fields =
                    Map.of("n", Long.toString(sequence), "at", Long.toString(System.currentTimeMillis()), "body", body);
            history.published(PRODUCER, sequence, key);
            inFlightSequences.add(sequence);
            long startNanos = System.nanoTime();
            var _ = streams.get(streamIndex).submit(key, fields).whenComplete((id, failure) -> {
                maxLatencyNanos.accumulateAndGet(System.nanoTime() - startNanos, Math::max);
                history.outcome(PRODUCER, sequence, failure == null ? Outcome.STORED : Outcome.UNKNOWN);
                inFlightSequences.remove(sequence);
            });
        }
    }

    /**
     * Returns the maximum latency of the writes that start or complete during {@code action}, after all have completed.
     */
    double measureMaxWriteSeconds(Runnable action) {
        maxLatencyNanos.set(0);
        action.run();
        awaitInFlightWrites();
        return maxLatencyNanos.get() / 1e9;
    }

    void awaitInFlightWrites() {
        long endSequence = nextSequence.get();
        Await.waitUntil("the in-flight writes complete", () -> inFlightSequences.lower(endSequence) == null);
    }

    @Override
    public void close() {
        if (!scheduler.isShutdown()) {
            CompletableFuture.runAsync(scheduler::shutdown, scheduler).join();
        }
    }
}
