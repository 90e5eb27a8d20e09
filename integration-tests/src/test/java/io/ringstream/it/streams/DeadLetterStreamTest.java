package io.ringstream.it.streams;

import static io.ringstream.it.Await.await;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.ringstream.Group;
import io.ringstream.RecordStream;
import io.ringstream.Retention;
import io.ringstream.StreamOptions;
import io.ringstream.StreamRecord;
import io.ringstream.Subscription;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Dead-letter streams that were created before the first dead letter, with any number of partitions. */
class DeadLetterStreamTest extends SharedClusterTest {
    @ParameterizedTest
    @ValueSource(ints = {1, 64})
    void everyDeadLetterIsCountedAndRedrivenOnce(int partitionCount) {
        RecordStream stream = createStream(4);
        Group group = createGroup(stream, partitionCount);
        addDeadLetters(stream, group, 0, 50);
        Queue<StreamRecord> handled = new ConcurrentLinkedQueue<>();

        assertEquals(50, group.deadLetterCount());
        assertEquals(50, group.redrive());
        SequencedRecords.publish(group.deadLetters(), 50, 60);

        try (Subscription _ = group.subscribe(handled::add)) {
            awaitDeadLetterCount(10, group);
            SequencedRecords.assertSequences(0, 50, handled);

            assertEquals(10, group.redrive());
            awaitDeadLetterCount(0, group);
            SequencedRecords.assertSequences(0, 60, handled);
            await("no problem")
                    .during(Duration.ofMillis(500))
                    .untilAsserted(() -> assertEquals(
                            List.of(),
                            clientA.health().subscriptions().stream()
                                    .filter(subscription ->
                                            subscription.stream().equals(stream.name()))
                                    .flatMap(subscription -> subscription.problems().stream())
                                    .toList()));
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 8})
    void maxAgeTrimsDeadLettersAddedAfterRedrive(int partitionCount) {
        RecordStream stream = createStream(4);
        Group group = createGroup(stream, partitionCount);
        addDeadLetters(stream, group, 0, 20);
        group.redrive();
        try (Subscription _ = group.subscribe(_ -> {})) {
            awaitDeadLetterCount(0, group);
        }
        addDeadLetters(stream, group, 20, 40);

        group.deadLetters().retain(Retention.keepAll().withMaxAge(Duration.ofMillis(1)));

        await("an empty stream")
                .untilAsserted(() -> assertEquals(0, group.deadLetters().length()));
        assertEquals(0, group.deadLetterCount());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void retentionKeepsUnhandledDeadLetters(boolean untilHandled) {
        RecordStream stream = createStream(4);
        Group group = createGroup(stream, 1);
        addDeadLetters(stream, group, 0, 20);
        group.redrive();
        try (Subscription _ = group.subscribe(_ -> {})) {
            awaitDeadLetterCount(0, group);
        }
        SequencedRecords.publish(group.deadLetters(), 20, 30);
        if (!untilHandled) {
            group.redrive();
        }

        group.deadLetters()
                .retain(
                        untilHandled
                                ? Retention.keepAll().withUntilHandled(true)
                                : Retention.keepAll().withMaxAge(Duration.ofMillis(1)));

        await("a trim").until(() -> group.deadLetters().length() < 30);
        SequencedRecords.assertSequences(20, 30, group.deadLetters().range().toList());
    }

    private Group createGroup(RecordStream stream, int deadLetterPartitionCount) {
        Group group = stream.group("billing").deadLetterAfter(1);
        clientA.stream(group.deadLetters().name(), StreamOptions.defaults().withPartitions(deadLetterPartitionCount));
        return group;
    }

    private static void addDeadLetters(RecordStream stream, Group group, int from, int to) {
        SequencedRecords.publish(stream, from, to);
        try (Subscription _ = group.subscribe(_ -> {
            throw new IllegalStateException("injected failure");
        })) {
            awaitLag(0, group);
        }
        assertEquals(to, group.deadLetters().length());
    }

    private static void awaitDeadLetterCount(long expected, Group group) {
        await(expected + " dead letters").untilAsserted(() -> assertEquals(expected, group.deadLetterCount()));
    }
}
