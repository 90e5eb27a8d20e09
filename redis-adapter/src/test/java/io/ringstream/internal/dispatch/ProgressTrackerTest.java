package io.ringstream.internal.dispatch;

import static io.ringstream.internal.dispatch.TestEntries.createRecord;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.RecordId;
import io.ringstream.Stall;
import io.ringstream.internal.metadata.CommittedPosition;
import io.ringstream.internal.metadata.CommittedPosition.FailedRecord;
import io.ringstream.internal.metadata.Position;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ProgressTrackerTest {
    private final InFlightBudget budget = new InFlightBudget();
    private ProgressTracker tracker = new ProgressTracker(CommittedPosition.NONE, budget);

    @Test
    void progressListsUnfinishedRecordsBelowTheHighestDispatched() {
        List<InFlightRecord> records = readRecords(1, 4);
        tracker.removeRecord(records.get(0));
        tracker.removeRecord(records.get(2));
        tracker.recordFailure(records.get(1), "timeout", true);

        assertEquals(
                createProgress(1, 4, List.of(2L, 4L), new FailedRecord(new Position(1, 2), 1, "timeout")),
                tracker.computeProgress(null, 0));

        tracker.removeRecord(records.get(3));
        tracker.removeRecord(records.get(1));
        assertEquals(createProgress(4, 4, List.of()), tracker.computeProgress(null, 0));
        assertFalse(tracker.hasFailingRecords());
    }

    @Test
    void nextOwnerReadsOnlyUnfinishedRecordsAndInheritsTheirAttempts() {
        tracker = new ProgressTracker(
                createProgress(1, 5, List.of(2L, 4L), new FailedRecord(new Position(1, 2), 3, "timeout")), budget);

        List<InFlightRecord> records = readRecords(1, 6);

        assertEquals(
                List.of(2L, 4L, 6L),
                records.stream().map(InFlightRecord::getOffset).toList());
        assertEquals(
                List.of(4, 1, 1), records.stream().map(InFlightRecord::attempt).toList());
        assertEquals(List.of(new Stall(new RecordId(0, 1, 2), 3, "timeout")), tracker.listStalls());
    }

    @Test
    void inheritedRecordsThatAreNotReadYetStayUnfinished() {
        tracker = new ProgressTracker(createProgress(1, 5, List.of(2L, 4L)), budget);

        tracker.removeRecord(readRecords(2, 2).getFirst());

        assertEquals(createProgress(2, 5, List.of(4L)), tracker.computeProgress(null, 0));
    }

    @Test
    void skippingTrimmedRecordsEndsInheritedOnesAndNeverMovesBack() {
        tracker = new ProgressTracker(createProgress(1, 5, List.of(2L, 4L)), budget);

        tracker.skipTo(new Position(1, 9));
        tracker.skipTo(new Position(1, 3));

        assertEquals(createProgress(9, 9, List.of()), tracker.computeProgress(null, 0));
    }

    @Test
    void announcedAttemptIsReadAsACrashByTheNextOwner() {
        CommittedPosition announced = tracker.computeProgress(readRecords(1, 1).getFirst(), 2);
        tracker = new ProgressTracker(announced, budget);

        InFlightRecord record = readRecords(1, 1).getFirst();

        assertEquals(3, record.getFailedAttempts());
        assertEquals(CommittedPosition.CRASH_CAUSE, record.getFailureCause());
        assertTrue(record.hasFailedIndividually());
    }

    @Test
    void individualFailuresAreListedBeforeBatchFailures() {
        List<InFlightRecord> records = readRecords(1, 2);
        tracker.recordFailure(records.get(0), "batch", false);
        tracker.recordFailure(records.get(1), "individual", true);

        assertEquals(
                List.of("individual", "batch"),
                tracker.listStalls().stream().map(Stall::cause).toList());
    }

    @Test
    void trackerIsFullAtTheRecordLimit() {
        readRecords(1, ProgressTracker.MAX_IN_FLIGHT_RECORDS - 1);
        assertFalse(tracker.isFull(Long.MAX_VALUE));

        readRecords(ProgressTracker.MAX_IN_FLIGHT_RECORDS, ProgressTracker.MAX_IN_FLIGHT_RECORDS);
        assertTrue(tracker.isFull(Long.MAX_VALUE));
    }

    @Test
    void trackerIsFullAtTheByteLimitButAlwaysAllowsOneRecord() {
        assertFalse(tracker.isFull(0));

        int sizeBytes = readRecords(1, 1).getFirst().getSizeBytes();

        assertTrue(tracker.isFull(sizeBytes));
        assertFalse(tracker.isFull(sizeBytes + 1));
    }

    @Test
    void trackerIsFullAtTheOffsetSpanLimit() {
        readRecords(1, 1);

        tracker.skipTo(new Position(1, ProgressTracker.MAX_OFFSET_SPAN));
        assertFalse(tracker.isFull(Long.MAX_VALUE));
        tracker.skipTo(new Position(1, ProgressTracker.MAX_OFFSET_SPAN + 1));
        assertTrue(tracker.isFull(Long.MAX_VALUE));
    }

    @Test
    void releasedBudgetIsNotCreditedTwice() {
        budget.setLimitBytes(1);
        List<InFlightRecord> records = readRecords(1, 4);
        assertTrue(budget.isExhausted());

        tracker.releaseBudget();
        assertFalse(budget.isExhausted());
        records.forEach(tracker::removeRecord);

        budget.addRecords(4, 1);
        assertTrue(budget.isExhausted());
    }

    /** Returns the records of the inclusive range that the tracker accepts. */
    private List<InFlightRecord> readRecords(long firstOffset, long lastOffset) {
        List<InFlightRecord> accepted = new ArrayList<>();
        for (long offset = firstOffset; offset <= lastOffset; offset++) {
            if (tracker.advanceToRecord(1, offset)) {
                accepted.add(createRecord(offset, "key"));
                tracker.addRecord(accepted.getLast());
            }
        }
        return accepted;
    }

    private static CommittedPosition createProgress(
            long completedOffset, long dispatchedOffset, List<Long> unfinishedOffsets, FailedRecord... failures) {
        return new CommittedPosition(
                0,
                new Position(1, completedOffset),
                new Position(1, dispatchedOffset),
                unfinishedOffsets,
                List.of(failures));
    }
}
