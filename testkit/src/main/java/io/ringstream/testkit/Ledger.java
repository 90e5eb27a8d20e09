package io.ringstream.testkit;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Checks the history of one stream for lost, duplicated and reordered records.
 *
 * <p>A record is identified by its producer and a sequence number that increases in that producer's call order. A
 * reader is a consumer group or a replay, and is expected to receive every acknowledged record. The order of calls to
 * the ledger is treated as the real-time order: call {@link #published} before the publish starts, {@link #outcome}
 * after it completes, and {@link #delivered} inside the handler. Thread-safe.
 */
public final class Ledger {
    /** The outcome of a publish. */
    public enum Outcome {
        /** The publish was acknowledged, so every reader must receive the record. */
        STORED,
        /** The publish failed before the record was stored, so no reader may receive it. */
        NOT_WRITTEN,
        /** The record may or may not be stored. */
        UNKNOWN
    }

    private final PublishLog publishes = new PublishLog();
    private final Map<String, DeliveryLog> readers = new LinkedHashMap<>();

    /**
     * Records that a publish is about to start.
     *
     * @param producer the producer's name
     * @param sequence the record's sequence number, from 0 to {@link Integer#MAX_VALUE}
     * @param key the record's key
     * @throws IllegalArgumentException if {@code sequence} is out of range or {@code producer} has already used it
     */
    public synchronized void published(String producer, long sequence, String key) {
        publishes.add(producer, sequence, key);
    }

    /**
     * Records the outcome of a completed publish.
     *
     * @param producer the producer's name
     * @param sequence the record's sequence number within {@code producer}
     * @param outcome the outcome
     * @throws IllegalArgumentException if the record was not published or already has an outcome
     */
    public synchronized void outcome(String producer, long sequence, Outcome outcome) {
        int row = publishes.findRow(producer, sequence);
        if (row == PublishLog.ABSENT) {
            throw new IllegalArgumentException(producer + "#" + sequence + " has an outcome but was never published");
        }
        publishes.setOutcome(row, outcome);
        readers.values().forEach(deliveries -> deliveries.countIfAcknowledged(row));
    }

    /**
     * Records a delivery. A violation is reported by {@link #report}, and not by this method.
     *
     * @param reader the name of the consumer group or replay
     * @param producer the producer's name
     * @param sequence the record's sequence number within {@code producer}
     * @param key the key of the delivered record
     */
    public synchronized void delivered(String reader, String producer, long sequence, String key) {
        getDeliveryLog(reader).add(producer, sequence, key);
    }

    /**
     * Counts acknowledged publishes, in constant time.
     *
     * @return the number of publishes with the outcome {@link Outcome#STORED}
     */
    public synchronized long acknowledged() {
        return publishes.getAcknowledgedCount();
    }

    /**
     * Counts pending publishes, in constant time.
     *
     * @return the number of publishes without an outcome
     */
    public synchronized long pending() {
        return publishes.getPendingCount();
    }

    /**
     * Counts undelivered records, in constant time, so it is suitable for polling.
     *
     * @param reader the name of the consumer group or replay
     * @return the number of acknowledged records that {@code reader} has not received
     */
    public synchronized long missing(String reader) {
        return getDeliveryLog(reader).getMissingCount();
    }

    /**
     * Verifies one reader against all events so far, in time proportional to the record count times the reader count.
     *
     * @param reader the name of the consumer group or replay
     * @return the reader's counts and violations
     */
    public synchronized Report report(String reader) {
        DeliveryLog deliveries = getDeliveryLog(reader);
        Map<String, DeliveryLog> otherReaders = new LinkedHashMap<>(readers);
        otherReaders.remove(reader);
        return ReaderVerifier.verify(reader, deliveries, publishes, otherReaders);
    }

    /**
     * Verifies all readers.
     *
     * @return one report for each reader name that was passed to this ledger, in order of first use
     */
    public synchronized List<Report> reports() {
        return List.copyOf(readers.keySet()).stream().map(this::report).toList();
    }

    private DeliveryLog getDeliveryLog(String reader) {
        return readers.computeIfAbsent(reader, _ -> new DeliveryLog(publishes));
    }
}
