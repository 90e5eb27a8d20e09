package io.ringstream.testkit;

import java.util.Arrays;
import java.util.BitSet;
import java.util.Map;

/**
 * Verifies the deliveries of one reader against the publishes. It runs when a report is requested, because a publish's
 * outcome may be recorded after the record's delivery.
 */
final class ReaderVerifier {
    private final PublishLog publishes;
    private final DeliveryLog deliveries;
    private final ViolationCollector violations;
    private final int[] rowsByKey;

    private ReaderVerifier(PublishLog publishes, DeliveryLog deliveries) {
        this.publishes = publishes;
        this.deliveries = deliveries;
        this.violations = deliveries.copyViolations();
        this.rowsByKey = deliveries.sortRowsByKey();
    }

    static Report verify(
            String reader, DeliveryLog deliveries, PublishLog publishes, Map<String, DeliveryLog> otherReaders) {
        ReaderVerifier verifier = new ReaderVerifier(publishes, deliveries);
        verifier.checkOutcomes();
        verifier.checkOrder();
        verifier.checkOrderAcrossReaders(otherReaders);
        int unknownCount = publishes.size()
                - publishes.getAcknowledgedCount()
                - publishes.getNotWrittenCount()
                - publishes.getPendingCount();
        return new Report(
                reader,
                publishes.size(),
                publishes.getAcknowledgedCount(),
                publishes.getNotWrittenCount(),
                unknownCount,
                deliveries.size(),
                verifier.violations.getFindingsByKind());
    }

    private void checkOutcomes() {
        for (int row = 0; row < publishes.size(); row++) {
            if (!publishes.hasOutcome(row)) {
                addViolation(Violation.NO_OUTCOME, row);
            } else if (publishes.isAcknowledged(row) && !deliveries.contains(row)) {
                addViolation(Violation.LOST, row);
            } else if (publishes.isNotWritten(row) && deliveries.contains(row)) {
                addViolation(Violation.DELIVERED_THOUGH_NOT_WRITTEN, row);
            }
        }
    }

    /**
     * A record is out of order if a record that must follow it was delivered first. Two comparisons with earlier
     * deliveries of its key suffice: its producer's highest sequence number, and the most recently published record.
     */
    private void checkOrder() {
        int[] highestRowByProducer = new int[publishes.getProducerCount()];
        Arrays.fill(highestRowByProducer, PublishLog.ABSENT);
        int newestRow = PublishLog.ABSENT;
        for (int row : rowsByKey) {
            int highestRow = highestRowByProducer[publishes.getProducerId(row)];
            if (hasSameKey(highestRow, row) && publishes.getSequence(highestRow) > publishes.getSequence(row)) {
                addOrderViolation(row, highestRow, "which its producer sent later");
            } else {
                highestRowByProducer[publishes.getProducerId(row)] = row;
                if (hasSameKey(newestRow, row) && publishes.wasAcknowledgedBeforePublishOf(row, newestRow)) {
                    addOrderViolation(row, newestRow, "which was published after it was acknowledged");
                }
            }
            newestRow = hasSameKey(newestRow, row) ? Math.max(newestRow, row) : row;
        }
    }

    /** Two readers must have the same order per key, ignoring the records that only one of them received. */
    private void checkOrderAcrossReaders(Map<String, DeliveryLog> otherReaders) {
        BitSet mismatchedKeys = new BitSet();
        otherReaders.forEach((otherReader, other) -> {
            int[] otherRows = other.sortRowsByKey();
            int otherIndex = 0;
            for (int row : rowsByKey) {
                if (!other.contains(row)) {
                    continue;
                }
                while (!deliveries.contains(otherRows[otherIndex])) {
                    otherIndex++;
                }
                int otherRow = otherRows[otherIndex++];
                if (row != otherRow && !mismatchedKeys.get(publishes.getKeyId(row))) {
                    mismatchedKeys.set(publishes.getKeyId(row));
                    violations.add(
                            Violation.READERS_DISAGREE,
                            () -> publishes.describe(row) + " was delivered before " + publishes.describe(otherRow)
                                    + ", but after it for reader " + otherReader);
                }
            }
        });
    }

    private boolean hasSameKey(int earlierRow, int row) {
        return earlierRow != PublishLog.ABSENT && publishes.getKeyId(earlierRow) == publishes.getKeyId(row);
    }

    private void addViolation(Violation kind, int row) {
        violations.add(kind, () -> publishes.describe(row));
    }

    private void addOrderViolation(int row, int precedingRow, String reason) {
        violations.add(
                Violation.OUT_OF_ORDER,
                () -> publishes.describe(row) + " was delivered after " + publishes.describe(precedingRow) + ", "
                        + reason);
    }
}
