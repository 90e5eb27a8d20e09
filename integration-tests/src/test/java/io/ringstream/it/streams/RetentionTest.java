package io.ringstream.it.streams;

import static io.ringstream.it.Await.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.Delivery;
import io.ringstream.Gap;
import io.ringstream.Group;
import io.ringstream.PartitionListener;
import io.ringstream.Poller;
import io.ringstream.Range;
import io.ringstream.RecordId;
import io.ringstream.RecordStream;
import io.ringstream.Retention;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.Start;
import io.ringstream.StreamOptions.Format;
import io.ringstream.StreamRecord;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RetentionTest extends SharedClusterTest {
    private static final Retention KEEP_ALL = Retention.keepAll();

    @ParameterizedTest
    @EnumSource
    void trimKeepsRecordsUnhandledByStalledGroup(Format format) {
        RecordStream stream = createStream(1, format);
        List<RecordId> ids = SequencedRecords.publishInRounds(stream, 0, 60, 1);

        try (var fast = stream.group("fast").subscribe(record -> {});
                Poller stalled = stream.group("stalled").pull()) {
            List<Delivery> records = poll(stalled, 60);
            records.stream()
                    .filter(record -> SequencedRecords.getSequence(record) != 20)
                    .forEach(stalled::ack);
            awaitLag(1, stream.group("stalled"));
            awaitLag(0, stream.group("fast"));
            stream.retain(
                    KEEP_ALL.withMaxRecords(1).withMaxAge(Duration.ofMillis(1)).withUntilHandled(true));

            awaitLength(40, stream);
            SequencedRecords.assertSequences(20, 60, stream.range().toList());
            assertEquals(40, stream.range(Range.all().reversed()).count());
            assertEquals(Optional.empty(), stream.get(ids.get(19)));

            stalled.ack(records.get(20));
            awaitLength(0, stream);
            assertEquals(List.of(), fast.health().problems());
        }
        await("deletion of the entries").until(() -> countEntries(stream) == 0);
    }

    @ParameterizedTest
    @EnumSource
    void newGroupReadsRemainingRecordsWithExactLagAfterTrim(Format format) {
        RecordStream stream = createStream(1, format);
        SequencedRecords.publishInRounds(stream, 0, 50, 1);
        stream.retain(KEEP_ALL.withMaxRecords(15));
        awaitLength(15, stream);
        var listener = new MissedRangeListener();
        Group group = stream.group("g").listener(listener);

        group.create();
        assertEquals(15, group.describe().lag());
        try (Poller poller = group.pull()) {
            List<Delivery> records = poll(poller, 15);
            SequencedRecords.assertSequences(35, 50, records);
            poller.ack(records);
        }

        assertEquals(0, group.describe().lag());
        assertEquals(15, group.lagFrom(Start.BEGINNING));
        assertEquals(List.of(), listener.ranges);
    }

    @Test
    void listenerIsNotifiedOfTrimmedUnhandledRecords() {
        RecordStream stream = createStream(1);
        var listener = new MissedRangeListener();
        Group group = stream.group("g").listener(listener);
        group.create();
        SequencedRecords.publishInRounds(stream, 0, 30, 1);

        stream.retain(KEEP_ALL.withMaxRecords(10).withDropsUnhandled(true));
        awaitLength(10, stream);

        assertEquals(10, group.describe().lag());
        try (Poller poller = group.pull()) {
            SequencedRecords.assertSequences(20, 30, poll(poller, 10));
            await("the missed range").untilAsserted(() -> assertEquals(List.of("1 to 20"), listener.ranges));
        }
    }

    @Test
    void maxAgeTrimsOnlyExpiredRecords() {
        RecordStream retained = createStream(4);
        RecordStream expired = createStream(4);
        SequencedRecords.publish(retained, 0, 40);
        SequencedRecords.publish(expired, 0, 40);

        retained.retain(KEEP_ALL.withMaxAge(Duration.ofHours(1)).withUntilHandled(true));
        expired.retain(KEEP_ALL.withMaxAge(Duration.ofMillis(1)));

        awaitLength(0, expired);
        assertEquals(40, retained.length());
        SequencedRecords.publish(retained, 40, 50);
        SequencedRecords.assertSequences(0, 50, retained.range().toList());
    }

    @ParameterizedTest
    @EnumSource
    void maxBytesBoundsStoredEntriesUnderLoad(Format format) {
        RecordStream stream = createStream(2, format);
        stream.retain(KEEP_ALL.withMaxBytes(100_000));

        for (int round = 0; round < 2; round++) {
            for (int n = 100 * round; n < 100 * round + 100; n++) {
                SequencedRecords.publish(stream, n, n + 1, 10_000);
            }
            await("about ten records on each of two replicas")
                    .untilAsserted(() -> assertEquals(20.0, (double) countEntries(stream), 4.0));
        }

        assertEquals(
                199,
                SequencedRecords.getSequence(
                        stream.history(SequencedRecords.getKey(199), Range.all().reversed())
                                .findFirst()
                                .orElseThrow()));
    }

    @Test
    void trimDuringRangeFailsItOrReportsGap() {
        RecordStream stream = createStream(1);
        // The total size is far above a range's prefetch limit.
        SequencedRecords.publish(stream, 0, 60, 300_000);
        List<Gap> gaps = new ArrayList<>();
        Iterator<StreamRecord> strict = stream.range().iterator();
        Iterator<StreamRecord> lenient =
                stream.range(Range.all().onGap(gaps::add)).iterator();
        strict.next();
        List<StreamRecord> read = new ArrayList<>(List.of(lenient.next()));

        stream.retain(KEEP_ALL.withMaxRecords(5));
        awaitLength(5, stream);

        assertFails(
                Reason.NOT_FOUND, () -> strict.forEachRemaining(record -> {}), stream.name(), "partition 0", "to 55");
        lenient.forEachRemaining(read::add);
        assertEquals(List.of(new Gap(stream.name(), 0, read.size() - 4, 55)), gaps);
        assertTrue(read.size() < 60);
        SequencedRecords.assertSequences(55, 60, read.subList(read.size() - 5, read.size()));
    }

    private static void awaitLength(long expectedLength, RecordStream stream) {
        await("a length of " + expectedLength).untilAsserted(() -> assertEquals(expectedLength, stream.length()));
    }

    /** Counts the Redis entries of all replicas of {@code stream}. */
    private long countEntries(RecordStream stream) {
        return cluster.servers.stream()
                .mapToLong(server -> server.callForList("KEYS", "*:s:" + stream.name() + ":*[0-9]").stream()
                        .mapToLong(key -> Long.parseLong(server.call("XLEN", key)))
                        .sum())
                .sum();
    }

    private static final class MissedRangeListener implements PartitionListener {
        final List<String> ranges = new CopyOnWriteArrayList<>();

        @Override
        public void missed(int partition, long firstOffset, long lastOffset) {
            ranges.add(firstOffset + " to " + lastOffset);
        }
    }
}
