package io.ringstream.cli.deployment;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.ringstream.CopyProgress;
import io.ringstream.RecordStream;
import io.ringstream.Ringstream;
import io.ringstream.StreamOptions;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Records that take several pages to import or to export. */
final class LargeRecords {
    private static final int RECORD_COUNT = 8;
    private static final String PADDING = "x".repeat(300_000);

    private LargeRecords() {}

    static RecordStream publish(Ringstream client, String streamName) {
        RecordStream stream = client.stream(streamName, StreamOptions.defaults().withPartitions(1));
        for (int n = 0; n < RECORD_COUNT; n++) {
            stream.add("k", Map.of("n", Integer.toString(n), "padding", PADDING));
        }
        return stream;
    }

    static Consumer<CopyProgress> runBeforeSecondPage(Runnable action) {
        var callCount = new AtomicInteger();
        return _ -> {
            if (callCount.incrementAndGet() == 2) {
                action.run();
            }
        };
    }

    static void assertComplete(RecordStream stream) {
        assertEquals(
                IntStream.range(0, RECORD_COUNT).mapToObj(Integer::toString).toList(),
                stream.range().map(record -> record.fields().get("n")).toList());
    }
}
