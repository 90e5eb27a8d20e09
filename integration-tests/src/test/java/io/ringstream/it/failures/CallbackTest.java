package io.ringstream.it.failures;

import static io.ringstream.it.Await.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.ClientHealth;
import io.ringstream.RecordId;
import io.ringstream.RecordStream;
import io.ringstream.StreamOptions;
import io.ringstream.it.ClusterTest;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A publish callback or a handler must not affect the timeout of another publish, or another client. */
class CallbackTest extends ClusterTest {
    private static final int BUFFER_BYTES = 64 << 10;
    private static final Map<String, String> KILOBYTE_FIELDS = Map.of("text", "x".repeat(1000));

    private RecordStream orders;

    @BeforeEach
    void createStream() {
        clientA = cluster.start(1).connect("a", builder -> builder.publishTimeout(Duration.ofSeconds(5)));
        orders = clientA.stream(STREAM, StreamOptions.defaults().withPartitions(1));
    }

    @Test
    void joinOfDependentStageInCallbackIsRejectedAndLogged() {
        var callback = runInCallback(() -> orders.addAsync("key", KILOBYTE_FIELDS)
                .thenApply(RecordId::offset)
                .join());

        assertInstanceOf(
                IllegalStateException.class,
                assertThrows(CompletionException.class, callback::join).getCause());
        assertEquals(3, orders.addAsync("key", KILOBYTE_FIELDS).join().offset());
        assertEquals(1, log.findLines("kept from deadlocking").size(), log::toString);
    }

    @Test
    void publishesCompleteWhileCallbackThreadIsBlocked() {
        var release = new Semaphore(0);
        var _ = runInCallback(() -> {
            release.acquireUninterruptibly();
            return null;
        });
        try {
            List<CompletableFuture<RecordId>> later = publishAsync(orders, 20);

            await("the problem")
                    .untilAsserted(() -> assertContains(clientA.health().problems(), "publish callback"));
            clientA.flush();

            assertEquals(
                    LongStream.rangeClosed(2, 21).boxed().toList(),
                    later.stream().map(outcome -> outcome.resultNow().offset()).toList());
        } finally {
            release.release();
        }
        await("recovery").until(() -> clientA.health().state() == ClientHealth.State.UP);
    }

    @Test
    void callbackWaitsForAnotherClientsBufferAndOutcomes() {
        clientB = cluster.connect(
                "b", builder -> builder.bufferBytes(BUFFER_BYTES).maxRecordBytes(2000));
        RecordStream other = clientB.stream(STREAM);

        long peakBytes = runInCallback(() -> {
                    long peak = 0;
                    for (int count = 1; count <= 2000; count++) {
                        var _ = other.submit("key", KILOBYTE_FIELDS);
                        peak = count % 500 == 0
                                ? Math.max(peak, clientB.health().bufferedBytes())
                                : peak;
                    }
                    other.submit("key", KILOBYTE_FIELDS).join();
                    return peak;
                })
                .join();

        assertTrue(peakBytes <= BUFFER_BYTES + 2000, () -> peakBytes + " bytes were buffered");
        assertEquals(2002, orders.length());
    }

    @Test
    void closingAnotherClientFromACallbackWaitsForItsPublishes() {
        clientB = cluster.connect("b");

        assertEquals(
                0, runInCallback(() -> countUnfinishedAfter(clientB::close)).join());
    }

    @Test
    void flushingAnotherClientFromACallbackWaitsForItsPublishes() {
        clientB = cluster.connect("b");

        assertEquals(
                0, runInCallback(() -> countUnfinishedAfter(clientB::flush)).join());
    }

    @Test
    void closingAnotherClientFromAHandlerWaitsForItsPublishes() {
        clientB = cluster.connect("b");
        var unfinishedCount = new CompletableFuture<Long>();
        orders.add("key", KILOBYTE_FIELDS);

        orders.group(GROUP).subscribe(_ -> {
            if (!unfinishedCount.isDone()) {
                unfinishedCount.complete(countUnfinishedAfter(clientB::close));
            }
        });

        assertEquals(0, unfinishedCount.join());
    }

    private long countUnfinishedAfter(Runnable action) {
        List<CompletableFuture<RecordId>> outcomes = publishAsync(clientB.stream("other"), 1000);
        action.run();
        return outcomes.stream().filter(outcome -> !outcome.isDone()).count();
    }

    private static List<CompletableFuture<RecordId>> publishAsync(RecordStream stream, int count) {
        return Stream.generate(() -> stream.addAsync("key", KILOBYTE_FIELDS))
                .limit(count)
                .toList();
    }

    /** Publishes one record. The server is frozen until the callback is attached, so that it runs on the callback thread. */
    private <T> CompletableFuture<T> runInCallback(Supplier<T> action) {
        var started = new CompletableFuture<Void>();
        cluster.getServer(0).freeze();
        CompletableFuture<T> result = orders.addAsync("key", KILOBYTE_FIELDS).thenApply(_ -> {
            started.complete(null);
            return action.get();
        });
        cluster.getServer(0).thaw();
        await("the callback").until(started::isDone);
        return result;
    }
}
