package io.ringstream.cli.demo;

import io.ringstream.Delivery;
import io.ringstream.PublishException;
import io.ringstream.RecordId;
import io.ringstream.testkit.Ledger;
import io.ringstream.testkit.Report;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAccumulator;
import org.jspecify.annotations.Nullable;

/** Records the publishes and deliveries of all clients in a {@link Ledger}, which verifies them. Thread-safe. */
final class DeliveryCounter {
    static final String STREAM = "orders";
    static final String GROUP = "billing";

    private final Ledger ledger = new Ledger();
    private final LongAccumulator maxWriteLatencyNanos = new LongAccumulator(Math::max, 0);
    private final LongAccumulator maxDeliveryLatencyNanos = new LongAccumulator(Math::max, 0);
    private final Map<String, Long> storedCountByKey = new ConcurrentHashMap<>();
    /** One representative key per partition, so that only one key per partition has to be located. */
    private final Map<Integer, String> keyByPartition = new ConcurrentHashMap<>();

    private volatile boolean closed;

    /** Stops recording, because the ledger's memory use grows with every record. */
    void close() {
        closed = true;
    }

    /** Records the start of a publish, and returns the fields to publish. */
    Map<String, String> recordPublishStart(String producer, long sequence, String key, long startNanos) {
        if (!closed) {
            ledger.published(producer, sequence, key);
        }
        return Map.of("from", producer, "n", Long.toString(sequence), "at", Long.toString(startNanos));
    }

    void recordPublishResult(
            String producer,
            long sequence,
            String key,
            long startNanos,
            @Nullable RecordId id,
            @Nullable Throwable failure) {
        if (closed) {
            return;
        }
        maxWriteLatencyNanos.accumulate(System.nanoTime() - startNanos);
        if (id != null) {
            storedCountByKey.merge(keyByPartition.computeIfAbsent(id.partition(), partition -> key), 1L, Long::sum);
            ledger.outcome(producer, sequence, Ledger.Outcome.STORED);
        } else {
            boolean notWritten = failure instanceof PublishException publishFailure
                    && publishFailure.outcome() == PublishException.Outcome.NOT_WRITTEN;
            ledger.outcome(producer, sequence, notWritten ? Ledger.Outcome.NOT_WRITTEN : Ledger.Outcome.UNKNOWN);
        }
    }

    void recordDelivery(Delivery record) {
        if (closed) {
            return;
        }
        Map<String, String> fields = record.fields();
        ledger.delivered(GROUP, String.valueOf(fields.get("from")), Long.parseLong(fields.get("n")), record.key());
        maxDeliveryLatencyNanos.accumulate(System.nanoTime() - Long.parseLong(fields.get("at")));
    }

    /** Returns the number of stored records per partition, by the partition's representative key. */
    Map<String, Long> getStoredCounts() {
        return new HashMap<>(storedCountByKey);
    }

    boolean isFullyDelivered() {
        return ledger.pending() == 0 && ledger.missing(GROUP) == 0;
    }

    Report createReport() {
        return ledger.report(GROUP);
    }

    Duration getMaxWriteLatency() {
        return Duration.ofNanos(maxWriteLatencyNanos.get());
    }

    Duration getMaxDeliveryLatency() {
        return Duration.ofNanos(maxDeliveryLatencyNanos.get());
    }
}
