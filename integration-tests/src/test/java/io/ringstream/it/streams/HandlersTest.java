package io.ringstream.it.streams;

import static io.ringstream.it.Await.await;
import static java.time.Duration.ofMillis;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.ClientHealth;
import io.ringstream.Delivery;
import io.ringstream.Group;
import io.ringstream.GroupInfo;
import io.ringstream.Poller;
import io.ringstream.RecordId;
import io.ringstream.RecordStream;
import io.ringstream.Stall;
import io.ringstream.StreamOptions.Format;
import io.ringstream.StreamRecord;
import io.ringstream.Subscription;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Delivery to each handler type, and the handling of exceptions. */
class HandlersTest extends SharedClusterTest {
    @Test
    void commitInLongBatchStopsAtRunningRecordAndFailureBlocksOnlyItsKey() {
        RecordStream stream = createStream(1, Format.PACKED);
        List<RecordId> ids = SequencedRecords.publish(stream, 0, 5000);
        Group group = withShortBackOff(stream.group("g"));
        var release = new CountDownLatch(1);
        List<StreamRecord> handled = Collections.synchronizedList(new ArrayList<>());

        try (Subscription subscription = group.subscribe(record -> {
            int n = SequencedRecords.getSequence(record);
            if (n == 3000) {
                release.await();
            } else if (n == 4000 && record.attempt() == 1) {
                throw new IllegalStateException("injected failure");
            }
            handled.add(record);
        })) {
            try {
                awaitLag(2000, group);
                assertEquals(
                        List.of(ids.get(3000)),
                        subscription.pending().stream()
                                .map(record -> record.id())
                                .toList());
            } finally {
                release.countDown();
            }
            awaitLag(0, group);
        }

        SequencedRecords.assertSequences(0, 5000, handled);
    }

    @Test
    void pauseInLongBatchStartsNoFurtherRecord() {
        RecordStream stream = createStream(1, Format.PACKED);
        SequencedRecords.publish(stream, 0, 5000);
        Group group = stream.group("g");
        var subscriptionFuture = new CompletableFuture<Subscription>();
        var handled = new AtomicInteger();

        try (Subscription subscription = group.subscribe(record -> {
            if (handled.incrementAndGet() == 3000) {
                subscriptionFuture.join().pause();
            }
        })) {
            subscriptionFuture.complete(subscription);
            awaitLag(2000, group);
            assertEquals(3000, handled.get());
            subscription.resume();
            awaitLag(0, group);
        }

        assertEquals(5000, handled.get());
    }

    @ParameterizedTest
    @EnumSource
    void retriedRecordPreservesKeyOrder(Format format) {
        RecordStream stream = createStream(4, format);
        List<RecordId> ids = add(stream, "A0", "A1", "A2", "A3", "A4", "A5", "A6", "A7", "A8", "A9");
        List<RecordId> handled = new CopyOnWriteArrayList<>();

        try (var _ = stream.group("g").subscribe(record -> {
            if (record.id().equals(ids.get(2)) && record.attempt() == 1) {
                throw new IllegalStateException("injected failure");
            }
            handled.add(record.id());
        })) {
            awaitLag(0, stream.group("g"));
        }

        assertEquals(ids, handled);
    }

    @ParameterizedTest
    @EnumSource
    void failingKeyBlocksOnlyItselfAndLaterProgressIsCommitted(Format format) {
        RecordStream stream = createStream(1, format);
        List<RecordId> ids = add(stream, "A1", "A2", "B1");
        Group group = withShortBackOff(stream.group("g"));
        List<String> handled = new CopyOnWriteArrayList<>();

        try (Subscription first = group.subscribe(record -> {
            if (record.get("name").equals("A1")) {
                throw new IllegalStateException("no such customer");
            }
            handled.add(record.get("name"));
        })) {
            await("the stall")
                    .ignoreExceptions()
                    .until(() -> group.describe().stalls().get(0).attempts() >= 3);
            awaitLag(2, group);

            assertEquals(List.of("B1"), handled);
            GroupInfo info = group.describe();
            assertEquals(List.of(1L, 2L), info.partitions().get(0).pending());
            assertTrue(info.oldestAge().compareTo(Duration.ZERO) > 0);
            for (Stall stall :
                    List.of(info.stalls().get(0), first.health().stalls().get(0))) {
                assertEquals(ids.get(0), stall.record());
                assertTrue(stall.cause().contains("no such customer"), stall::cause);
            }
            assertEquals(ClientHealth.State.DEGRADED, clientA.health().state());
        }
        var attempt = new AtomicInteger();
        try (var _ = clientB.stream(stream.name()).group("g").subscribe(record -> {
            attempt.accumulateAndGet(record.attempt(), Math::max);
            handled.add(record.get("name"));
        })) {
            awaitLag(0, group);
        }

        assertEquals(List.of("B1", "A1", "A2"), handled);
        assertTrue(attempt.get() > 3, "the attempt count must continue after a rebalance");
        assertEquals(Duration.ZERO, group.describe().oldestAge());
    }

    @Test
    void stalledKeyBoundsInFlightRecords() {
        RecordStream stream = createStream(1);
        IntStream.range(0, 6000).forEach(n -> {
            var _ = stream.submit("stalled", Map.of("n", Integer.toString(n)));
        });
        add(stream, "B1");
        Group group = withShortBackOff(stream.group("g"));
        var recovered = new AtomicBoolean();
        Queue<String> handled = new ConcurrentLinkedQueue<>();

        try (var _ = group.subscribe(record -> {
            if (!recovered.get() && record.key().equals("stalled")) {
                throw new IllegalStateException("injected failure");
            }
            handled.add(record.key());
        })) {
            await("the in-flight limit")
                    .ignoreExceptions()
                    .until(() -> group.describe().partitions().get(0).pending().size() == 4096);
            assertEquals(0, handled.size());
            recovered.set(true);
            awaitLag(0, group);
        }

        assertEquals(6001, handled.size());
    }

    @Test
    void concurrentHandlersBypassSlowKeyAndSerializeEachKey() {
        RecordStream stream = createStream(1);
        SequencedRecords.publish(stream, 0, 10 * SequencedRecords.KEY_COUNT);
        var slowKeyRelease = new CountDownLatch(1);
        Set<String> runningKeys = ConcurrentHashMap.newKeySet();
        var overlapped = new AtomicBoolean();
        Queue<Delivery> handled = new ConcurrentLinkedQueue<>();

        try (var _ = stream.group("g").concurrency(4).subscribe(record -> {
            overlapped.compareAndSet(false, !runningKeys.add(record.key()));
            if (SequencedRecords.getSequence(record) == 0) {
                slowKeyRelease.await();
            }
            handled.add(record);
            runningKeys.remove(record.key());
        })) {
            awaitLag(10, stream.group("g"));
            slowKeyRelease.countDown();
            awaitLag(0, stream.group("g"));
        }

        assertFalse(overlapped.get());
        SequencedRecords.assertSequences(0, 10 * SequencedRecords.KEY_COUNT, handled);
    }

    @Test
    void asyncHandlerIsBoundedByConcurrencyAndRetriedOnFailure() {
        RecordStream stream = createStream(2);
        SequencedRecords.publish(stream, 0, 100);
        var release = new CompletableFuture<Void>();
        var started = new AtomicInteger();
        Queue<Delivery> handled = new ConcurrentLinkedQueue<>();

        try (Subscription subscription = withShortBackOff(stream.group("g"))
                .concurrency(5)
                .subscribeAsync(record -> {
                    started.incrementAndGet();
                    return release.thenRunAsync(() -> {
                        if (SequencedRecords.getSequence(record) % 10 == 0 && record.attempt() == 1) {
                            throw new IllegalStateException("injected failure");
                        }
                        handled.add(record);
                    });
                })) {
            await("five stages").during(ofMillis(200)).until(() -> started.get() == 5);
            assertEquals(5, subscription.pending().size());
            release.complete(null);
            awaitLag(0, stream.group("g"));
        }

        assertEquals(110, started.get());
        SequencedRecords.assertSequences(0, 100, handled);
    }

    @ParameterizedTest
    @EnumSource
    void failingRecordInBatchIsIsolatedAndOthersStayOrdered(Format format) {
        RecordStream stream = createStream(2, format);
        SequencedRecords.publish(stream, 0, 200);
        Group group = withShortBackOff(stream.group("g")).deadLetterAfter(2);
        Queue<Delivery> handled = new ConcurrentLinkedQueue<>();
        var maxBatchSize = new AtomicInteger();

        try (var _ = group.subscribeBatches(30, records -> {
            maxBatchSize.accumulateAndGet(records.size(), Math::max);
            if (records.stream().anyMatch(record -> SequencedRecords.getSequence(record) == 199)) {
                throw new IllegalStateException("injected failure");
            }
            handled.addAll(records);
        })) {
            awaitLag(0, group);
        }

        assertEquals(30, maxBatchSize.get());
        SequencedRecords.assertSequences(0, 199, handled);
        assertEquals(
                List.of(199),
                group.deadLetters().range().map(SequencedRecords::getSequence).toList());
    }

    @Test
    void backloggedKeyIsHandledInFullBatches() {
        RecordStream stream = createStream(1);
        IntStream.range(0, 2000).forEach(n -> {
            var _ = stream.submit("hot", Map.of("n", Integer.toString(n)));
        });
        clientA.flush();
        var callCount = new AtomicInteger();
        List<Integer> handled = new ArrayList<>();

        try (var _ = withShortBackOff(stream.group("g")).subscribeBatches(100, records -> {
            if (callCount.incrementAndGet() == 1) {
                throw new IllegalStateException("injected failure");
            }
            records.forEach(record -> handled.add(SequencedRecords.getSequence(record)));
        })) {
            awaitLag(0, stream.group("g"));
        }

        assertEquals(IntStream.range(0, 2000).boxed().toList(), handled);
        // The records of the failed batch are retried individually.
        assertTrue(callCount.get() < 150, callCount + " calls");
    }

    @Test
    void handlerInterruptFlagDoesNotAffectNextRecord() {
        RecordStream stream = createStream(1);
        add(stream, "A1", "B1", "C1");
        Queue<Boolean> interrupted = new ConcurrentLinkedQueue<>();

        try (var _ = withShortBackOff(stream.group("g")).subscribe(record -> {
            interrupted.add(Thread.currentThread().isInterrupted());
            Thread.currentThread().interrupt();
            if (record.key().equals("B") && record.attempt() == 1) {
                throw new IllegalStateException("interrupted");
            }
        })) {
            awaitLag(0, stream.group("g"));
        }

        assertEquals(List.of(false, false, false, false), List.copyOf(interrupted));
    }

    @ParameterizedTest
    @EnumSource
    void deadLetterKeepsCauseAndIsRedrivenOnlyToItsGroup(Format format) {
        RecordStream stream = createStream(2, format);
        List<RecordId> ids = add(stream, "A1", "A2");
        Group group = withShortBackOff(stream.group("g")).deadLetterAfter(3);
        var recovered = new AtomicBoolean();
        List<Delivery> handled = new CopyOnWriteArrayList<>();

        try (var _ = group.subscribe(record -> {
            if (!recovered.get() && record.get("name").equals("A1")) {
                throw new IllegalStateException("no such customer");
            }
            handled.add(record);
        })) {
            awaitLag(0, group);
            StreamRecord deadLetter = group.deadLetters().range().toList().get(0);
            assertEquals("A", deadLetter.key());
            assertEquals(ids.get(0).toString(), deadLetter.get("ringstream.id"));
            assertEquals("3", deadLetter.get("ringstream.attempts"));
            assertTrue(deadLetter.get("ringstream.cause").contains("no such customer"));

            assertEquals(1, group.redrive());
            await("a second dead letter")
                    .until(() -> group.deadLetters().length() == 2 && group.deadLetterCount() == 1);
            recovered.set(true);
            assertEquals(1, group.redrive());
            await("no dead letter").until(() -> group.deadLetterCount() == 0);
        }

        assertEquals(
                List.of(ids.get(1), ids.get(0)),
                handled.stream().map(Delivery::id).toList());
        assertEquals(Map.of("name", "A1"), handled.get(1).fields());
        assertEquals(2, stream.length());
    }

    @ParameterizedTest
    @EnumSource
    void unacknowledgedRecordsArePendingAndRedeliveredToNextPoller(Format format) {
        RecordStream stream = createStream(1, format);
        add(stream, "A1", "A2", "B1", "B2");
        Group group = stream.group("g");

        try (Poller poller = group.pull()) {
            List<Delivery> records = poll(poller, 4);
            assertTrue(poller.ack(records.get(0)));
            assertTrue(poller.ack(records.get(2)));
            assertFalse(poller.ack(records.get(2)));

            assertEquals(List.of(records.get(1), records.get(3)), poller.pending());
            awaitLag(2, group);
            assertEquals(List.of(2L, 4L), group.describe().partitions().get(0).pending());
        }
        add(stream, "C1");
        try (Poller next = clientB.stream(stream.name()).group("g").pull()) {
            List<Delivery> records = poll(next, 3);
            assertEquals(
                    List.of("A2", "B2", "C1"),
                    records.stream().map(record -> record.get("name")).toList());
            next.ack(records);
        }

        assertEquals(0, group.describe().lag());
    }
}
