package io.ringstream.simulation.scenario;

import static io.ringstream.simulation.scenario.SingleClientFixture.GROUP;
import static io.ringstream.simulation.scenario.SingleClientFixture.STREAM;
import static io.ringstream.simulation.scenario.SingleClientFixture.createSubscriptionConfig;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.Delivery;
import io.ringstream.PartitionListener;
import io.ringstream.RecordId;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.consume.GroupConsumer;
import io.ringstream.internal.consume.SubscriptionConfig;
import io.ringstream.internal.dispatch.DeadLetterQueue;
import io.ringstream.internal.dispatch.HandlerMode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Health reports a partition that has lag and makes no progress, with the reason, and reports no other partition. */
class WatchdogTest {
    private static final int PARTITION_COUNT = 8;
    private static final long CLOSE_TIMEOUT_MILLIS = 30_000;
    /** One measurement interval, the stall timeout, and a margin. */
    private static final long CLIENT_STALL_MILLIS = 18_000;

    private final SingleClientFixture client = new SingleClientFixture(PARTITION_COUNT);
    private final List<RecordId> handled = new ArrayList<>();
    private final HandlerMode recordingHandler = new HandlerMode.PerRecord(record -> handled.add(record.id()));

    @Test
    void handlerThatDoesNotReturnIsReportedWhileOtherRecordsProgress() {
        var stage = new CompletableFuture<Void>();
        RecordId blockedId = client.publish(1).getFirst();
        client.subscribe(
                createSubscriptionConfig().withConcurrency(4),
                new HandlerMode.Async(record -> record.id().equals(blockedId) ? stage : completedFuture(null)));

        for (long elapsed = 2000; elapsed < CLOSE_TIMEOUT_MILLIS; elapsed += 1000) {
            client.publish(PARTITION_COUNT);
            client.assertHealthyFor(900);
        }
        client.waitForProblem("the handler has not returned from record " + blockedId, 5000);

        stage.complete(null);
        client.waitUntilHealthy(2000);
    }

    @Test
    void pollerThatDoesNotPollIsReported() {
        GroupConsumer poller = client.subscribe(createSubscriptionConfig(), new HandlerMode.Pull());
        client.assertHealthyFor(2 * CLOSE_TIMEOUT_MILLIS);

        client.publish(1);
        client.waitForProblem("the poller does not poll", CLOSE_TIMEOUT_MILLIS + 3000);

        pollRecords(poller).forEach(poller::acknowledge);
        client.waitUntilHealthy(2000);
    }

    @Test
    void pollerThatDoesNotAcknowledgeIsReported() {
        RecordId id = client.publish(1).getFirst();
        GroupConsumer poller = client.subscribe(createSubscriptionConfig(), new HandlerMode.Pull());

        assertEquals(1, pollRecords(poller).size());

        client.waitForProblem("the poller has not acknowledged record " + id, CLOSE_TIMEOUT_MILLIS + 3000);
    }

    @Test
    void fetchThatNeverCompletesIsDetectedFromLag() {
        client.subscribe(createSubscriptionConfig(), recordingHandler);
        client.fetchFault = CompletableFuture::new;
        client.assertHealthyFor(2 * CLIENT_STALL_MILLIS);

        client.publish(1);

        client.waitForProblem("no fetch has returned its records", CLIENT_STALL_MILLIS);
        assertEquals(List.of(), handled);
    }

    @Test
    void fetchThatFailsIsReportedWithItsCause() {
        client.fetchFault = () -> failAfterDelay("the reply is too large");
        client.publish(1);

        GroupConsumer consumer = client.subscribe(createSubscriptionConfig(), recordingHandler);

        client.waitUntil(() -> consumer.getHealth().problems().toString().contains("too large"), CLIENT_STALL_MILLIS);
        client.fetchFault = null;
        client.waitUntilHealthy(5000);
        assertEquals(1, handled.size());
    }

    @Test
    void commitThatFailsIsReportedWithItsCause() {
        GroupConsumer consumer = client.subscribe(createSubscriptionConfig(), recordingHandler);
        client.leaseFault = () -> failAfterDelay("the lease script is denied");

        client.publish(1);

        client.waitUntil(
                () -> consumer.getHealth().problems().toString().matches(".*no commit has succeeded.*is denied.*"),
                CLIENT_STALL_MILLIS);
        client.leaseFault = null;
        client.waitUntilHealthy(5000);
    }

    @Test
    void commitThatNeverCompletesIsReported() {
        client.subscribe(createSubscriptionConfig(), recordingHandler);
        client.leaseFault = CompletableFuture::new;

        client.publish(1);

        client.waitForProblem("the commit has not ended", CLIENT_STALL_MILLIS);
    }

    @Test
    void listenerThatDoesNotReturnIsReported() {
        client.publish(1);
        client.handlerExecutor = _ -> {};

        client.subscribe(createSubscriptionConfig().withListener(new PartitionListener() {}), recordingHandler);

        client.waitForProblem("the partition listener has not returned", CLOSE_TIMEOUT_MILLIS + 3000);
    }

    @Test
    void stallWithoutAKnownCauseIsReportedAsUnknown() {
        client.handlerExecutor = _ -> {};
        client.subscribe(createSubscriptionConfig(), recordingHandler);

        client.publish(1);

        client.waitForProblem("the reason is unknown", CLIENT_STALL_MILLIS);
    }

    @Test
    void partitionsQueuedBehindSlowHandlerStayHealthy() {
        client.publish(2 * PARTITION_COUNT);
        client.subscribe(
                createSubscriptionConfig(),
                new HandlerMode.Async(record -> client.loop.sleep(20_000).thenRun(() -> handled.add(record.id()))));

        client.assertHealthyFor(2 * PARTITION_COUNT * 20_000L + 60_000);

        assertEquals(2 * PARTITION_COUNT, handled.size());
    }

    @Test
    void pausedSubscriptionStaysHealthy() {
        GroupConsumer consumer = client.subscribe(createSubscriptionConfig(), recordingHandler);
        consumer.setPaused(true);
        client.publish(PARTITION_COUNT);

        client.assertHealthyFor(3 * CLOSE_TIMEOUT_MILLIS);
        consumer.setPaused(false);
        client.assertHealthyFor(5000);

        assertEquals(PARTITION_COUNT, handled.size());
    }

    @Test
    void processPauseIsNotReportedAsStall() {
        client.publish(PARTITION_COUNT);
        client.subscribe(createSubscriptionConfig(), new HandlerMode.Pull());

        client.pauseProcess(3 * CLOSE_TIMEOUT_MILLIS);

        client.assertHealthyFor(3 * CLOSE_TIMEOUT_MILLIS + 5000);
    }

    @Test
    void subscriptionToAMissingStreamIsReportedUntilTheStreamExists() {
        client.subscribe(SubscriptionConfig.createDefault("oders", GROUP).withConcurrency(1), recordingHandler);

        client.waitForProblem("stream 'oders' waits: the stream does not exist", 4000);

        client.publishTo("oders");
        client.waitUntilHealthy(1000);
        client.waitUntil(() -> handled.size() == 1, 5000);
    }

    @Test
    void subscriptionToMissingDeadLetterStreamStaysHealthy() {
        client.subscribe(createSubscriptionConfig(), recordingHandler);
        client.subscribe(
                SubscriptionConfig.createDefault(DeadLetterQueue.getStreamName(STREAM, GROUP), "alerts")
                        .withConcurrency(1),
                recordingHandler);

        client.assertHealthyFor(10_000);

        assertTrue(handled.isEmpty());
    }

    private static List<Delivery> pollRecords(GroupConsumer poller) {
        return assertDoesNotThrow(() -> poller.poll(100, Duration.ZERO));
    }

    private CompletableFuture<?> failAfterDelay(String message) {
        return client.loop.sleep(1).thenRun(() -> {
            throw new RingstreamException(Reason.DENIED, message);
        });
    }
}
