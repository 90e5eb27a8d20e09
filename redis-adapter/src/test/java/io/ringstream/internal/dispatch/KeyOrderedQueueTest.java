package io.ringstream.internal.dispatch;

import static io.ringstream.internal.dispatch.TestEntries.createRecord;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.internal.dispatch.InFlightRecord.State;
import org.junit.jupiter.api.Test;

class KeyOrderedQueueTest {
    private final InFlightRecord first = createRecord(1, "a");
    private final InFlightRecord second = createRecord(2, "a");
    private final InFlightRecord third = createRecord(3, "a");
    private final InFlightRecord otherKey = createRecord(4, "b");
    private KeyOrderedQueue queue = new KeyOrderedQueue(true);

    @Test
    void recordWaitsForItsKeyWhileOtherKeysOvertakeIt() {
        startRecord(first, null);

        assertFalse(queue.admitRecord(second, null));
        assertFalse(queue.admitRecord(third, null));
        assertTrue(queue.admitRecord(otherKey, null));
        assertNull(queue.pollReady(null));

        queue.removeRecord(first);
        assertSame(second, queue.pollReady(null));
        assertNull(queue.pollReady(null));
    }

    @Test
    void recordsWithoutAKeyNeverWait() {
        startRecord(createRecord(1, null), null);

        assertTrue(queue.admitRecord(createRecord(2, null), null));
    }

    @Test
    void sequentialQueueTracksAKeyOnlyOnceItIsHeld() {
        queue = new KeyOrderedQueue(false);
        startRecord(first, null);
        assertNull(first.getOrderingKey());

        assertTrue(queue.holdKey(first));

        assertFalse(queue.admitRecord(second, null));
        assertTrue(queue.admitRecord(otherKey, null));
    }

    @Test
    void recordsWithOneKeyShareABatchButNotTwoBatches() {
        var batch = new Object();
        startRecord(first, batch);
        startRecord(second, batch);

        assertFalse(queue.admitRecord(third, new Object()));
    }

    @Test
    void backlogOfOneKeyJoinsOneBatch() {
        startRecord(first, null);
        queue.admitRecord(second, null);
        queue.admitRecord(third, null);
        queue.removeRecord(first);
        var batch = new Object();

        assertSame(second, queue.pollReady(batch));
        queue.markRunning(second, batch);

        assertSame(third, queue.pollReady(batch));
    }

    @Test
    void recordsOfAFailedBatchAreRetriedOneByOne() {
        var failedBatch = new Object();
        startRecord(first, failedBatch);
        startRecord(second, failedBatch);
        assertTrue(queue.holdKey(first));
        assertFalse(queue.holdKey(second));
        second.transitionTo(State.WAITING);
        queue.markReady(first);
        var retryBatch = new Object();

        assertSame(first, queue.pollReady(retryBatch));
        queue.markRunning(first, retryBatch);

        assertNull(queue.pollReady(retryBatch));
    }

    @Test
    void requeuedRecordIsPolledFirstAndHoldsItsKey() {
        queue = new KeyOrderedQueue(false);
        startRecord(first, null);
        queue.markReady(otherKey);

        queue.requeueFirst(first);

        assertFalse(queue.admitRecord(second, null));
        assertSame(first, queue.pollReady(null));
    }

    private void startRecord(InFlightRecord record, Object batch) {
        assertTrue(queue.admitRecord(record, batch));
        queue.markRunning(record, batch);
    }
}
