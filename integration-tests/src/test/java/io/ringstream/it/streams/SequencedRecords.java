package io.ringstream.it.streams;

import static io.ringstream.it.Await.await;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.ringstream.RecordId;
import io.ringstream.RecordStream;
import io.ringstream.StreamRecord;
import io.ringstream.Tail;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Publishes and verifies records whose field {@code n} is a sequence number, from which their key is derived. */
final class SequencedRecords {
    static final int KEY_COUNT = 23;
    static final Comparator<RecordId> RANGE_ORDER = Comparator.comparingLong(RecordId::millis)
            .thenComparingInt(RecordId::partition)
            .thenComparingLong(RecordId::offset);

    private SequencedRecords() {}

    static String getKey(int sequence) {
        return "key-" + sequence % KEY_COUNT;
    }

    static int getSequence(StreamRecord record) {
        return Integer.parseInt(record.get("n"));
    }

    static List<RecordId> publish(RecordStream stream, int from, int to) {
        return publish(stream, from, to, 0);
    }

    static List<RecordId> publish(RecordStream stream, int from, int to, int paddingBytes) {
        byte[] padding = new byte[paddingBytes];
        List<CompletableFuture<RecordId>> outcomes = IntStream.range(from, to)
                .mapToObj(sequence ->
                        stream.submit(getKey(sequence), Map.of("n", Integer.toString(sequence), "padding", padding)))
                .toList();
        return outcomes.stream().map(CompletableFuture::join).toList();
    }

    /** Publishes in several rounds, so that each partition has several entries, from several milliseconds. */
    static List<RecordId> publishInRounds(RecordStream stream, int from, int to, int recordsPerRound) {
        List<RecordId> ids = new ArrayList<>();
        for (int start = from; start < to; start += recordsPerRound) {
            ids.addAll(publish(stream, start, Math.min(to, start + recordsPerRound)));
        }
        return ids;
    }

    /** The {@code poll} method of a tail or a poller. */
    interface Pollable<T> {
        List<T> poll(int maxRecords, Duration timeout) throws InterruptedException;
    }

    static List<StreamRecord> poll(Tail tail, int count) {
        return poll(tail::poll, count);
    }

    static <T> List<T> poll(Pollable<T> source, int count) {
        List<T> records = new ArrayList<>();
        await(count + " records").pollInterval(Duration.ofMillis(1)).until(() -> {
            records.addAll(source.poll(count - records.size(), Duration.ofMillis(100)));
            return records.size() == count;
        });
        return records;
    }

    /** Asserts that each sequence number in [{@code from}, {@code to}) occurs exactly once, in order per key. */
    static void assertSequences(int from, int to, Collection<? extends StreamRecord> records) {
        assertEquals(
                IntStream.range(from, to).boxed().collect(Collectors.groupingBy(SequencedRecords::getKey)),
                records.stream()
                        .collect(Collectors.groupingBy(
                                StreamRecord::key,
                                Collectors.mapping(SequencedRecords::getSequence, Collectors.toList()))));
    }
}
