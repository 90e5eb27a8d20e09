package io.ringstream.internal.dispatch;

import static java.util.Objects.requireNonNull;

import io.ringstream.internal.dispatch.InFlightRecord.State;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Orders one partition's in-flight records: those with the same key run in offset order, and other keys overtake them.
 * Records with the same key may share a batch, which a {@code batch} parameter identifies; it is null outside of a batch.
 * Guarded by the dispatcher's lock.
 */
final class KeyOrderedQueue {
    private final boolean concurrent;
    private final Map<ByteBuffer, Deque<InFlightRecord>> recordsByKey = new HashMap<>();
    private final Deque<InFlightRecord> readyRecords = new ArrayDeque<>();
    private @Nullable InFlightRecord lastStarted;

    /** @param concurrent whether handler calls overlap; if not, keys are tracked only while a record is held back */
    KeyOrderedQueue(boolean concurrent) {
        this.concurrent = concurrent;
    }

    /** Adds the record with the highest offset so far. Returns true if it may start now; otherwise it is queued. */
    boolean admitRecord(InFlightRecord record, @Nullable Object batch) {
        return (!concurrent && recordsByKey.isEmpty()) || enqueueByKey(record, batch);
    }

    /** Returns a queued record that may start now, or null. */
    @Nullable
    InFlightRecord pollReady(@Nullable Object batch) {
        InFlightRecord successor = findSuccessorInBatch(batch);
        return successor != null ? successor : readyRecords.poll();
    }

    boolean hasReadyRecords() {
        return !readyRecords.isEmpty();
    }

    void markRunning(InFlightRecord record, @Nullable Object batch) {
        record.markRunning(batch);
        lastStarted = record;
    }

    /** Holds back later records with this record's key. Returns false if an earlier record with that key is in flight. */
    boolean holdKey(InFlightRecord record) {
        if (record.getOrderingKey() == null) {
            enqueueByKey(record, null);
        }
        ByteBuffer key = record.getOrderingKey();
        return key == null || requireNonNull(recordsByKey.get(key)).element() == record;
    }

    /** Takes back a record that was polled but not passed to the handler. It is the next to be polled. */
    void requeueFirst(InFlightRecord record) {
        holdKey(record);
        record.transitionTo(State.READY);
        readyRecords.addFirst(record);
    }

    void markReady(InFlightRecord record) {
        record.transitionTo(State.READY);
        readyRecords.add(record);
    }

    /** Removes a completed record, which makes the next one with its key ready. */
    void removeRecord(InFlightRecord record) {
        record.setNextWithSameKey(null);
        if (lastStarted == record) {
            lastStarted = null;
        }
        ByteBuffer key = record.getOrderingKey();
        if (key == null) {
            return;
        }
        Deque<InFlightRecord> records = requireNonNull(recordsByKey.get(key));
        records.remove(record);
        if (records.isEmpty()) {
            recordsByKey.remove(key);
        } else if (records.element().getState() == State.WAITING) {
            markReady(records.element());
        }
    }

    /**
     * Finds the record that waits behind {@code lastStarted}, if that is in {@code batch}. Without this, a key with a backlog
     * would get only one record per batch. The records of a failed batch are excluded, because they are retried one by one.
     */
    private @Nullable InFlightRecord findSuccessorInBatch(@Nullable Object batch) {
        InFlightRecord successor =
                lastStarted != null && lastStarted.isRunningIn(batch) ? lastStarted.getNextWithSameKey() : null;
        return successor != null && successor.getState() == State.WAITING && successor.isUnattempted()
                ? successor
                : null;
    }

    /** Returns true if no earlier record with the same key is in flight outside of {@code batch}. */
    private boolean enqueueByKey(InFlightRecord record, @Nullable Object batch) {
        if (!record.hasKey()) {
            return true;
        }
        Deque<InFlightRecord> records =
                recordsByKey.computeIfAbsent(record.createOrderingKey(), _ -> new ArrayDeque<>(2));
        InFlightRecord predecessor = records.peekLast();
        records.add(record);
        if (predecessor == null) {
            return true;
        }
        predecessor.setNextWithSameKey(record);
        if (predecessor.isRunningIn(batch)) {
            return true;
        }
        record.detachFromEntry();
        return false;
    }
}
