package io.ringstream.it.basics;

import static io.ringstream.it.Await.await;
import static io.ringstream.it.TestCluster.awaitFullReplication;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.ClientHealth;
import io.ringstream.PublishException;
import io.ringstream.PublishException.Outcome;
import io.ringstream.RecordId;
import io.ringstream.RecordStream;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.StreamOptions;
import io.ringstream.StreamOptions.Format;
import io.ringstream.it.ClusterTest;
import io.ringstream.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class PublishTimeoutTest extends ClusterTest {
    private static final int BUFFER_BYTES = 64 << 10;
    private static final Map<String, String> KILOBYTE_FIELDS = Map.of("text", "x".repeat(1000));

    @Test
    void fullBufferFailsAddAsyncAndBlocksAdd() {
        clientA = cluster.start(1)
                .connect("a", builder -> builder.bufferBytes(BUFFER_BYTES).maxRecordBytes(2000));
        RecordStream orders = clientA.stream(STREAM);
        orders.add("key", KILOBYTE_FIELDS);
        cluster.network.isolate("a");

        List<CompletableFuture<RecordId>> outcomes = IntStream.range(0, 200)
                .mapToObj(i -> orders.addAsync("key", KILOBYTE_FIELDS))
                .toList();
        List<CompletableFuture<RecordId>> buffered =
                outcomes.stream().filter(record -> !record.isDone()).toList();
        PublishException rejection = awaitFailure(outcomes.get(199));
        assertEquals(Reason.BUFFER_FULL, rejection.reason());
        assertEquals(Outcome.NOT_WRITTEN, rejection.outcome());
        assertTrue(
                buffered.size() > 30 && clientA.health().bufferedBytes() <= BUFFER_BYTES, () -> "" + clientA.health());

        var blockedAdd = CompletableFuture.supplyAsync(
                () -> orders.add("key", KILOBYTE_FIELDS), task -> new Thread(task).start());
        await("add to block").during(Duration.ofMillis(300)).until(() -> !blockedAdd.isDone());
        cluster.network.heal();

        assertEquals(buffered.size() + 2, blockedAdd.join().offset());
        assertEquals(buffered.size() + 2, orders.length());
        await("an empty buffer").until(() -> clientA.health().bufferedBytes() == 0);
    }

    @Test
    void publishWithoutReachableNodeFailsAsNotWritten() {
        clientA = cluster.start(3).connect("a", builder -> builder.publishTimeout(SHORT_TIMEOUT));
        RecordStream orders = clientA.stream(STREAM, StreamOptions.defaults());
        orders.add("key", KILOBYTE_FIELDS);
        List<String> chain = orders.locate("key").nodes();
        cluster.servers.forEach(RedisServer::kill);
        await("the outage").until(() -> clientA.health().state() == ClientHealth.State.DOWN);

        PublishException failure = awaitFailure(orders.addAsync("key", KILOBYTE_FIELDS));

        assertEquals(Outcome.NOT_WRITTEN, failure.outcome());
        assertContains(failure.getMessage(), STREAM, "partition", "refuses connections");
        assertTrue(chain.stream().anyMatch(failure.getMessage()::contains), failure::getMessage);
        assertContains(
                awaitFailure(clientA.stream("new").addAsync("key", KILOBYTE_FIELDS))
                        .getMessage(),
                cluster.getServer(0).address());
    }

    @ParameterizedTest
    @EnumSource
    void recordWithUnknownOutcomeIsStoredAtMostOnceAndInOrder(Format format) {
        clientA = cluster.start(2).connect("a", builder -> builder.publishTimeout(SHORT_TIMEOUT));
        clientA.stream(STREAM, StreamOptions.defaults().withFormat(format));
        workload.consume(cluster.connect("b"), GROUP);
        workload.publishFrom(clientA).awaitProgress();

        cluster.network.isolate("a");
        await("both outcomes").untilAsserted(() -> {
            var report = workload.ledger.report(GROUP);
            assertTrue(report.unknown() > 0 && report.notWritten() > 0, report::toString);
        });
        await("the network problem")
                .untilAsserted(() -> assertContains(clientA.health().problems(), "this client's network"));
        cluster.network.heal();
        awaitFullReplication(clientA, 2);

        workload.awaitRecovery();
        workload.assertGuaranteesHeld();
    }

    @Test
    void closeDuringOutageCompletesEveryPublish() {
        clientA = cluster.start(3).connect("a", builder -> builder.publishTimeout(SHORT_TIMEOUT));
        clientA.stream(STREAM)
                .group(GROUP)
                .closeTimeout(SHORT_TIMEOUT)
                .subscribe(record -> workload.recordDelivery(GROUP, record));
        workload.publishFrom(clientA).awaitProgress();
        cluster.servers.forEach(RedisServer::freeze);
        await("pending publishes").until(() -> workload.ledger.pending() > 0);

        var closing = CompletableFuture.runAsync(() -> workload.closeClient(clientA), task -> new Thread(task).start());

        await("the close").atMost(Duration.ofSeconds(20)).until(closing::isDone);
        assertEquals(0, workload.ledger.pending());
    }

    private static PublishException awaitFailure(CompletableFuture<RecordId> record) {
        await("an outcome").atMost(SHORT_TIMEOUT.plusSeconds(10)).until(record::isDone);
        return assertInstanceOf(
                PublishException.class,
                assertThrows(CompletionException.class, record::join).getCause());
    }
}
