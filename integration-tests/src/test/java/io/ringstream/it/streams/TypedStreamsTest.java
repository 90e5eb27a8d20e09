package io.ringstream.it.streams;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.protobuf.Timestamp;
import io.ringstream.Codec;
import io.ringstream.Group;
import io.ringstream.PublishException;
import io.ringstream.RecordId;
import io.ringstream.RecordStream;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.StreamRecord;
import io.ringstream.Subscription;
import io.ringstream.TypedGroup;
import io.ringstream.TypedStream;
import io.ringstream.codec.JacksonCodec;
import io.ringstream.codec.ProtobufCodec;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TypedStreamsTest extends SharedClusterTest {
    record Order(String item, int count) {}

    private static final Codec<Order> JSON = JacksonCodec.of(new ObjectMapper(), Order.class);

    @Test
    void everyCodecRoundTrips() {
        var time = Timestamp.newBuilder().setSeconds(42).build();

        assertEquals("茶 🙂", roundTrip(Codec.text(), "茶 🙂"));
        assertEquals("", roundTrip(Codec.text(), ""));
        assertArrayEquals(new byte[] {0, -1}, roundTrip(Codec.bytes(), new byte[] {0, -1}));
        assertEquals(time, roundTrip(ProtobufCodec.of(Timestamp.parser()), time));
        assertEquals(new Order("tea", 2), roundTrip(JSON, new Order("tea", 2)));
        assertEquals(
                List.of(new Order("tea", 2)),
                roundTrip(
                        JacksonCodec.of(new ObjectMapper(), new TypeReference<List<Order>>() {}),
                        List.of(new Order("tea", 2))));
    }

    @Test
    void decodeFailureNamesRecord() {
        RecordStream stream = createStream(1);

        assertUndecodable(stream, Codec.text(), Map.of("value", new byte[] {-1}));
        assertUndecodable(stream, Codec.bytes(), Map.of("other", "x"));
        assertUndecodable(stream, ProtobufCodec.of(Timestamp.parser()), Map.of("value", new byte[] {-1}));
        assertUndecodable(stream, JSON, Map.of("value", "null"));
        assertUndecodable(stream, JSON, Map.of("value", "{} {}"));
    }

    @Test
    void unencodableValueIsNotWritten() {
        TypedStream<String> stream = createStream(1).as(Codec.text());

        var failure = assertThrows(PublishException.class, () -> stream.add("k", "\uD83D"));

        assertEquals(PublishException.Outcome.NOT_WRITTEN, failure.outcome());
        assertTrue(stream.addAsync("k", "\uD83D").isCompletedExceptionally());
        assertEquals(0, stream.records().length());
    }

    @ParameterizedTest
    @ValueSource(strings = {"single", "batches", "async"})
    void undecodableRecordIsRetriedAndDeadLettered(String handlerType) {
        TypedStream<Order> orders = createStream(1).as(JSON);
        orders.add("k", new Order("tea", 1));
        orders.records().add("k", Map.of("value", "not JSON"));
        orders.submit("k", new Order("rice", 2)).join();
        TypedGroup<Order> typed =
                orders.group("g", group -> withShortBackOff(group).deadLetterAfter(2));
        Group group = orders.records().group("g");
        List<Order> handled = new CopyOnWriteArrayList<>();

        try (Subscription _ = switch (handlerType) {
            case "single" -> typed.subscribe((order, record) -> handled.add(order));
            case "batches" -> typed.subscribeBatches(10, (values, records) -> handled.addAll(values));
            default -> typed.subscribeAsync((order, record) -> completedFuture(handled.add(order)));
        }) {
            awaitLag(0, group);
        }

        assertEquals(List.of(new Order("tea", 1), new Order("rice", 2)), handled);
        List<StreamRecord> deadLetters = group.deadLetters().range().toList();
        assertEquals(1, deadLetters.size());
        assertArrayEquals("not JSON".getBytes(UTF_8), deadLetters.get(0).getBytes("value"));
        assertTrue(deadLetters.get(0).get("ringstream.cause").contains("cannot be decoded"));
    }

    private <T> T roundTrip(Codec<T> codec, T value) {
        TypedStream<T> stream = createStream(1).as(codec);
        return stream.decode(stream.records().get(stream.add("k", value)).orElseThrow());
    }

    private static void assertUndecodable(RecordStream stream, Codec<?> codec, Map<String, ?> fields) {
        RecordId id = stream.add(fields);
        assertFails(
                Reason.INVALID_RECORD,
                () -> stream.as(codec).decode(stream.get(id).orElseThrow()),
                id.toString());
    }
}
