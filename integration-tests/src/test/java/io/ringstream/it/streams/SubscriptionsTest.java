package io.ringstream.it.streams;

import static io.ringstream.it.Await.await;
import static java.time.Duration.ofMillis;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.Delivery;
import io.ringstream.Group;
import io.ringstream.PartitionListener;
import io.ringstream.Poller;
import io.ringstream.RecordId;
import io.ringstream.RecordStream;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.Start;
import io.ringstream.StreamOptions.Format;
import io.ringstream.Subscription;
import java.time.Instant;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Starting, pausing, resetting and closing subscriptions and groups. */
class SubscriptionsTest extends SharedClusterTest {
    @Test
    void pausedSubscriptionKeepsPartitionsAndDeliversNothing() {
        RecordStream stream = createStream(2);
        Queue<Delivery> handled = new ConcurrentLinkedQueue<>();

        try (Subscription subscription = stream.group("g").subscribe(handled::add)) {
            await("both partitions")
                    .until(() -> subscription.health().partitions().size() == 2);
            subscription.pause();
            SequencedRecords.publish(stream, 0, 40);
            await("no delivery while paused").during(ofMillis(400)).until(handled::isEmpty);
            assertTrue(subscription.health().paused());
            assertEquals(2, subscription.health().partitions().size());

            subscription.resume();
            awaitSize(40, handled);
        }

        SequencedRecords.assertSequences(0, 40, handled);
    }

    @Test
    void closeWaitsForRunningHandlerAndCommits() throws InterruptedException {
        RecordStream stream = createStream(1);
        add(stream, "A1", "A2");
        var started = new CountDownLatch(1);
        var finish = new CountDownLatch(1);
        Subscription subscription = stream.group("g").subscribe(record -> {
            started.countDown();
            finish.await();
        });
        started.await();

        var closed = new CompletableFuture<Void>();
        new Thread(() -> {
                    subscription.close();
                    closed.complete(null);
                })
                .start();
        await("close to block").during(ofMillis(500)).until(() -> !closed.isDone());
        finish.countDown();
        closed.join();

        assertEquals(1, stream.group("g").describe().lag());
        assertNull(stream.group("g").describe().partitions().get(0).holder());
    }

    @Test
    void closeTimeoutLeavesRunningRecordUncommitted() throws InterruptedException {
        RecordStream stream = createStream(1);
        List<RecordId> ids = add(stream, "A1");
        var started = new CountDownLatch(1);
        var finish = new CountDownLatch(1);
        Subscription blocked = stream.group("g").closeTimeout(ofMillis(200)).subscribe(record -> {
            started.countDown();
            finish.await();
        });
        started.await();

        blocked.close();
        finish.countDown();

        try (Poller next = stream.group("g").pull()) {
            assertEquals(ids.get(0), poll(next, 1).get(0).id());
        }
    }

    @Test
    void rebalanceRevokesThenAssignsWithHigherTokenWithoutRedelivery() {
        RecordStream stream = createStream(1);
        List<String> events = new CopyOnWriteArrayList<>();
        List<Long> tokens = new CopyOnWriteArrayList<>();
        List<Delivery> handled = new CopyOnWriteArrayList<>();
        var listener = new PartitionListener() {
            @Override
            public void assigned(int partition, long fencingToken) {
                events.add("assigned");
                tokens.add(fencingToken);
            }

            @Override
            public void revoked(int partition) {
                events.add("revoked");
            }
        };
        Subscription first = stream.group("g").listener(listener).subscribe(handled::add);
        add(stream, "A1");
        awaitSize(1, handled);

        try (var _ = clientB.stream(stream.name()).group("g").listener(listener).subscribe(handled::add)) {
            first.close();
            add(stream, "A2");
            awaitLag(0, stream.group("g"));
        }

        assertEquals(List.of("assigned", "revoked", "assigned", "revoked"), events);
        assertEquals(tokens, handled.stream().map(Delivery::fencingToken).toList());
        assertTrue(tokens.get(1) > tokens.get(0));
    }

    @Test
    void handlerBlockingRevocationIsReportedInHealth() throws InterruptedException {
        RecordStream stream = createStream(1);
        RecordId id = add(stream, "A1").get(0);
        var started = new CountDownLatch(1);
        var finish = new CountDownLatch(1);

        try (Subscription blocked = stream.group("g")
                .closeTimeout(ofMillis(200))
                .subscribe(record -> {
                    started.countDown();
                    finish.await();
                })) {
            started.await();
            stream.group("g").reset(Start.END);

            await("the reported problem")
                    .until(() -> blocked.health().problems().toString().contains("record " + id));
            finish.countDown();
            await("no problem").until(() -> blocked.health().problems().isEmpty());
        }
    }

    @Test
    void subscriptionContinuesOnRecreatedStream() {
        RecordStream stream = createStream(2);
        Queue<Delivery> handled = new ConcurrentLinkedQueue<>();

        try (var _ = clientB.stream(stream.name()).group("g").subscribe(handled::add)) {
            SequencedRecords.publish(stream, 0, 30);
            awaitLag(0, stream.group("g"));
            stream.delete();
            SequencedRecords.publish(stream, 30, 40);
            awaitLag(0, stream.group("g"));
        }

        SequencedRecords.assertSequences(0, 40, handled);
    }

    @Test
    void rollingDeploymentUnderLoadCausesNoRedelivery() {
        RecordStream stream = createStream(8);
        Queue<Delivery> handled = new ConcurrentLinkedQueue<>();
        Subscription previous = stream.group("g").subscribe(handled::add);
        var published = new AtomicInteger();

        for (int release = 1; release <= 3; release++) {
            Subscription next = (release % 2 == 0 ? clientA : clientB)
                    .stream(stream.name()).group("g").concurrency(release).subscribe(handled::add);
            await("assigned partitions").until(() -> {
                SequencedRecords.publish(stream, published.getAndAdd(30), published.get());
                return next.health().partitions().size() >= 4;
            });
            previous.close();
            previous = next;
        }
        awaitLag(0, stream.group("g"));
        previous.close();

        SequencedRecords.assertSequences(0, published.get(), handled);
    }

    @Test
    void groupStartingAtEndReceivesOnlyLaterRecords() {
        RecordStream stream = createStream(4);
        SequencedRecords.publish(stream, 0, 30);

        try (Poller poller = stream.group("g").startAt(Start.END).pull()) {
            SequencedRecords.publish(stream, 30, 60);

            SequencedRecords.assertSequences(30, 60, poll(poller, 30));
        }
    }

    @ParameterizedTest
    @EnumSource
    void runningGroupResetsToBeginningTimeIdAndEnd(Format format) {
        RecordStream stream = createStream(1, format);
        List<RecordId> early = SequencedRecords.publish(stream, 0, 50);
        await("a later millisecond")
                .until(() -> System.currentTimeMillis() > early.get(49).millis());
        List<RecordId> late = SequencedRecords.publish(stream, 50, 100);
        Group operator = clientB.stream(stream.name()).group("g");
        Queue<Delivery> handled = new ConcurrentLinkedQueue<>();

        try (Subscription subscription = stream.group("g").subscribe(handled::add)) {
            awaitLag(0, operator);
            assertEquals(100, operator.lagFrom(Start.BEGINNING));
            assertEquals(0, operator.describe().lag());

            assertReplays(0, Start.BEGINNING, operator, handled);
            assertReplays(50, Start.at(Instant.ofEpochMilli(late.get(0).millis())), operator, handled);
            assertReplays(77, Start.at(late.get(27)), operator, handled);

            subscription.pause();
            handled.clear();
            SequencedRecords.publish(stream, 100, 120);
            assertEquals(0, operator.reset(Start.END));
            subscription.resume();
            SequencedRecords.publish(stream, 120, 130);
            awaitLag(0, operator);
        }

        SequencedRecords.assertSequences(120, 130, handled);
    }

    @Test
    void resetToUnknownIdIsRejected() {
        RecordStream stream = createStream(1);
        RecordId id = add(stream, "A1", "A2", "A3").get(2);
        Group group = stream.group("g");
        group.create();

        for (RecordId unknownId : List.of(
                new RecordId(0, id.millis() + 1, 1),
                new RecordId(0, id.millis(), 9),
                new RecordId(1, id.millis(), 1))) {
            assertFails(Reason.NOT_FOUND, () -> group.reset(Start.at(unknownId)), unknownId.toString());
        }
        assertEquals(3, group.describe().lag());
    }

    @Test
    void groupDeletionEndsSubscriptionsAndItsNameIsReusable() {
        RecordStream stream = createStream(2);
        SequencedRecords.publish(stream, 0, 20);
        Subscription subscription = stream.group("g").subscribe(record -> {});
        awaitLag(0, stream.group("g"));

        clientB.stream(stream.name()).group("g").delete();

        assertFails(Reason.NOT_FOUND, subscription::await, "was deleted");
        assertFails(Reason.NOT_FOUND, stream.group("g")::describe, "no group 'g'");
        try (Poller poller = stream.group("g").pull()) {
            SequencedRecords.assertSequences(0, 20, poll(poller, 20));
        }
    }

    private static void assertReplays(int from, Start start, Group group, Queue<Delivery> handled) {
        handled.clear();
        assertEquals(100 - from, group.reset(start));
        awaitLag(0, group);
        SequencedRecords.assertSequences(from, 100, handled);
    }
}
