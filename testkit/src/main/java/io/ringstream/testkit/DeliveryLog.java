package io.ringstream.testkit;

import java.util.BitSet;

/** The first deliveries to one reader in delivery order, and the violations that are detectable at delivery time. */
final class DeliveryLog {
    private final PublishLog publishes;
    private final PagedIntArray rows = new PagedIntArray();
    private final BitSet deliveredRows = new BitSet();
    private final ViolationCollector violations = new ViolationCollector();
    private int size;
    private int deliveredAcknowledgedCount;

    DeliveryLog(PublishLog publishes) {
        this.publishes = publishes;
    }

    void add(String producer, long sequence, String key) {
        int row = publishes.findRow(producer, sequence);
        if (row == PublishLog.ABSENT) {
            violations.add(Violation.NEVER_PUBLISHED, () -> PublishLog.describe(producer, sequence, key));
            return;
        }
        if (!key.equals(publishes.getKey(row))) {
            violations.add(Violation.WRONG_KEY, () -> publishes.describe(row) + " was delivered with key " + key);
        }
        if (deliveredRows.get(row)) {
            violations.add(Violation.DUPLICATED, () -> publishes.describe(row));
            return;
        }
        deliveredRows.set(row);
        rows.set(size++, row);
        countIfAcknowledged(row);
    }

    /**
     * Called for a record's first delivery and for its outcome, in either order. Only the later call increments the
     * count.
     */
    void countIfAcknowledged(int row) {
        if (deliveredRows.get(row) && publishes.isAcknowledged(row)) {
            deliveredAcknowledgedCount++;
        }
    }

    boolean contains(int row) {
        return deliveredRows.get(row);
    }

    int size() {
        return size;
    }

    int getMissingCount() {
        return publishes.getAcknowledgedCount() - deliveredAcknowledgedCount;
    }

    ViolationCollector copyViolations() {
        return violations.copy();
    }

    /** Returns the rows of the first deliveries, sorted by key id with a stable counting sort. */
    int[] sortRowsByKey() {
        int[] nextIndexByKey = new int[publishes.getKeyCount() + 1];
        for (int i = 0; i < size; i++) {
            nextIndexByKey[publishes.getKeyId(rows.get(i)) + 1]++;
        }
        for (int key = 1; key < nextIndexByKey.length; key++) {
            nextIndexByKey[key] += nextIndexByKey[key - 1];
        }
        int[] sorted = new int[size];
        for (int i = 0; i < size; i++) {
            int row = rows.get(i);
            sorted[nextIndexByKey[publishes.getKeyId(row)]++] = row;
        }
        return sorted;
    }
}
