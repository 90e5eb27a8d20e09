package io.ringstream.it.telemetry;

import static io.ringstream.it.Await.await;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.micrometer.core.instrument.DistributionSummary;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.search.RequiredSearch;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.ringstream.RecordStream;
import io.ringstream.Ringstream;
import io.ringstream.Telemetry;
import io.ringstream.it.ClusterTest;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

class ProducerMetricsTest extends ClusterTest {
    private static final int VALUE_BYTES = 3000;
    private static final Map<String, String> FIELDS = Map.of("value", "x".repeat(VALUE_BYTES));

    private final MeterRegistry meters = new SimpleMeterRegistry();

    @Test
    void batchSummariesCoverEveryAcknowledgedRecord() {
        int recordCount = 200;
        Ringstream client = connect(builder -> builder);
        RecordStream orders = client.stream(STREAM);

        for (int i = 0; i < recordCount; i++) {
            var _ = orders.submit("key", FIELDS);
        }
        client.flush();

        await("all batches").untilAsserted(() -> {
            DistributionSummary records = findMeter("batch.records").summary();
            DistributionSummary bytes = findMeter("batch.size").summary();
            assertEquals(recordCount, records.totalAmount());
            assertEquals(records.count(), bytes.count());
            assertEquals(recordCount * VALUE_BYTES, bytes.totalAmount(), 0.1 * recordCount * VALUE_BYTES);
        });
        assertEquals(0, findMeter("buffer.wait").timer().count());
    }

    @Test
    void lostReplyCountsAsRetry() {
        RecordStream orders = connect(builder -> builder).stream(STREAM);
        orders.add("key", FIELDS);
        var replyDropped = cluster.network.dropNextReply(
                "app", cluster.getServer(0).address(), request -> request.contains("the-payload"));

        orders.add("key", Map.of("value", "the-payload"));

        assertTrue(replyDropped.isDone());
        assertTrue(findMeter("retried.batches").counter().count() >= 1);
        await("both records, counted once")
                .until(() -> findMeter("batch.records").summary().totalAmount() == 2);
    }

    @Test
    void waitForBufferSpaceIsTimed() {
        // The buffer holds one record, so a submit waits for the acknowledgement of the previous one.
        RecordStream orders = connect(builder -> builder.bufferBytes(4096).maxRecordBytes(4096)).stream(STREAM);

        for (int i = 0; i < 50; i++) {
            var _ = orders.submit("key", FIELDS);
        }

        Timer waits = findMeter("buffer.wait").timer();
        assertTrue(waits.count() > 0 && waits.count() < 50, () -> waits.count() + " waits");
        assertTrue(waits.totalTime(NANOSECONDS) > 0);
    }

    private Ringstream connect(UnaryOperator<Ringstream.Builder> customizer) {
        return cluster.start(1)
                .connect("app", builder -> customizer.apply(builder).telemetry(Telemetry.metrics(meters)));
    }

    private RequiredSearch findMeter(String nameSuffix) {
        return meters.get("ringstream." + nameSuffix).tags("cluster", "ringstream", "stream", STREAM);
    }
}
