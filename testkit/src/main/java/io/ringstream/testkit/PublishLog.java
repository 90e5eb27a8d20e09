package io.ringstream.testkit;

import io.ringstream.testkit.Ledger.Outcome;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * All published records, stored in columns with 20 bytes per row. Rows are numbered in publish order, so a row index is
 * also a logical timestamp.
 */
final class PublishLog {
    static final int ABSENT = -1;

    private final StringInterner producerNames = new StringInterner();
    private final StringInterner keyNames = new StringInterner();
    /** For each producer id, maps a sequence number to its row index plus 1, so that 0 means absent. */
    private final List<PagedIntArray> rowsByProducer = new ArrayList<>();

    private final PagedIntArray producerIds = new PagedIntArray();
    private final PagedIntArray sequences = new PagedIntArray();
    private final PagedIntArray keyIds = new PagedIntArray();
    /** For each row, the value of {@code size} when it was acknowledged, or 0 if it was not. */
    private final PagedIntArray acknowledgedAt = new PagedIntArray();

    private final BitSet completedRows = new BitSet();
    private final BitSet notWrittenRows = new BitSet();
    private int size;
    private int acknowledgedCount;
    private int pendingCount;

    void add(String producer, long sequence, String key) {
        if (sequence < 0 || sequence > Integer.MAX_VALUE) {
            throw new IllegalArgumentException(
                    "sequence must be from 0 to " + Integer.MAX_VALUE + ", but is " + sequence);
        }
        if (findRow(producer, sequence) != ABSENT) {
            throw new IllegalArgumentException(describe(producer, sequence, key) + " was already published");
        }
        int producerId = producerNames.intern(producer);
        if (producerId == rowsByProducer.size()) {
            rowsByProducer.add(new PagedIntArray());
        }
        int row = size;
        size = Math.incrementExact(size);
        rowsByProducer.get(producerId).set((int) sequence, row + 1);
        producerIds.set(row, producerId);
        sequences.set(row, (int) sequence);
        keyIds.set(row, keyNames.intern(key));
        pendingCount++;
    }

    int findRow(String producer, long sequence) {
        Integer id = producerNames.ids.get(producer);
        return id == null || sequence < 0 || sequence > Integer.MAX_VALUE
                ? ABSENT
                : rowsByProducer.get(id).get((int) sequence) - 1;
    }

    void setOutcome(int row, Outcome outcome) {
        if (completedRows.get(row)) {
            throw new IllegalArgumentException(describe(row) + " already has an outcome");
        }
        completedRows.set(row);
        pendingCount--;
        switch (outcome) {
            case STORED -> {
                acknowledgedAt.set(row, size);
                acknowledgedCount++;
            }
            case NOT_WRITTEN -> notWrittenRows.set(row);
            case UNKNOWN -> {}
        }
    }

    int size() {
        return size;
    }

    int getAcknowledgedCount() {
        return acknowledgedCount;
    }

    int getPendingCount() {
        return pendingCount;
    }

    int getNotWrittenCount() {
        return notWrittenRows.cardinality();
    }

    int getProducerCount() {
        return producerNames.values.size();
    }

    int getKeyCount() {
        return keyNames.values.size();
    }

    int getProducerId(int row) {
        return producerIds.get(row);
    }

    int getSequence(int row) {
        return sequences.get(row);
    }

    int getKeyId(int row) {
        return keyIds.get(row);
    }

    String getKey(int row) {
        return keyNames.values.get(getKeyId(row));
    }

    boolean hasOutcome(int row) {
        return completedRows.get(row);
    }

    boolean isNotWritten(int row) {
        return notWrittenRows.get(row);
    }

    boolean isAcknowledged(int row) {
        return acknowledgedAt.get(row) != 0;
    }

    boolean wasAcknowledgedBeforePublishOf(int row, int otherRow) {
        return isAcknowledged(row) && acknowledgedAt.get(row) <= otherRow;
    }

    String describe(int row) {
        return describe(producerNames.values.get(getProducerId(row)), getSequence(row), getKey(row));
    }

    static String describe(String producer, long sequence, String key) {
        return producer + "#" + sequence + " (key " + key + ")";
    }

    private static final class StringInterner {
        final Map<String, Integer> ids = new HashMap<>();
        final List<String> values = new ArrayList<>();

        int intern(String value) {
            return ids.computeIfAbsent(value, newValue -> {
                values.add(newValue);
                return values.size() - 1;
            });
        }
    }
}
