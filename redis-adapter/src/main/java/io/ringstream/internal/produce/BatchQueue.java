package io.ringstream.internal.produce;

import io.ringstream.internal.record.BatchWriter;
import io.ringstream.internal.record.ProducerRecord;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The batches of one partition that have not been sent. Publishing threads add records, and the event loop removes batches. */
final class BatchQueue {
    private static final int BUFFER_HEADROOM_BYTES = 64;

    /** A record gets its batch's deadline, which shortens its publish timeout by at most one part in this many. */
    private static final int DEADLINE_SPREAD_DIVISOR = 32;

    private final Deque<ProducerBatch> batches = new ArrayDeque<>();
    private final int maxBatchRecords;
    private final long maxDeadlineSpreadMillis;

    /**
     * A new batch's buffer starts at this size, or is {@code recycledBuffer}. In paired runs, a bulk load without the two took a
     * fifth more CPU in the client.
     */
    private int expectedBytes;

    private byte @Nullable [] recycledBuffer;

    /** The event loop knows that the queue has records, so adding one need not activate the sender. */
    private boolean isActive;

    BatchQueue(int maxBatchRecords, long publishTimeoutMillis) {
        this.maxBatchRecords = maxBatchRecords;
        this.maxDeadlineSpreadMillis = publishTimeoutMillis / DEADLINE_SPREAD_DIVISOR;
    }

    /**
     * Adds a record to the last batch or to a new one.
     *
     * @return true if the caller has to activate the sender
     */
    synchronized boolean add(ProducerRecord record, PublishFuture future, int reservedBytes, long deadlineMillis) {
        ProducerBatch batch = batches.peekLast();
        if (batch == null
                || !batch.hasCapacityFor(record, maxBatchRecords)
                || !mayShareDeadline(batch, deadlineMillis)) {
            int bufferBytes = Math.max(batch == null ? expectedBytes : batch.getSizeBytes(), record.getSizeBytes());
            batch = new ProducerBatch(deadlineMillis, createWriter(bufferBytes + BUFFER_HEADROOM_BYTES));
            batches.add(batch);
        }
        batch.add(record, future, reservedBytes);
        boolean wasActive = isActive;
        isActive = true;
        return !wasActive;
    }

    /** Returns true if the queue is empty, in which case the next record activates the sender again. */
    synchronized boolean deactivateIfEmpty() {
        isActive = !batches.isEmpty();
        if (!isActive) {
            recycledBuffer = null;
        }
        return !isActive;
    }

    /** Returns how long the first batch should wait for more records. {@code deadlineMillis} is that of a record published now. */
    synchronized long computeLingerMillis(long deadlineMillis) {
        ProducerBatch batch = batches.element();
        if (batches.size() > 1 || batch.hasDirectFuture()) {
            return 0;
        }
        double fillRatio = Math.max(
                (double) batch.getSizeBytes() / BatchWriter.MAX_BATCH_BYTES,
                (double) batch.getRecordCount() / maxBatchRecords);
        return LingerPolicy.computeDelayMillis(
                deadlineMillis - batch.getDeadlineMillis(), fillRatio, maxDeadlineSpreadMillis);
    }

    synchronized ProducerBatch removeFirst() {
        ProducerBatch batch = batches.remove();
        expectedBytes = Math.min(batch.getSizeBytes() + batch.getSizeBytes() / 4, BatchWriter.MAX_BATCH_BYTES);
        return batch;
    }

    /** Offers the buffer of an acknowledged batch to the next one. It is kept only while the queue has records. */
    synchronized void recycleBuffer(byte[] buffer) {
        recycledBuffer = buffer;
    }

    /** Removes the batches whose deadline is at most {@code dueMillis}. */
    synchronized List<ProducerBatch> removeExpired(long dueMillis) {
        List<ProducerBatch> expired = new ArrayList<>(0);
        batches.removeIf(batch -> batch.getDeadlineMillis() <= dueMillis && expired.add(batch));
        return expired;
    }

    synchronized List<ProducerBatch> listBatches() {
        return List.copyOf(batches);
    }

    private boolean mayShareDeadline(ProducerBatch batch, long deadlineMillis) {
        long spreadMillis = deadlineMillis - batch.getDeadlineMillis();
        return spreadMillis >= 0 && spreadMillis <= maxDeadlineSpreadMillis;
    }

    /** Reuses {@code recycledBuffer} if its length is between 0.8 and 4 times {@code bufferBytes}. */
    private BatchWriter createWriter(int bufferBytes) {
        byte[] buffer = recycledBuffer;
        recycledBuffer = null;
        return buffer != null && buffer.length >= bufferBytes - bufferBytes / 5 && buffer.length / 4 <= bufferBytes
                ? new BatchWriter(buffer)
                : new BatchWriter(bufferBytes);
    }
}
