package io.ringstream.simulation.scenario;

import static io.ringstream.simulation.scenario.SingleClientFixture.GROUP;
import static io.ringstream.simulation.scenario.SingleClientFixture.STREAM;
import static io.ringstream.simulation.scenario.SingleClientFixture.createSubscriptionConfig;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.ringstream.ClientHealth;
import io.ringstream.RecordId;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.consume.GroupConsumer;
import io.ringstream.internal.dispatch.HandlerMode;
import io.ringstream.internal.metadata.NodeState;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** A throwable inside the client shows in health and releases the partition, whose records are then retried. */
class InternalFailureTest {
    private final SingleClientFixture client = new SingleClientFixture(1);
    private final List<RecordId> handled = new ArrayList<>();
    private final HandlerMode recordingHandler = new HandlerMode.PerRecord(record -> handled.add(record.id()));

    @Test
    void bugKeepsItsCauseAndIsNeitherRetriedNorCountedAgainstTheNode() {
        NodeState node =
                client.engine.getContext().stateStore().getState().nodes().getFirst();
        var bug = new NoSuchMethodError("encode");
        var attemptCount = new AtomicInteger();

        var thrown = assertThrows(
                CompletionException.class,
                () -> client.runOnLoop(() -> client.engine
                        .getFetchServices()
                        .getReadRetrier()
                        .retry(_ -> {
                            attemptCount.incrementAndGet();
                            return client.engine.getContext().nodeClient().trackFailure(node, failedFuture(bug));
                        })));

        var failure = assertInstanceOf(RingstreamException.class, thrown.getCause());
        assertEquals(Reason.INTERNAL, failure.reason());
        assertSame(bug, failure.getCause());
        assertEquals(1, attemptCount.get());
        assertNull(client.engine.getContext().healthTracker().getWriteFailure(node));
    }

    @Test
    void threadThatCannotStartReleasesThePartitionAndTheRecordIsRetried() {
        client.subscribe(createSubscriptionConfig(), recordingHandler);
        client.handlerExecutor = _ -> {
            throw new OutOfMemoryError("unable to create native thread");
        };
        List<RecordId> published = client.publish(1);

        client.waitForProblem("unable to create native thread", 1000);
        client.waitUntil(() -> getLeaseOwner() == null, 3000);

        client.handlerExecutor = client.loop;
        client.waitUntil(() -> handled.equals(published), 10_000);
        client.waitUntilHealthy(61_000);
    }

    @Test
    void failingSubscriptionReleasesPartitionToAnother() {
        client.subscribe(createSubscriptionConfig(), recordingHandler);
        GroupConsumer poller = client.subscribe(createSubscriptionConfig(), new HandlerMode.Pull());
        client.handlerExecutor = _ -> {
            throw new OutOfMemoryError("unable to create native thread");
        };

        client.publish(1);

        client.waitUntil(() -> poller.getHealth().partitions().equals(List.of(0)), 15_000);
    }

    @Test
    void commitThatFailsInternallyEndsTheLeaseAndNoRecordIsLost() {
        client.subscribe(createSubscriptionConfig(), recordingHandler);
        client.leaseFault = () -> client.loop.sleep(1).thenRun(() -> {
            throw new NoSuchMethodError("decode");
        });
        List<RecordId> published = client.publish(1);

        client.waitUntil(() -> client.engine.getHealth().state() != ClientHealth.State.UP, 1000);
        client.waitUntil(() -> getLeaseOwner() == null, 4000);

        client.leaseFault = null;
        client.waitUntil(() -> getLeaseOwner() != null, 20_000);
        client.scheduler.runFor(1000);
        assertEquals(published, handled.stream().distinct().toList());
        assertEquals(
                0,
                client.runOnLoop(() ->
                                client.engine.getAdminServices().getGroupAdmin().describeGroup(STREAM, GROUP))
                        .lag());
    }

    @Test
    void throwableWhileSendingACommitBlocksNoLaterCall() {
        client.subscribe(createSubscriptionConfig(), recordingHandler);
        client.leaseFault = () -> {
            client.leaseFault = null;
            throw new NoSuchMethodError("send");
        };
        client.publish(1);

        client.waitForProblem("java.lang.NoSuchMethodError: send", 1000);
        client.scheduler.runFor(3000);
        handled.clear();
        List<RecordId> published = client.publish(1);

        client.waitUntil(() -> handled.equals(published), 3000);
    }

    @Test
    void uncaughtThrowableStaysInHealthAndReleasesAPartitionThatThenStalls() {
        client.fetchFault = CompletableFuture::new;
        client.publish(1);
        GroupConsumer consumer = client.subscribe(createSubscriptionConfig(), recordingHandler);

        client.loop.execute(() -> {
            throw new NoSuchMethodError("uncaught");
        });

        client.waitForProblem("is released after an internal failure, since no fetch has returned", 20_000);
        client.waitUntil(() -> consumer.getHealth().partitions().isEmpty(), 500);
        client.scheduler.runFor(120_000);
        client.waitForProblem("uncaught; background work may have stopped", 0);
    }

    @Test
    void leaseRequestThatNeverCompletesIsReported() {
        client.leaseFault = CompletableFuture::new;

        client.subscribe(createSubscriptionConfig(), recordingHandler);

        client.waitForProblem("cannot be leased: the request has not ended", 11_000);
    }

    private String getLeaseOwner() {
        return client.runOnLoop(
                        () -> client.engine.getAdminServices().getGroupAdmin().describeGroup(STREAM, GROUP))
                .partitions()
                .getFirst()
                .holder();
    }
}
