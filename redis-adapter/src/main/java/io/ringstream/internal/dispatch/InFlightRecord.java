package io.ringstream.internal.dispatch;

import io.ringstream.Delivery;
import io.ringstream.RecordId;
import io.ringstream.internal.metadata.CommittedPosition;
import io.ringstream.internal.metadata.CommittedPosition.FailedRecord;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.record.StoredRecord;
import java.nio.ByteBuffer;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A record that has left the fetch buffer and is not completed. It is also the node of the linked lists in
 * {@link ProgressTracker} and {@link KeyOrderedQueue}, which saves an allocation per record. Guarded by the dispatcher's lock.
 */
final class InFlightRecord implements Delivery {
    enum State {
        /** The initial state, and that of a record behind an earlier one with the same key. Next: READY or RUNNING. */
        WAITING,
        /** First in its key's order. Next: RUNNING. */
        READY,
        /** Taken for a handler or the poller. Next: any other state. */
        RUNNING,
        /** Failed, or its dead-letter publish failed. Next: READY. */
        BACKING_OFF,
        /** Its retries are exhausted, and the publish is in flight. Next: COMPLETED or BACKING_OFF. */
        DEAD_LETTERING,
        /** An internal failure has left it to the next lease owner. */
        ABANDONED,
        COMPLETED
    }

    private final PartitionQueue partition;

    // The position in the stream that is being read. For a redriven record it differs from id().
    private final long timestampMillis;
    private final long offset;

    private StoredRecord storedRecord;
    private State state = State.WAITING;
    private int failedAttempts;
    private String failureCause = "";

    /** False if the last failure was that of a batch, in which another record may be at fault. */
    private boolean failedIndividually;

    /** Identifies the batch in which the record last ran. */
    private @Nullable Object batch;

    /** Set once the record is in its key's queue. */
    private @Nullable ByteBuffer orderingKey;

    private @Nullable InFlightRecord nextWithSameKey;
    private @Nullable InFlightRecord previous;
    private @Nullable InFlightRecord next;

    InFlightRecord(PartitionQueue partition, long timestampMillis, long offset, StoredRecord storedRecord) {
        this.partition = partition;
        this.timestampMillis = timestampMillis;
        this.offset = offset;
        this.storedRecord = storedRecord;
    }

    PartitionQueue getPartition() {
        return partition;
    }

    long getOffset() {
        return offset;
    }

    Position getPosition() {
        return new Position(timestampMillis, offset);
    }

    StoredRecord getStoredRecord() {
        return storedRecord;
    }

    int getSizeBytes() {
        return storedRecord.getSizeBytes();
    }

    /** Copies the record out of its entry, so that a long-lived record does not retain the whole entry. */
    void detachFromEntry() {
        storedRecord = storedRecord.copy();
    }

    State getState() {
        return state;
    }

    void transitionTo(State nextState) {
        state = nextState;
    }

    void markRunning(@Nullable Object batch) {
        this.state = State.RUNNING;
        this.batch = batch;
    }

    @SuppressWarnings("ReferenceEquality") // a batch is compared by identity
    boolean isRunningIn(@Nullable Object otherBatch) {
        return otherBatch != null && batch == otherBatch && state == State.RUNNING;
    }

    /** True if the record has neither failed nor been part of a batch. */
    boolean isUnattempted() {
        return batch == null && failedAttempts == 0;
    }

    void recordFailure(String cause, boolean individually) {
        failedAttempts++;
        failureCause = cause;
        failedIndividually = individually;
    }

    /** Restores a previous lease owner's failures. An empty cause marks an announced attempt that never ended. */
    void inheritFailure(FailedRecord failure) {
        boolean crashed = failure.cause().isEmpty();
        failedAttempts = failure.attempts();
        failureCause = crashed ? CommittedPosition.CRASH_CAUSE : failure.cause();
        failedIndividually = crashed;
    }

    int getFailedAttempts() {
        return failedAttempts;
    }

    String getFailureCause() {
        return failureCause;
    }

    boolean hasFailedIndividually() {
        return failedIndividually;
    }

    @Nullable
    ByteBuffer getOrderingKey() {
        return orderingKey;
    }

    ByteBuffer createOrderingKey() {
        orderingKey = ByteBuffer.wrap(keyBytes());
        return orderingKey;
    }

    @Nullable
    InFlightRecord getNextWithSameKey() {
        return nextWithSameKey;
    }

    void setNextWithSameKey(@Nullable InFlightRecord successor) {
        nextWithSameKey = successor;
    }

    @Nullable
    InFlightRecord getPrevious() {
        return previous;
    }

    @Nullable
    InFlightRecord getNext() {
        return next;
    }

    void linkAfter(InFlightRecord tail) {
        previous = tail;
        tail.next = this;
    }

    void unlink() {
        if (previous != null) {
            previous.next = next;
        }
        if (next != null) {
            next.previous = previous;
        }
        previous = null;
        next = null;
    }

    @Override
    public int attempt() {
        return failedAttempts + 1;
    }

    @Override
    public long fencingToken() {
        return partition.getFencingToken();
    }

    @Override
    public RecordId id() {
        return storedRecord.id();
    }

    @Override
    public boolean hasKey() {
        return storedRecord.hasKey();
    }

    @Override
    public String key() {
        return storedRecord.key();
    }

    @Override
    public byte[] keyBytes() {
        return storedRecord.keyBytes();
    }

    @Override
    public @Nullable String get(String name) {
        return storedRecord.get(name);
    }

    @Override
    public byte @Nullable [] getBytes(String name) {
        return storedRecord.getBytes(name);
    }

    @Override
    public Map<String, String> fields() {
        return storedRecord.fields();
    }

    @Override
    public Map<String, byte[]> fieldBytes() {
        return storedRecord.fieldBytes();
    }

    @Override
    public String toString() {
        return storedRecord.toString();
    }
}
