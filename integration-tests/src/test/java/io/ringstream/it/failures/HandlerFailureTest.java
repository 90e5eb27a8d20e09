package io.ringstream.it.failures;

import static io.ringstream.it.Await.await;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.ringstream.ClientHealth;
import io.ringstream.Codec;
import io.ringstream.Delivery;
import io.ringstream.Group;
import io.ringstream.PublishException;
import io.ringstream.RecordId;
import io.ringstream.RecordStream;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.StreamOptions;
import io.ringstream.Subscription;
import io.ringstream.TypedStream;
import io.ringstream.codec.JacksonCodec;
import io.ringstream.it.ClusterTest;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class HandlerFailureTest extends ClusterTest {
    private static final String SECRET = "card-4111";

    record Order(int count) {}

    private static final class UnreadableException extends RuntimeException {
        private static final long serialVersionUID = 1;

        @Override
        public String getMessage() {
            throw new IllegalStateException("no message");
        }
    }

    private RecordStream orders;
    private TypedStream<Order> typedOrders;

    @BeforeEach
    void createStream() {
        clientA = cluster.start(1).connect("a");
        orders = clientA.stream(STREAM, StreamOptions.defaults().withPartitions(1));
        typedOrders = orders.as(JacksonCodec.of(new ObjectMapper(), Order.class));
    }

    @Test
    void recordIsRetriedWhenGetMessageThrows() {
        RecordId id = orders.add("key", Map.of());
        List<Integer> successfulAttempts = new CopyOnWriteArrayList<>();

        orders.group("single").subscribe(record -> failFirstAttempt(record, successfulAttempts));
        orders.group("batches").subscribeBatches(9, batch -> failFirstAttempt(batch.getFirst(), successfulAttempts));
        orders.group("async")
                .subscribeAsync(record -> record.attempt() == 1
                        ? failedFuture(new UnreadableException())
                        : completedFuture(successfulAttempts.add(record.attempt())));

        await("the retries").until(() -> successfulAttempts.equals(List.of(2, 2, 2)));
        assertEquals(3, log.findLines("failed on record " + id).size(), log::toString);
    }

    @Test
    void blockedHandlerIsReportedInHealth() {
        RecordId id = orders.add("key", Map.of());
        var release = new CountDownLatch(1);

        orders.group(GROUP).closeTimeout(Duration.ofSeconds(1)).subscribe(_ -> release.await());

        await("the problem")
                .untilAsserted(() ->
                        assertContains(clientA.health().problems(), "the handler has not returned from record " + id));
        assertEquals(ClientHealth.State.DEGRADED, clientA.health().state());
        release.countDown();
        await("recovery").until(() -> clientA.health().state() == ClientHealth.State.UP);
    }

    @Test
    void contentOfUndecodableRecordIsNeverExposed() {
        RecordId id = orders.add("key", Map.of("value", "{\"count\": \"" + SECRET + "\"}"));
        Group group = orders.group(GROUP);
        StringBuilder output = new StringBuilder();

        try (Subscription _ = typedOrders.group(GROUP).subscribe((_, _) -> {})) {
            await("the stall")
                    .ignoreExceptions()
                    .until(() -> !group.describe().stalls().isEmpty());
            output.append(clientA.health()).append(group.describe());
        }
        typedOrders.group(GROUP, settings -> settings.deadLetterAfter(1)).subscribe((_, _) -> {});
        await("the dead letter").until(() -> group.deadLetterCount() == 1);
        String cause = group.deadLetters().range().findFirst().orElseThrow().get("ringstream.cause");
        var direct = assertFails(
                Reason.INVALID_RECORD, () -> typedOrders.decode(orders.get(id).orElseThrow()));

        assertContains(cause, "record " + id + " cannot be decoded", "InvalidFormatException");
        assertContains(printToString(direct), "Caused by: com.fasterxml.jackson.databind.exc.InvalidFormatException");
        output.append(cause).append(log).append(printToString(direct));
        assertFalse(output.toString().contains(SECRET), output::toString);
    }

    @Test
    void contentOfUnencodableValueIsNeverExposed() {
        TypedStream<String> numbers = orders.as(Codec.of(text -> new byte[Integer.parseInt(text)], _ -> ""));

        String printed = printToString(assertThrows(PublishException.class, () -> numbers.add(SECRET)));

        assertContains(printed, "NumberFormatException");
        assertFalse(printed.contains(SECRET), printed);
    }

    @Test
    void undecodableRecordInBatchIsLoggedById() {
        List<RecordId> ids = publishValues("{}", "{}", "not JSON", "{}");

        typedOrders.group(GROUP).subscribeBatches(10, (_, _) -> {});

        await("the log line").until(() -> !log.findLines(" failed on ").isEmpty());
        assertContains(log.findLines(" failed on ").getFirst(), "failed on record " + ids.get(2));
    }

    @Test
    void failedBatchIsLoggedByRangeThenByFailingRecord() {
        List<RecordId> ids = publishValues("good", "good", "bad", "good");

        orders.group(GROUP).subscribeBatches(10, batch -> {
            if (batch.stream().anyMatch(record -> record.get("value").equals("bad"))) {
                throw new IllegalStateException("injected failure");
            }
        });

        await("two log lines").until(() -> log.findLines(" failed on ").size() == 2);
        List<String> lines = log.findLines(" failed on ");
        assertContains(lines.getFirst(), "a batch of 4 records (" + ids.getFirst() + " to " + ids.getLast() + ")");
        assertContains(lines.getLast(), "failed on record " + ids.get(2));
    }

    private List<RecordId> publishValues(String... values) {
        return Stream.of(values)
                .map(value -> orders.add("key", Map.of("value", value)))
                .toList();
    }

    private static void failFirstAttempt(Delivery record, List<Integer> successfulAttempts) {
        if (record.attempt() == 1) {
            throw new UnreadableException();
        }
        successfulAttempts.add(record.attempt());
    }

    private static String printToString(Throwable throwable) {
        var text = new StringWriter();
        throwable.printStackTrace(new PrintWriter(text));
        return text.toString();
    }
}
