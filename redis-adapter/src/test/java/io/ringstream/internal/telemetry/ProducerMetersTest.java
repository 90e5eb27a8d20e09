package io.ringstream.internal.telemetry;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.ringstream.internal.concurrent.FailureLog;
import org.junit.jupiter.api.Test;

class ProducerMetersTest {
    private final SimpleMeterRegistry registry = new SimpleMeterRegistry();
    private final FailureLog failureLog = new FailureLog(() -> 0);
    private final ProducerMeters meters = new ProducerMeters(registry, Tags.of("cluster", "test"), failureLog);

    @Test
    void firstBatchRegistersRetriesAndBufferWaitsAsZero() {
        meters.onBatchAcknowledged("orders", 3, 100);

        assertEquals(3, registry.get("ringstream.batch.records").summary().totalAmount());
        assertEquals(100, registry.get("ringstream.batch.size").summary().totalAmount());
        assertEquals(0, registry.get("ringstream.retried.batches").counter().count());
        assertEquals(0, registry.get("ringstream.buffer.wait").timer().count());
    }

    @Test
    void registryFailureIsReportedInsteadOfThrown() {
        registry.config().onMeterAdded(_ -> {
            throw new IllegalStateException("injected");
        });

        meters.onAppendRetry("orders");

        assertEquals(1, failureLog.getFailureCount());
    }
}
