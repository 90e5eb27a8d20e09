package io.ringstream.internal.dispatch;

import static io.ringstream.internal.dispatch.TestEntries.FORMAT;
import static io.ringstream.internal.dispatch.TestEntries.appendEntry;
import static io.ringstream.internal.dispatch.TestEntries.createDistinctKeys;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.internal.metadata.CommittedPosition;
import io.ringstream.internal.metadata.CommittedPosition.FailedRecord;
import io.ringstream.internal.metadata.Position;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class DispatcherTest {
    private static final long LEASE_MILLIS = 2400;
    private static final int MAX_ATTEMPTS = 2;

    private final ManualEventLoop loop = new ManualEventLoop();
    private final PoisonRecordDetector poisonDetector = new PoisonRecordDetector();
    private final RecordingListener events = new RecordingListener();
    private final List<Long> retryDelaysMillis = new ArrayList<>();
    private final List<InFlightRecord> exhaustedRecords = new ArrayList<>();
    private final AtomicLong bufferedBytes = new AtomicLong();
    private final Dispatcher dispatcher = createDispatcher();
    private int availableNotificationCount;

    @Test
    void recordsStartOnlyBetweenTheFirstExtensionAndTheDeadline() {
        PartitionDispatcher partition = dispatcher.openPartition(createConfig(0, 0), bufferedBytes::addAndGet, events);
        appendEntry(partition, createDistinctKeys(3));
        assertNull(dispatcher.takeRecord());
        assertEquals(0, availableNotificationCount);

        partition.extendLease(LEASE_MILLIS, Long.MAX_VALUE);
        assertEquals(1, availableNotificationCount);
        loop.advanceClock(LEASE_MILLIS - 1);
        assertNotNull(dispatcher.takeRecord());
        loop.advanceClock(1);
        assertNull(dispatcher.takeRecord());
        assertFalse(partition.isLeaseValid());

        partition.extendLease(2 * LEASE_MILLIS, Long.MAX_VALUE);
        assertEquals(2, dispatcher.takeRecord().getOffset());
    }

    @Test
    void partitionsAlternateByTimeSlice() {
        appendEntry(openPartition(0), createDistinctKeys(9));
        appendEntry(openPartition(1), createDistinctKeys(9));
        List<Integer> partitions = new ArrayList<>();

        for (int i = 0; i < 7; i++) {
            partitions.add(dispatcher.takeRecord().id().partition());
            loop.advanceClock(PartitionScheduler.TIME_SLICE_MILLIS / 2);
        }

        assertEquals(List.of(0, 1, 1, 0, 0, 1, 1), partitions);
    }

    @Test
    void drainedPartitionFreesItsBufferAndReportsItsLastActiveRecord() {
        PartitionDispatcher partition = openPartition(0);
        appendEntry(partition, createDistinctKeys(2));
        appendEntry(partition, createDistinctKeys(2));
        InFlightRecord running = dispatcher.takeRecord();

        partition.drain();
        loop.runDueTasks();

        assertNull(dispatcher.takeRecord());
        assertEquals(0, bufferedBytes.get());
        assertEquals(0, events.drainedCount);
        assertTrue(dispatcher.acknowledgeRecord(running));
        loop.runDueTasks();
        assertEquals(1, events.drainedCount);
        assertEquals(CommittedPosition.at(new Position(1, 1)), partition.getProgress());
    }

    @Test
    void acknowledgementFailsIfRepeatedOrAfterTheLeaseIsLost() {
        PartitionDispatcher partition = openPartition(0);
        appendEntry(partition, createDistinctKeys(2));
        InFlightRecord first = dispatcher.takeRecord();
        InFlightRecord second = dispatcher.takeRecord();
        assertTrue(dispatcher.acknowledgeRecord(first));
        assertFalse(dispatcher.acknowledgeRecord(first));

        partition.markLeaseLost();
        partition.extendLease(LEASE_MILLIS, Long.MAX_VALUE);

        assertFalse(dispatcher.acknowledgeRecord(second));
        assertFalse(partition.isLeaseValid());
    }

    @Test
    void failedRecordHoldsItsKeyUntilItIsDeadLettered() {
        appendEntry(openPartition(0), List.of("a", "a"));
        InFlightRecord record = dispatcher.takeRecord();

        dispatcher.failRecords(List.of(record), "timeout");
        assertNull(dispatcher.takeRecord());
        dispatcher.retryRecord(record);
        assertSame(record, dispatcher.takeRecord());
        dispatcher.failRecords(List.of(record), "timeout");
        loop.runDueTasks();

        assertEquals(List.of(100L), retryDelaysMillis);
        assertEquals(List.of(record), exhaustedRecords);
        assertNull(dispatcher.takeRecord());
        dispatcher.finishDeadLettering(record, true);
        assertEquals(2, dispatcher.takeRecord().getOffset());
    }

    @Test
    void failedBatchIsRetriedRecordByRecordAndDeadLettersNone() {
        appendEntry(openPartition(0), createDistinctKeys(2));
        List<InFlightRecord> batch = dispatcher.takeBatch(10);

        dispatcher.failRecords(batch, "timeout");
        batch.forEach(dispatcher::retryRecord);
        loop.runDueTasks();

        assertEquals(List.of(batch.get(0)), dispatcher.takeBatch(10));
        assertEquals(List.of(batch.get(1)), dispatcher.takeBatch(10));
        assertEquals(List.of(), exhaustedRecords);
    }

    @Test
    void fetchThatWasDeniedBufferSpaceIsNotifiedOnce() {
        PartitionDispatcher partition = openPartition(0);
        appendEntry(partition, createDistinctKeys(2));
        assertFalse(partition.requestBufferSpace(1));

        dispatcher.takeBatch(10);
        loop.runDueTasks();

        assertEquals(1, events.bufferChangeCount);
        assertTrue(partition.requestBufferSpace(1));
    }

    @Test
    void blockedPartitionDiscardsPrefetchedEntriesUntilARetrySucceeds() {
        PartitionDispatcher partition = openPartition(0);
        partition.extendLease(LEASE_MILLIS, 1);
        appendEntry(partition, List.of("a"));
        appendEntry(partition, List.of("b"));
        InFlightRecord record = dispatcher.takeRecord();

        dispatcher.failRecords(List.of(record), "timeout");

        loop.runDueTasks();
        assertEquals(1, events.bufferChangeCount);
        assertEquals(0, bufferedBytes.get());
        assertEquals(new Position(1, 1), partition.getFetchPosition());
        assertFalse(partition.requestBufferSpace(1000));
        assertFalse(partition.addEntries(new Position(1, 2), List.of(), new Position(1, 2), true));

        dispatcher.retryRecord(record);
        assertSame(record, dispatcher.takeRecord());
        loop.runDueTasks();
        int changeCountWhileBlocked = events.bufferChangeCount;
        dispatcher.completeRecords(List.of(record));
        loop.runDueTasks();
        assertEquals(changeCountWhileBlocked + 1, events.bufferChangeCount);
        assertTrue(partition.requestBufferSpace(1000));
    }

    @Test
    void partitionThatWaitsForMemoryResumesWhenAnotherIsClosed() {
        dispatcher.setMemoryLimit(1);
        PartitionDispatcher first = openPartition(0);
        appendEntry(first, createDistinctKeys(4));
        assertEquals(4, dispatcher.takeBatch(10).size());
        appendEntry(openPartition(1), createDistinctKeys(1));
        assertNull(dispatcher.takeRecord());

        first.close();

        assertEquals(1, dispatcher.takeRecord().id().partition());
    }

    @Test
    void progressOfAnIdlePartitionFollowsNewEntries() {
        PartitionDispatcher partition = openPartition(0);
        for (int offset = 1; offset <= 2; offset++) {
            appendEntry(partition, List.of("a"));
            assertFalse(partition.isIdle());
            dispatcher.completeRecords(dispatcher.takeBatch(10));

            assertEquals(CommittedPosition.at(new Position(1, offset)), partition.getProgress());
            assertTrue(partition.isIdle());
        }
    }

    @Test
    void inconsistentPartitionRepeatsItsLastCommit() {
        PartitionDispatcher partition = openPartition(0);
        appendEntry(partition, createDistinctKeys(3));
        dispatcher.completeRecords(dispatcher.takeBatch(1));
        CommittedPosition lastCommit = partition.prepareCommit().getPosition();
        dispatcher.completeRecords(dispatcher.takeBatch(1));
        var failure = new IllegalStateException("bug");

        dispatcher.abandonRecords(dispatcher.takeBatch(1), failure);
        loop.runDueTasks();

        assertEquals(List.of(failure), events.failures);
        assertFalse(partition.hasActiveRecords());
        assertEquals(lastCommit, partition.prepareCommit().getPosition());
    }

    @Test
    void isolatedRecordsRunOneAtATimeAcrossSubscriptionsAndOnlyAfterACommit() {
        Dispatcher otherDispatcher = createDispatcher();
        PartitionDispatcher partition = openPartition(dispatcher, 0, PoisonRecordDetector.MIN_CRASH_COUNT);
        PartitionDispatcher other = openPartition(otherDispatcher, 1, PoisonRecordDetector.MIN_CRASH_COUNT);
        appendEntry(partition, List.of("a"));
        appendEntry(other, List.of("b"));
        assertNull(dispatcher.takeRecord());
        assertNull(otherDispatcher.takeRecord());
        loop.runDueTasks();
        assertEquals(1, events.commitRequiredCount);
        assertFalse(other.isCommitRequired());

        PreparedCommit announcement = partition.prepareCommit();
        assertEquals(
                List.of(new FailedRecord(new Position(1, 1), 3, "")),
                announcement.getPosition().failedRecords());
        partition.confirmCommit(announcement);
        dispatcher.completeRecords(List.of(dispatcher.takeRecord()));
        assertNull(otherDispatcher.takeRecord());
        assertTrue(partition.isCommitRequired());

        partition.confirmCommit(partition.prepareCommit());
        assertNull(otherDispatcher.takeRecord());
        other.confirmCommit(other.prepareCommit());
        assertNotNull(otherDispatcher.takeRecord());
    }

    private Dispatcher createDispatcher() {
        var retryPolicy = new RetryPolicy(Duration.ofMillis(100), Duration.ofSeconds(1), MAX_ATTEMPTS);
        var config = new DispatchConfig("test", new HandlerMode.PerRecord(_ -> {}), 4, retryPolicy);
        return new Dispatcher(loop, config, poisonDetector, new Dispatcher.Listener() {
            @Override
            public void onRecordsAvailable() {
                availableNotificationCount++;
            }

            @Override
            public void onRetryRequired(InFlightRecord record, long delayMillis) {
                retryDelaysMillis.add(delayMillis);
            }

            @Override
            public void onRetriesExhausted(InFlightRecord record) {
                exhaustedRecords.add(record);
            }
        });
    }

    private PartitionDispatcher openPartition(int index) {
        return openPartition(dispatcher, index, 0);
    }

    private PartitionDispatcher openPartition(Dispatcher owner, int index, int crashCount) {
        PartitionDispatcher partition =
                owner.openPartition(createConfig(index, crashCount), bufferedBytes::addAndGet, events);
        partition.extendLease(LEASE_MILLIS, Long.MAX_VALUE);
        return partition;
    }

    private static PartitionDispatchConfig createConfig(int index, int crashCount) {
        return new PartitionDispatchConfig(index, 1, CommittedPosition.NONE, FORMAT, false, crashCount);
    }
}
