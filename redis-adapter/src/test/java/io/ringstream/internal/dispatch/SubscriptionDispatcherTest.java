package io.ringstream.internal.dispatch;

import static io.ringstream.internal.dispatch.TestEntries.FORMAT;
import static io.ringstream.internal.dispatch.TestEntries.appendEntry;
import static io.ringstream.internal.dispatch.TestEntries.createDistinctKeys;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.Delivery;
import io.ringstream.RecordHandler;
import io.ringstream.RecordId;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.metadata.CommittedPosition;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.record.ProducerRecord;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests the dispatcher together with its handler runner, worker launcher and failure handler. */
class SubscriptionDispatcherTest {
    private static final long LEASE_MILLIS = 60_000;
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    private final ManualEventLoop loop = new ManualEventLoop();
    private final DispatcherFactory factory = new DispatcherFactory(loop);
    private final RecordingListener events = new RecordingListener();
    private final List<Throwable> internalFailures = new ArrayList<>();
    private final List<Long> handledOffsets = Collections.synchronizedList(new ArrayList<>());
    private final Queue<Runnable> queuedTasks = new ArrayDeque<>();
    private Executor executor = loop;
    private DeadLetterPublisher deadLetterPublisher = _ -> completedFuture(new RecordId(0, 1, 1));
    private SubscriptionDispatcher dispatcher;
    private PartitionDispatcher partition;

    /** The clock jumps inside one call while no timer runs, after any number of calls that took no time. */
    @ParameterizedTest
    @ValueSource(strings = {"sequential", "concurrent", "batch", "async"})
    void noHandlerCallStartsAfterTheLeaseDeadline(String modeName) {
        for (int lastOffset = 1; lastOffset <= 70; lastOffset++) {
            int pausingOffset = lastOffset;
            RecordHandler handler = record -> {
                recordOffset(record);
                // The lease ends within the partition's time slice.
                loop.advanceClock(record.id().offset() == pausingOffset ? 1 : 0);
            };
            handledOffsets.clear();
            subscribe(createMode(modeName, handler), modeName.equals("sequential") ? 1 : 4);
            partition.extendLease(loop.nowMillis() + 1, Long.MAX_VALUE);

            appendEntry(partition, createDistinctKeys(100));
            loop.runDueTasks();

            assertEquals(listOffsets(lastOffset), handledOffsets);
            assertEquals(CommittedPosition.at(new Position(1, lastOffset)), partition.getProgress());
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"pause", "stop", "drain", "lose"})
    void sequentialCursorStartsNoRecordAfterDispatchIsSuspended(String actionName) {
        subscribe(
                new HandlerMode.PerRecord(record -> {
                    recordOffset(record);
                    if (record.id().offset() == 3) {
                        switch (actionName) {
                            case "pause" -> dispatcher.setPaused(true);
                            case "stop" -> dispatcher.stop();
                            case "drain" -> partition.drain();
                            default -> partition.markLeaseLost();
                        }
                    }
                }),
                1);

        appendEntry(partition, createDistinctKeys(10));
        loop.runDueTasks();

        assertEquals(listOffsets(3), handledOffsets);
        assertEquals(CommittedPosition.at(new Position(1, 3)), partition.getProgress());
    }

    @Test
    void commitDuringASequentialCursorExcludesTheRunningRecord() {
        List<Long> committedOffsets = new ArrayList<>();
        subscribe(
                new HandlerMode.PerRecord(_ -> committedOffsets.add(
                        partition.getProgress().completedThrough().offset())),
                1);

        appendEntry(partition, createDistinctKeys(3));
        loop.runDueTasks();

        assertEquals(List.of(0L, 1L, 2L), committedOffsets);
    }

    @Test
    void failedDeadLetterPublishIsRepeatedWithoutAnotherHandlerCall() {
        List<ProducerRecord> deadLetters = new ArrayList<>();
        deadLetterPublisher = record -> {
            deadLetters.add(record);
            return deadLetters.size() == 1
                    ? failedFuture(new RingstreamException(Reason.UNREACHABLE, "the node is down"))
                    : completedFuture(new RecordId(0, 1, 1));
        };
        subscribe(
                new HandlerMode.PerRecord(record -> {
                    recordOffset(record);
                    if (record.id().offset() == 2) {
                        throw new IllegalStateException("injected");
                    }
                }),
                1);

        appendEntry(partition, List.of("a", "b", "b", "c"));
        loop.runFor(1000);

        assertEquals(List.of(1L, 2L, 4L, 2L, 3L), handledOffsets);
        assertEquals(2, deadLetters.size());
        assertEquals(CommittedPosition.at(new Position(1, 4)), partition.getProgress());
    }

    @Test
    void asyncHandlerHasAtMostConcurrencyUnfinishedStages() {
        List<CompletableFuture<Void>> stages = new ArrayList<>();
        subscribe(
                new HandlerMode.Async(_ -> {
                    stages.add(new CompletableFuture<>());
                    return stages.getLast();
                }),
                2);
        appendEntry(partition, createDistinctKeys(5));
        loop.runDueTasks();
        assertEquals(2, stages.size());

        stages.getFirst().complete(null);
        loop.runDueTasks();

        assertEquals(3, stages.size());
    }

    @Test
    void delayedTaskHoldsNoRecordAndIsReported() {
        executor = queuedTasks::add;
        subscribe(new HandlerMode.PerRecord(this::recordOffset), 4);
        appendEntry(partition, createDistinctKeys(3));

        loop.runFor(WorkerLauncher.START_TIMEOUT_MILLIS - 1);
        assertNull(dispatcher.findExecutorProblem());
        loop.runFor(1);

        assertEquals("the handler executor has not started a submitted task for 5 s", dispatcher.findExecutorProblem());
        assertFalse(partition.hasActiveRecords());
        assertEquals(1, queuedTasks.size());
        runQueuedTasks();
        assertEquals(listOffsets(3), handledOffsets);
        assertNull(dispatcher.findExecutorProblem());
    }

    @Test
    void rejectedTaskIsResubmittedAndReportedUntilItRuns() {
        executor = SubscriptionDispatcherTest::rejectTask;
        subscribe(new HandlerMode.PerRecord(this::recordOffset), 1);
        appendEntry(partition, createDistinctKeys(3));
        dispatcher.executeCallback(() -> handledOffsets.add(0L));

        loop.runFor(WorkerLauncher.START_TIMEOUT_MILLIS);
        assertEquals("the handler executor has rejected every task for 5 s", dispatcher.findExecutorProblem());
        executor = loop;
        loop.runFor(100);

        assertEquals(List.of(0L, 1L, 2L, 3L), handledOffsets);
        assertNull(dispatcher.findExecutorProblem());
        assertEquals(List.of(), internalFailures);
    }

    @Test
    void rejectionIsNoProblemWhileThereIsNoWork() {
        executor = SubscriptionDispatcherTest::rejectTask;
        subscribe(new HandlerMode.PerRecord(this::recordOffset), 1);
        appendEntry(partition, createDistinctKeys(3));

        dispatcher.setPaused(true);
        loop.runFor(WorkerLauncher.START_TIMEOUT_MILLIS);
        assertNull(dispatcher.findExecutorProblem());

        dispatcher.setPaused(false);
        assertNull(dispatcher.findExecutorProblem());
    }

    @Test
    void closedDispatcherStopsResubmitting() {
        executor = task -> {
            queuedTasks.add(task);
            rejectTask(task);
        };
        subscribe(new HandlerMode.PerRecord(this::recordOffset), 1);
        dispatcher.executeCallback(() -> {});

        dispatcher.close();
        loop.runFor(100);

        assertEquals(1, queuedTasks.size());
    }

    @Test
    void callbacksThatAreQueuedAtCloseStillRun() {
        subscribe(new HandlerMode.PerRecord(this::recordOffset), 1);
        for (long offset : listOffsets(3)) {
            dispatcher.executeCallback(() -> {
                handledOffsets.add(offset);
                loop.advanceClock(HandlerRunner.MAX_WORKER_MILLIS);
            });
        }

        dispatcher.close();
        loop.runDueTasks();

        assertEquals(listOffsets(3), handledOffsets);
    }

    @Test
    void taskThatIsQueuedAndRejectedDoesNotRun() {
        executor = task -> {
            queuedTasks.add(task);
            throw new OutOfMemoryError("unable to create native thread");
        };
        subscribe(new HandlerMode.PerRecord(this::recordOffset), 1);

        appendEntry(partition, createDistinctKeys(1));
        runQueuedTasks();
        loop.runDueTasks();

        assertEquals(List.of(), handledOffsets);
        assertEquals(1, internalFailures.size());
    }

    @Test
    void handlerNeverRunsOnTheSubmittingThread() {
        executor = Runnable::run;
        subscribe(new HandlerMode.PerRecord(this::recordOffset), 1);

        appendEntry(partition, createDistinctKeys(1));
        loop.runFor(WorkerLauncher.START_TIMEOUT_MILLIS);

        assertEquals(List.of(), handledOffsets);
        assertNotNull(dispatcher.findExecutorProblem());
    }

    @Test
    void workerWithABacklogReturnsItsThreadPeriodically() {
        executor = queuedTasks::add;
        subscribe(
                new HandlerMode.PerRecord(record -> {
                    recordOffset(record);
                    loop.advanceClock(HandlerRunner.MAX_WORKER_MILLIS / 2);
                }),
                1);
        appendEntry(partition, createDistinctKeys(5));

        queuedTasks.remove().run();
        assertEquals(listOffsets(2), handledOffsets);

        runQueuedTasks();
        assertEquals(listOffsets(5), handledOffsets);
    }

    @Test
    void nonBlockingExecutorSurvivesADelegateThatBlocksRejectsAndRunsInline() {
        var gate = new CompletableFuture<Void>();
        var submitCount = new AtomicInteger();
        executor = new NonBlockingExecutor(task -> {
            gate.join();
            if (submitCount.incrementAndGet() == 1) {
                rejectTask(task);
            }
            task.run();
        });
        var ranInVirtualWorker = new AtomicBoolean();
        subscribe(
                new HandlerMode.PerRecord(
                        _ -> ranInVirtualWorker.set(Thread.currentThread().isVirtual() && factory.isHandlerThread())),
                1);

        appendEntry(partition, createDistinctKeys(1));
        gate.complete(null);

        waitUntil(() -> {
            loop.runFor(1);
            return partition.isIdle();
        });
        assertTrue(ranInVirtualWorker.get());
        assertFalse(factory.isHandlerThread());
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 8})
    void virtualThreadsHandleEveryRecordOnceAndInOrderPerKey(int concurrency) {
        executor = Thread::startVirtualThread;
        Map<String, List<Long>> offsetsByKey = new ConcurrentHashMap<>();
        subscribe(
                new HandlerMode.PerRecord(record -> offsetsByKey
                        .computeIfAbsent(record.key(), _ -> new ArrayList<>())
                        .add(record.id().offset())),
                concurrency);
        List<String> keys = createDistinctKeys(5);

        for (int i = 0; i < 400; i++) {
            appendEntry(partition, keys);
        }

        waitUntil(partition::isIdle);
        for (int keyIndex = 0; keyIndex < keys.size(); keyIndex++) {
            assertEquals(
                    LongStream.iterate(keyIndex + 1, offset -> offset + keys.size())
                            .limit(400)
                            .boxed()
                            .toList(),
                    offsetsByKey.get(keys.get(keyIndex)));
        }
    }

    @Test
    void blockedPollIsWokenByRecordsAndByStop() throws Exception {
        subscribe(new HandlerMode.Pull(), 1);
        FutureTask<List<Delivery>> poll = startBlockedPoll();
        appendEntry(partition, List.of("a", "a"));
        assertEquals(2, poll.get(TIMEOUT.toSeconds(), SECONDS).size());

        FutureTask<List<Delivery>> failingPoll = startBlockedPoll();
        var cause = new RingstreamException(Reason.NOT_FOUND, "deleted");
        dispatcher.stop(cause);

        assertSame(
                cause,
                assertThrows(ExecutionException.class, () -> failingPoll.get(TIMEOUT.toSeconds(), SECONDS))
                        .getCause());
    }

    @Test
    void recordOfAnotherSubscriptionCannotBeAcknowledged() throws InterruptedException {
        subscribe(new HandlerMode.Pull(), 1);
        appendEntry(partition, List.of("a"));
        Delivery record = dispatcher.poll(1, Duration.ZERO).getFirst();

        subscribe(new HandlerMode.Pull(), 1);

        assertThrows(IllegalArgumentException.class, () -> dispatcher.acknowledge(record));
    }

    private void subscribe(HandlerMode mode, int concurrency) {
        var retryPolicy = new RetryPolicy(Duration.ofMillis(100), Duration.ofSeconds(1), 2);
        dispatcher = factory.createDispatcher(
                new DispatchConfig("test", mode, concurrency, retryPolicy),
                task -> executor.execute(task),
                deadLetterPublisher,
                internalFailures::add);
        partition = dispatcher.openPartition(
                new PartitionDispatchConfig(0, 1, CommittedPosition.NONE, FORMAT, false, 0), _ -> {}, events);
        partition.extendLease(LEASE_MILLIS, Long.MAX_VALUE);
    }

    private FutureTask<List<Delivery>> startBlockedPoll() {
        var poll = new FutureTask<>(() -> dispatcher.poll(10, Duration.ofHours(1)));
        Thread thread = Thread.startVirtualThread(poll);
        waitUntil(() -> thread.getState() == Thread.State.TIMED_WAITING);
        return poll;
    }

    private void recordOffset(Delivery record) {
        handledOffsets.add(record.id().offset());
    }

    private void runQueuedTasks() {
        for (Runnable task = queuedTasks.poll(); task != null; task = queuedTasks.poll()) {
            task.run();
        }
    }

    private static HandlerMode createMode(String modeName, RecordHandler handler) {
        return switch (modeName) {
            case "batch" -> new HandlerMode.PerBatch(records -> handler.handle(records.getFirst()), 1);
            case "async" ->
                new HandlerMode.Async(record -> {
                    handler.handle(record);
                    return completedFuture(null);
                });
            default -> new HandlerMode.PerRecord(handler);
        };
    }

    private static void rejectTask(Runnable task) {
        throw new RejectedExecutionException("rejected " + task);
    }

    private static List<Long> listOffsets(long lastOffset) {
        return LongStream.rangeClosed(1, lastOffset).boxed().toList();
    }

    private static void waitUntil(Callable<Boolean> condition) {
        await().pollInSameThread()
                .pollInterval(Duration.ofMillis(1))
                .atMost(TIMEOUT)
                .until(condition);
    }
}
