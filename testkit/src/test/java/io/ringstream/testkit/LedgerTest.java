package io.ringstream.testkit;

import static io.ringstream.testkit.Ledger.Outcome.NOT_WRITTEN;
import static io.ringstream.testkit.Ledger.Outcome.STORED;
import static io.ringstream.testkit.Ledger.Outcome.UNKNOWN;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.testkit.Ledger.Outcome;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LedgerTest {
    private final Ledger ledger = new Ledger();

    @Test
    void acceptsMissingUnknownRecordsAndReorderingAcrossKeys() {
        publish("p", 1, "k", STORED);
        publish("p", 2, "k", UNKNOWN);
        publish("p", 3, "k", UNKNOWN);
        publish("p", 4, "k", NOT_WRITTEN);
        publish("p", 5, "other", STORED);
        ledger.delivered("g", "p", 5, "other");
        deliver("g", "p", 1, 3);
        assertEquals(new Report("g", 5, 2, 1, 2, 3, Map.of()), ledger.report("g"));
    }

    @Test
    void reportsLostRecordsWithFiveExamples() {
        IntStream.range(0, 9).forEach(sequence -> publish("p", sequence, "k", STORED));
        deliver("g", "p", 0);
        Report report = assertOnlyViolation(Violation.LOST, 8);
        assertEquals(8, ledger.missing("g"));
        assertEquals(9, ledger.report("never read").lost());
        assertEquals(5, report.violations().get(Violation.LOST).examples().size());
        String message = assertThrows(AssertionError.class, report::assertClean).getMessage();
        assertTrue(message.contains("lost: 8\n    p#1 (key k)"), message);
    }

    @Test
    void redeliveryIsDuplicatedButNotOutOfOrder() {
        publish("p", 1, "k", STORED);
        publish("p", 2, "k", STORED);
        deliver("g", "p", 1, 2, 1, 2);
        assertOnlyViolation(Violation.DUPLICATED, 2).assertClean(Violation.DUPLICATED);
        assertEquals(0, ledger.missing("g"));
    }

    @Test
    void detectsProducerOrderViolationForUnknownOutcome() {
        publish("p", 1, "k", UNKNOWN);
        publish("p", 2, "k", STORED);
        deliver("g", "p", 2, 1);
        assertOnlyViolation(Violation.OUT_OF_ORDER, 1);
    }

    @Test
    void detectsRealTimeOrderViolationAcrossProducers() {
        publish("p", 1, "k", STORED);
        publish("q", 1, "k", UNKNOWN);
        deliver("g", "q", 1);
        deliver("g", "p", 1);
        assertOnlyViolation(Violation.OUT_OF_ORDER, 1);
    }

    @Test
    void concurrentPublishesMustHaveSameOrderForAllReaders() {
        ledger.published("p", 1, "k");
        publish("q", 1, "k", STORED);
        ledger.outcome("p", 1, STORED);
        deliver("g", "q", 1);
        deliver("g", "p", 1);
        deliver("replay", "p", 1);
        ledger.report("g").assertClean();
        deliver("replay", "q", 1);
        assertOnlyViolation(Violation.READERS_DISAGREE, 1);
    }

    @Test
    void detectsDeliveryBeforeNotWrittenOutcome() {
        ledger.published("p", 1, "k");
        deliver("g", "p", 1);
        ledger.outcome("p", 1, NOT_WRITTEN);
        assertOnlyViolation(Violation.DELIVERED_THOUGH_NOT_WRITTEN, 1);
    }

    @Test
    void detectsDeliveryOfUnpublishedRecords() {
        publish("p", 1, "k", UNKNOWN);
        deliver("g", "p", -1, 0, 2, (1L << 32) + 1);
        deliver("g", "unregistered", 1);
        assertOnlyViolation(Violation.NEVER_PUBLISHED, 5);
    }

    @Test
    void detectsWrongKey() {
        publish("p", 1, "original", STORED);
        deliver("g", "p", 1);
        assertOnlyViolation(Violation.WRONG_KEY, 1);
    }

    @Test
    void detectsPublishWithoutOutcome() {
        ledger.published("p", 1, "k");
        assertEquals(1, ledger.pending());
        assertOnlyViolation(Violation.NO_OUTCOME, 1);
    }

    @Test
    void rejectsInconsistentEvents() {
        publish("p", 1, "k", STORED);
        assertThrows(IllegalArgumentException.class, () -> ledger.published("p", 1, "k"));
        assertThrows(IllegalArgumentException.class, () -> ledger.published("p", -1, "k"));
        assertThrows(IllegalArgumentException.class, () -> ledger.outcome("p", 1, UNKNOWN));
        assertThrows(IllegalArgumentException.class, () -> ledger.outcome("p", 2, STORED));
    }

    @Test
    void countsExactlyUnderConcurrentUse() {
        IntStream.range(0, 4).parallel().forEach(producer -> {
            for (int sequence = 0; sequence < 25_000; sequence++) {
                ledger.published("p" + producer, sequence, "k" + sequence % 100);
                ledger.delivered("g", "p" + producer, sequence, "k" + sequence % 100);
                ledger.outcome("p" + producer, sequence, STORED);
            }
        });
        assertEquals(0, ledger.missing("g"));
        assertEquals(List.of(new Report("g", 100_000, 100_000, 0, 0, 100_000, Map.of())), ledger.reports());
    }

    @Test
    void matchesPairwiseReferenceCheckOnRandomHistories() {
        for (int seed = 0; seed < 500; seed++) {
            Random random = new Random(seed);
            Ledger randomLedger = new Ledger();
            List<PublishedRecord> records = publishRandomly(randomLedger, random);
            List<PublishedRecord> first = deliverRandomly(randomLedger, "first", records, random);
            List<PublishedRecord> second = deliverRandomly(randomLedger, "second", records, random);

            long expectedOutOfOrder = first.stream()
                    .filter(record ->
                            first.subList(0, first.indexOf(record)).stream().anyMatch(record::mustPrecede))
                    .count();
            long expectedMismatchedKeys = IntStream.range(0, 3)
                    .filter(key -> !filterCommonRecords(first, second, "k" + key)
                            .equals(filterCommonRecords(second, first, "k" + key)))
                    .count();
            long expectedLost = records.stream()
                    .filter(record -> record.acknowledged() && !first.contains(record))
                    .count();
            Report report = randomLedger.report("first");
            assertEquals(
                    List.of(expectedOutOfOrder, expectedMismatchedKeys, expectedLost, expectedLost),
                    List.of(
                            report.outOfOrder(),
                            report.count(Violation.READERS_DISAGREE),
                            report.lost(),
                            randomLedger.missing("first")),
                    "seed " + seed);
        }
    }

    private record PublishedRecord(String producer, int start, int end, String key, boolean acknowledged) {
        boolean mustPrecede(PublishedRecord other) {
            return key.equals(other.key)
                    && ((producer.equals(other.producer) && start < other.start)
                            || (acknowledged && end < other.start));
        }
    }

    private static List<PublishedRecord> publishRandomly(Ledger randomLedger, Random random) {
        List<PublishedRecord> records = new ArrayList<>();
        for (int now = 0; now < 20; now++) {
            if (now < 12) {
                PublishedRecord record = new PublishedRecord(
                        "p" + random.nextInt(3),
                        now,
                        now + random.nextInt(8),
                        "k" + random.nextInt(3),
                        random.nextInt(4) > 0);
                records.add(record);
                randomLedger.published(record.producer, record.start, record.key);
            }
            for (PublishedRecord record : records) {
                if (record.end == now) {
                    randomLedger.outcome(record.producer, record.start, record.acknowledged ? STORED : UNKNOWN);
                }
            }
        }
        return records;
    }

    private static List<PublishedRecord> deliverRandomly(
            Ledger randomLedger, String reader, List<PublishedRecord> records, Random random) {
        List<PublishedRecord> order = new ArrayList<>(records);
        Collections.shuffle(order.subList(random.nextInt(order.size()), order.size()), random);
        order.removeIf(record -> random.nextInt(10) == 0);
        order.forEach(record -> randomLedger.delivered(reader, record.producer, record.start, record.key));
        return order;
    }

    private static List<PublishedRecord> filterCommonRecords(
            List<PublishedRecord> deliveries, List<PublishedRecord> otherDeliveries, String key) {
        return deliveries.stream()
                .filter(record -> record.key.equals(key) && otherDeliveries.contains(record))
                .toList();
    }

    private void publish(String producer, long sequence, String key, Outcome outcome) {
        ledger.published(producer, sequence, key);
        ledger.outcome(producer, sequence, outcome);
    }

    private void deliver(String reader, String producer, long... sequences) {
        for (long sequence : sequences) {
            ledger.delivered(reader, producer, sequence, "k");
        }
    }

    private Report assertOnlyViolation(Violation kind, long expectedCount) {
        Report report = ledger.report("g");
        assertEquals(Set.of(kind), report.violations().keySet());
        assertEquals(expectedCount, report.count(kind));
        return report;
    }
}
