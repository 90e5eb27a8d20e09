package io.ringstream.internal.dispatch;

import io.ringstream.Stall;
import io.ringstream.internal.metadata.CommittedPosition;
import io.ringstream.internal.metadata.CommittedPosition.FailedRecord;
import io.ringstream.internal.metadata.Position;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Tracks which of one partition's records are read, in flight and failing, and computes the position to commit. The
 * {@code inherited} fields hold what the previous lease owner committed. Guarded by the dispatcher's lock.
 */
final class ProgressTracker {
    static final int MAX_IN_FLIGHT_RECORDS = 4096;

    /** With this many failing records the cause is probably not in the records, so starting others would only fail them too. */
    static final int MAX_FAILING_RECORDS = 16;

    /** Bounds what the next lease owner has to fetch again, which is everything after the oldest in-flight record. */
    static final long MAX_OFFSET_SPAN = 1_000_000;

    private static final int MAX_COMMITTED_FAILURES = 2 * MAX_FAILING_RECORDS;

    private final int generation;
    private final Position inheritedHighestDispatched;

    // Only records that have not been read again remain in these two.
    private final NavigableSet<Long> inheritedOffsets;
    private final Map<Long, FailedRecord> inheritedFailures = new TreeMap<>();

    private final Set<InFlightRecord> failingRecords = new LinkedHashSet<>();
    private InFlightBudget budget;

    // The ends of the list of in-flight records, which is in offset order.
    private @Nullable InFlightRecord oldest;
    private @Nullable InFlightRecord newest;

    private int inFlightCount;
    private long inFlightBytes;

    // The read position, as primitives because it changes with every record.
    private long readMillis;
    private long readOffset;

    ProgressTracker(CommittedPosition start, InFlightBudget budget) {
        this.budget = budget;
        this.generation = start.generation();
        this.readMillis = start.completedThrough().millis();
        this.readOffset = start.completedThrough().offset();
        this.inheritedHighestDispatched = start.highestDispatched();
        this.inheritedOffsets = new TreeSet<>(start.unfinishedOffsets());
        for (FailedRecord failure : start.failedRecords()) {
            inheritedFailures.put(failure.position().offset(), failure);
        }
    }

    Position getReadPosition() {
        return new Position(readMillis, readOffset);
    }

    /**
     * Moves the read position to a record.
     *
     * @return false if the record was read before or completed by a previous lease owner; otherwise the caller must pass
     *     it to {@link #addRecord}
     */
    boolean advanceToRecord(long timestampMillis, long offset) {
        if (timestampMillis < readMillis || (timestampMillis == readMillis && offset <= readOffset)) {
            return false;
        }
        readMillis = timestampMillis;
        readOffset = offset;
        boolean dispatchedBefore = inheritedHighestDispatched.isAfter(timestampMillis, offset - 1);
        return !dispatchedBefore || inheritedOffsets.remove(offset);
    }

    /** Moves the read position forward over records that are completed or no longer stored. It never moves back. */
    void skipTo(Position position) {
        if (position.isAfter(readMillis, readOffset)) {
            readMillis = position.millis();
            readOffset = position.offset();
        }
    }

    /** True if no previous lease owner dispatched a record after the read position. */
    boolean isPastInheritedRecords() {
        return !inheritedHighestDispatched.isAfter(readMillis, readOffset);
    }

    /** Adds the record at the read position, with the failures that a previous lease owner committed for it. */
    void addRecord(InFlightRecord record) {
        if (inheritedHighestDispatched.isAfter(readMillis, readOffset - 1)) {
            FailedRecord failure = inheritedFailures.remove(record.getOffset());
            if (failure != null) {
                record.inheritFailure(failure);
                failingRecords.add(record);
            }
        }
        if (newest == null) {
            oldest = record;
        } else {
            record.linkAfter(newest);
        }
        newest = record;
        inFlightCount++;
        inFlightBytes += record.getSizeBytes();
        budget.addRecords(1, record.getSizeBytes());
    }

    void removeRecord(InFlightRecord record) {
        if (record == oldest) {
            oldest = record.getNext();
        }
        if (record == newest) {
            newest = record.getPrevious();
        }
        record.unlink();
        inFlightCount--;
        inFlightBytes -= record.getSizeBytes();
        budget.removeRecords(1, record.getSizeBytes());
        if (record.getFailedAttempts() > 0) {
            failingRecords.remove(record);
        }
    }

    void recordFailure(InFlightRecord record, String cause, boolean individually) {
        record.recordFailure(cause, individually);
        failingRecords.add(record);
    }

    /** Stops charging the subscription's budget, also for records that complete later. */
    void releaseBudget() {
        budget.removeRecords(inFlightCount, inFlightBytes);
        budget = new InFlightBudget();
        budget.addRecords(inFlightCount, inFlightBytes);
    }

    boolean isBudgetExhausted() {
        return budget.isExhausted();
    }

    /** True if a limit of this partition forbids another in-flight record. The first record is always allowed. */
    boolean isFull(long maxInFlightBytes) {
        return oldest != null
                && (inFlightCount >= MAX_IN_FLIGHT_RECORDS
                        || inFlightBytes >= maxInFlightBytes
                        || failingRecords.size() >= MAX_FAILING_RECORDS
                        || readOffset - oldest.getOffset() >= MAX_OFFSET_SPAN);
    }

    int getInFlightCount() {
        return inFlightCount;
    }

    @Nullable
    InFlightRecord getOldestRecord() {
        return oldest;
    }

    boolean hasFailingRecords() {
        return !failingRecords.isEmpty();
    }

    List<InFlightRecord> listInFlightRecords() {
        List<InFlightRecord> records = new ArrayList<>(inFlightCount);
        for (InFlightRecord record = oldest; record != null; record = record.getNext()) {
            records.add(record);
        }
        return records;
    }

    List<Stall> listStalls() {
        return failingRecords.stream()
                .sorted(Comparator.comparing(record -> !record.hasFailedIndividually()))
                .map(record -> new Stall(record.id(), record.getFailedAttempts(), record.getFailureCause()))
                .toList();
    }

    /**
     * Computes the position to commit.
     *
     * @param announced a record whose next attempt counts as failed unless a later commit says otherwise
     * @param crashCount the earlier crashes, which count against {@code announced} only if it crashes the process too
     */
    CommittedPosition computeProgress(@Nullable InFlightRecord announced, int crashCount) {
        // An empty fetch does not end the inherited records, because the replica may have been deleted or flushed.
        if (isPastInheritedRecords()) {
            inheritedOffsets.clear();
            inheritedFailures.clear();
        }
        List<Long> unfinishedOffsets = new ArrayList<>();
        List<FailedRecord> failures = new ArrayList<>(inheritedFailures.values());
        for (InFlightRecord record = oldest; record != null; record = record.getNext()) {
            unfinishedOffsets.add(record.getOffset());
            int failedAttempts = record.getFailedAttempts();
            if (record == announced) {
                failures.addFirst(new FailedRecord(record.getPosition(), Math.max(failedAttempts, crashCount) + 1, ""));
            } else if (failedAttempts > 0 && failures.size() < MAX_COMMITTED_FAILURES) {
                failures.add(new FailedRecord(record.getPosition(), failedAttempts, record.getFailureCause()));
            }
        }
        unfinishedOffsets.addAll(inheritedOffsets.tailSet(readOffset, false));
        Collections.sort(unfinishedOffsets);

        Position highestDispatched = getReadPosition().max(inheritedHighestDispatched);
        Position completedThrough;
        if (oldest != null) {
            completedThrough = new Position(oldest.getPosition().millis(), oldest.getOffset() - 1);
        } else {
            completedThrough = unfinishedOffsets.isEmpty() ? highestDispatched : getReadPosition();
        }
        return new CommittedPosition(generation, completedThrough, highestDispatched, unfinishedOffsets, failures);
    }
}
