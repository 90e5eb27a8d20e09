package io.ringstream.internal.dispatch;

import static io.ringstream.internal.dispatch.TestEntries.FORMAT;
import static io.ringstream.internal.dispatch.TestEntries.createEntry;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.protobuf.ByteString;
import io.ringstream.internal.dispatch.InFlightRecord.State;
import io.ringstream.internal.metadata.CommittedPosition;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.transport.StreamEntry;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PartitionQueueTest {
    private static final int RECORD_COUNT = 120;

    private final RecordingListener listener = new RecordingListener();
    private FetchBuffer buffer;
    private PartitionQueue queue;

    @ParameterizedTest
    @CsvSource({"1, 1", "4, 1", "1, 7", "3, 7"})
    void keyOrderAndExactCommitsSurviveRandomFailuresAndCrashes(int concurrency, int batchSize) {
        for (int seed = 0; seed < 60; seed++) {
            try {
                new RandomizedRun(new Random(seed), concurrency, batchSize).run();
            } catch (AssertionError | RuntimeException failure) {
                throw new AssertionError("seed " + seed, failure);
            }
        }
    }

    @Test
    void noRecordStartsWhileTooManyAreFailing() {
        List<String> keys = TestEntries.createDistinctKeys(ProgressTracker.MAX_FAILING_RECORDS + 1);
        openQueue(CommittedPosition.NONE, false);
        addEntries(createEntry(new Position(1, keys.size()), keys));

        InFlightRecord record = null;
        for (int i = 0; i < ProgressTracker.MAX_FAILING_RECORDS; i++) {
            record = queue.takeRecord(null);
            queue.recordFailure(record, "down", true);
        }

        assertNull(queue.takeRecord(null));
        queue.completeRecord(record);
        assertNotNull(queue.takeRecord(null));
    }

    @Test
    void emptyFetchDoesNotCompleteInheritedRecords() {
        var inherited = new CommittedPosition(0, new Position(1, 0), new Position(1, 2), List.of(1L, 2L), List.of());
        openQueue(inherited, false);

        buffer.addEntries(List.of(), inherited.completedThrough(), true);

        assertEquals(inherited, queue.computeProgress(null));
        addEntries(createEntry(inherited.highestDispatched(), List.of("a", "b")));
        assertEquals(1, queue.takeRecord(null).getOffset());
    }

    @Test
    void malformedEntryFailsThePartitionAndProgressStopsBeforeIt() {
        openQueue(CommittedPosition.NONE, false);
        StreamEntry valid = createEntry(new Position(1, 1), Collections.singletonList(null));
        addEntries(valid, new StreamEntry(new Position(1, 2), List.of(new byte[] {'b'}, new byte[] {1, 2, 3})));

        queue.completeRecord(queue.takeRecord(null));

        assertNull(queue.takeRecord(null));
        assertEquals(DispatchState.DRAINING, queue.getState());
        assertEquals(
                List.of("the entry after record 0-1-1 is malformed"),
                listener.failures.stream().map(Throwable::getMessage).toList());
        assertEquals(CommittedPosition.at(valid.id()), queue.computeProgress(null));
    }

    private void openQueue(CommittedPosition start, boolean concurrent) {
        buffer = new FetchBuffer(0, FORMAT, start.completedThrough(), _ -> {});
        queue = new PartitionQueue(
                this,
                new PartitionDispatchConfig(0, 1, start, FORMAT, false, 0),
                buffer,
                new KeyOrderedQueue(concurrent),
                new ProgressTracker(start, new InFlightBudget()),
                listener,
                Runnable::run);
        queue.extendLease(Long.MAX_VALUE, Long.MAX_VALUE);
    }

    private void addEntries(StreamEntry... entries) {
        buffer.addEntries(List.of(entries), entries[entries.length - 1].id(), true);
    }

    /** Consumes one partition under a series of lease owners, and compares each step with a model of the completed offsets. */
    private final class RandomizedRun {
        private final Random random;
        private final int concurrency;
        private final int batchSize;
        private final List<String> keysByOffset = new ArrayList<>();
        private final List<StreamEntry> entries = new ArrayList<>();
        private final List<List<InFlightRecord>> runningCalls = new ArrayList<>();
        private final List<InFlightRecord> backingOff = new ArrayList<>();
        private BitSet completedOffsets = new BitSet();
        private BitSet committedOffsets = new BitSet();
        private CommittedPosition lastCommit = CommittedPosition.NONE;

        RandomizedRun(Random random, int concurrency, int batchSize) {
            this.random = random;
            this.concurrency = concurrency;
            this.batchSize = batchSize;
            keysByOffset.add(null);
            int keyCount = 1 + random.nextInt(12);
            for (long millis = 1; keysByOffset.size() <= RECORD_COUNT; millis += random.nextInt(2)) {
                int firstOffset = keysByOffset.size();
                int lastOffset = Math.min(RECORD_COUNT, firstOffset + random.nextInt(9));
                while (keysByOffset.size() <= lastOffset) {
                    keysByOffset.add(random.nextInt(10) == 0 ? null : "key-" + random.nextInt(keyCount));
                }
                entries.add(createEntry(
                        new Position(millis, lastOffset), keysByOffset.subList(firstOffset, lastOffset + 1)));
            }
            openQueue(CommittedPosition.NONE, concurrency > 1);
        }

        void run() {
            for (int step = 0; completedOffsets.cardinality() < RECORD_COUNT; step++) {
                assertTrue(step < 100_000, "the partition makes progress");
                int choice = random.nextInt(100);
                if (choice < 12) {
                    fetchPage();
                } else if (choice < 45) {
                    startCall();
                } else if (choice < 75) {
                    endCall();
                } else if (choice < 85 && !backingOff.isEmpty()) {
                    queue.retryRecord(backingOff.remove(random.nextInt(backingOff.size())));
                } else if (choice >= 85 && choice < 95) {
                    commitProgress();
                } else if (choice >= 95 && choice < 98) {
                    buffer.discardPrefetchedEntries();
                } else if (choice >= 98) {
                    crashOwner();
                }
            }
            commitProgress();
            assertEquals(RECORD_COUNT, lastCommit.completedThrough().offset());
        }

        private void fetchPage() {
            List<StreamEntry> remaining = entries.stream()
                    .filter(entry -> entry.id().isAfter(buffer.getFetchPosition()))
                    .toList();
            List<StreamEntry> page = remaining.subList(0, Math.min(remaining.size(), 1 + random.nextInt(3)));
            buffer.addEntries(
                    page,
                    page.isEmpty() ? buffer.getFetchPosition() : page.getLast().id(),
                    page.size() == remaining.size());
        }

        private void startCall() {
            List<InFlightRecord> call = new ArrayList<>();
            BitSet preceding = (BitSet) completedOffsets.clone();
            while (runningCalls.size() < concurrency && call.size() < batchSize) {
                InFlightRecord record = queue.takeRecord(batchSize > 1 ? call : null);
                if (record == null) {
                    break;
                }
                int offset = (int) record.getOffset();
                assertFalse(preceding.get(offset), "a completed record is not dispatched again");
                assertFalse(
                        runningCalls.stream().anyMatch(other -> other.contains(record)),
                        "a running record is not dispatched again");
                for (int earlier = preceding.nextClearBit(1);
                        earlier < offset;
                        earlier = preceding.nextClearBit(earlier + 1)) {
                    assertFalse(
                            record.hasKey() && record.key().equals(keysByOffset.get(earlier)), "a key keeps its order");
                }
                preceding.set(offset);
                call.add(record);
            }
            if (!call.isEmpty()) {
                runningCalls.add(call);
            }
        }

        private void endCall() {
            if (runningCalls.isEmpty()) {
                return;
            }
            boolean fails = random.nextInt(4) == 0;
            for (InFlightRecord record : runningCalls.remove(random.nextInt(runningCalls.size()))) {
                if (!fails) {
                    queue.completeRecord(record);
                    completedOffsets.set((int) record.getOffset());
                } else if (queue.recordFailure(record, "failed", false)) {
                    queue.deactivateRecord(record, State.BACKING_OFF);
                    backingOff.add(record);
                } else {
                    queue.deactivateRecord(record, State.WAITING);
                }
            }
        }

        private void commitProgress() {
            lastCommit = CommittedPosition.decode(
                    ByteString.copyFrom(queue.computeProgress(null).encode()));
            committedOffsets = (BitSet) completedOffsets.clone();
            for (long offset = 1; offset <= RECORD_COUNT; offset++) {
                boolean committed = offset <= lastCommit.highestDispatched().offset()
                        && !lastCommit.unfinishedOffsets().contains(offset);
                assertEquals(completedOffsets.get((int) offset), committed, "the commit is exact");
            }
            assertTrue(
                    lastCommit.completedThrough().offset() < completedOffsets.nextClearBit(1),
                    "no unfinished record is skipped");
            assertEquals(
                    RECORD_COUNT - completedOffsets.cardinality(),
                    lastCommit.computeLag(Position.START, entries.getLast().id()));
        }

        private void crashOwner() {
            completedOffsets = (BitSet) committedOffsets.clone();
            runningCalls.clear();
            backingOff.clear();
            openQueue(lastCommit, concurrency > 1);
        }
    }
}
