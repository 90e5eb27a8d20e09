package io.ringstream.it.basics;

import static io.ringstream.it.Await.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.Delivery;
import io.ringstream.PublishException;
import io.ringstream.PublishException.Outcome;
import io.ringstream.RecordStream;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.StreamOptions;
import io.ringstream.StreamOptions.Format;
import io.ringstream.it.ClusterTest;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class InvalidRecordTest extends ClusterTest {
    private static final int MAX_RECORD_BYTES = 1 << 20;
    private static final int MAX_KEY_BYTES = 4096;

    @ParameterizedTest
    @EnumSource
    void recordAtEachLimitIsDeliveredAndOversizedRecordIsRejected(Format format) {
        clientA = cluster.start(2).connect("a");
        RecordStream orders = clientA.stream(STREAM, new StreamOptions(1, 2, format));
        List<Delivery> received = new CopyOnWriteArrayList<>();
        orders.group(GROUP).subscribe(received::add);

        var largest = orders.addAsync("k", Map.of("v", new byte[MAX_RECORD_BYTES - 2]));
        assertInvalid(orders, "k", Map.of("v", new byte[MAX_RECORD_BYTES - 1]), "limit is " + MAX_RECORD_BYTES);
        var longestKey = orders.addAsync("k".repeat(MAX_KEY_BYTES), Map.of("v", "1"));
        assertInvalid(orders, "é".repeat(MAX_KEY_BYTES / 2) + "k", Map.of("v", "1"), "key has 4097 bytes");
        var mostFields = orders.addAsync("k", createFields(2048));
        assertInvalid(orders, "k", createFields(2049), "2049 fields");
        assertInvalid(orders, "k", Map.of("price", 3), "'price' must be a String or a byte[]");
        assertInvalid(orders, "k", Collections.singletonMap("price", null), "not null");
        assertInvalid(orders, "\ud800", Map.of("v", "1"), "Unicode");
        var empty = orders.addAsync("", Map.of());

        await("the valid records").until(() -> received.size() == 4);
        assertEquals(
                Stream.of(largest, longestKey, mostFields, empty)
                        .map(CompletableFuture::join)
                        .toList(),
                received.stream().map(Delivery::id).toList());
        assertEquals(MAX_RECORD_BYTES - 2, received.get(0).getBytes("v").length);
        assertEquals(createFields(2048), received.get(2).fields());
        assertEquals(Map.of(), received.get(3).fields());
    }

    @Test
    void conflictingStreamDefinitionIsRejected() {
        clientA = cluster.start(3).connect("a");
        clientB = cluster.connect("b");
        StreamOptions first = StreamOptions.defaults().withPartitions(8);
        clientA.stream(STREAM, first);

        for (StreamOptions other :
                List.of(first.withPartitions(16), first.withCopies(3), first.withFormat(Format.PLAIN))) {
            assertFails(Reason.CONFLICT, () -> clientB.stream(STREAM, other), first.toString(), other.toString());
        }

        assertEquals(first, clientB.stream(STREAM, first).describe().options());
        workload.publish(clientB, 100, 0).assertAllStoredAndDelivered();
    }

    private static void assertInvalid(RecordStream stream, String key, Map<String, ?> fields, String expectedMessage) {
        var failure =
                (PublishException) assertFails(Reason.INVALID_RECORD, () -> stream.add(key, fields), expectedMessage);
        assertEquals(Outcome.NOT_WRITTEN, failure.outcome());
        assertTrue(stream.addAsync(key, fields).isCompletedExceptionally());
    }

    private static Map<String, String> createFields(int fieldCount) {
        return IntStream.range(0, fieldCount).boxed().collect(Collectors.toMap(i -> "f" + i, i -> "v" + i));
    }
}
