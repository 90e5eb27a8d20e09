package io.ringstream.it.streams;

import static io.ringstream.it.Await.await;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.ringstream.RecordStream;
import io.ringstream.Retention;
import io.ringstream.Subscription;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The problems that {@code status} lists for groups. Client b, which has no subscription, reads the status. */
class GroupProblemsTest extends SharedClusterTest {
    static Stream<Retention> exceededRules() {
        return Stream.of(
                Retention.keepAll().withMaxAge(Duration.ofMillis(1)),
                Retention.keepAll().withMaxRecords(10),
                Retention.keepAll().withMaxBytes(100),
                Retention.keepAll().withUntilHandled(true));
    }

    @ParameterizedTest
    @MethodSource("exceededRules")
    void groupThatBlocksRetentionIsListedUntilItHasASubscription(Retention retention) {
        RecordStream stream = createStream(4);
        stream.group("billing").create();
        SequencedRecords.publishInRounds(stream, 0, 100, 10);
        stream.retain(retention);

        awaitProblems(
                stream,
                "group 'billing' of stream '" + stream.name() + "' has no subscription and blocks retention,"
                        + " with a lag of 100; run the group, or delete it with 'groups delete'");

        try (var _ = stream.group("billing").pull()) {
            awaitProblems(stream);
            assertEquals(100, stream.length());
        }
    }

    @Test
    void groupWithoutSubscriptionIsNotListedWhileNoLimitIsExceeded() {
        RecordStream stream = createStream(4);
        stream.group("billing").create();
        SequencedRecords.publish(stream, 0, 100);
        assertEquals(List.of(), getProblems(stream));

        stream.retain(Retention.keepAll().withMaxAge(Duration.ofDays(1)).withMaxRecords(100));
        assertEquals(List.of(), getProblems(stream));

        stream.retain(Retention.keepAll().withMaxRecords(1).withDropsUnhandled(true));
        assertEquals(List.of(), getProblems(stream));
    }

    @Test
    void subscriptionToUnusedStreamIsListedUntilTheFirstRecord() {
        RecordStream stream = createStream(8);
        stream.group("unsubscribed").create();
        try (Subscription _ = stream.group("billing").subscribe(_ -> {})) {
            awaitProblems(
                    stream,
                    "group 'billing' is subscribed to stream '" + stream.name()
                            + "', to which nothing has been published; check the stream's name");

            add(stream, "A1");

            assertEquals(List.of(), getProblems(stream));
        }
    }

    @Test
    void subscriptionToMissingStreamIsListedUntilItIsClosed() {
        RecordStream stream = clientA.stream(generateStreamName() + " é/%");
        try (Subscription _ = stream.group("billing").subscribe(_ -> {})) {
            awaitProblems(
                    stream,
                    "group 'billing' is subscribed to stream '" + stream.name()
                            + "', which does not exist; check the stream's name");
        }

        awaitProblems(stream);
    }

    private void awaitProblems(RecordStream stream, String... expected) {
        await("the problems").untilAsserted(() -> assertEquals(List.of(expected), getProblems(stream)));
    }

    private List<String> getProblems(RecordStream stream) {
        return clientB.status().problems().stream()
                .filter(problem -> problem.contains("'" + stream.name() + "'"))
                .toList();
    }
}
