package io.ringstream.internal.telemetry;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.DistributionSummary;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.ringstream.internal.concurrent.FailureLog;
import io.ringstream.internal.produce.ProducerListener;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** Records the producer's batch sizes, retries and buffer waits for each stream. Thread-safe. */
final class ProducerMeters implements ProducerListener {
    private record StreamMeters(
            DistributionSummary batchRecords, DistributionSummary batchBytes, Counter retries, Timer bufferWaits) {}

    private final MeterRegistry registry;
    private final Tags clusterTags;
    private final FailureLog failureLog;
    private final Map<String, StreamMeters> metersByStream = new ConcurrentHashMap<>();

    ProducerMeters(MeterRegistry registry, Tags clusterTags, FailureLog failureLog) {
        this.registry = registry;
        this.clusterTags = clusterTags;
        this.failureLog = failureLog;
    }

    @Override
    public void onBatchAcknowledged(String stream, int recordCount, int byteCount) {
        updateMeters(stream, meters -> {
            meters.batchRecords().record(recordCount);
            meters.batchBytes().record(byteCount);
        });
    }

    @Override
    public void onAppendRetry(String stream) {
        updateMeters(stream, meters -> meters.retries().increment());
    }

    @Override
    public void onBufferWait(String stream, long waitNanos) {
        updateMeters(stream, meters -> meters.bufferWaits().record(waitNanos, NANOSECONDS));
    }

    /** The registry runs the application's filters and listeners, whose exceptions must not abort an append. */
    private void updateMeters(String stream, Consumer<StreamMeters> update) {
        try {
            StreamMeters meters = metersByStream.get(stream);
            update.accept(meters != null ? meters : metersByStream.computeIfAbsent(stream, this::registerMeters));
        } catch (RuntimeException | Error failure) {
            var _ = failureLog.report("the producer's metrics", failure);
        }
    }

    /** Registers all meters together, so that the retries and buffer waits are reported as 0 before the first occurs. */
    private StreamMeters registerMeters(String stream) {
        Tags tags = clusterTags.and("stream", stream);
        return new StreamMeters(
                DistributionSummary.builder("ringstream.batch.records")
                        .description("Records in each acknowledged batch")
                        .tags(tags)
                        .register(registry),
                DistributionSummary.builder("ringstream.batch.size")
                        .description("Encoded size of each acknowledged batch")
                        .baseUnit("bytes")
                        .tags(tags)
                        .register(registry),
                Counter.builder("ringstream.retried.batches")
                        .description("Times that a batch was sent again after a failed request or a seal")
                        .tags(tags)
                        .register(registry),
                Timer.builder("ringstream.buffer.wait")
                        .description("Time that a publish waited for buffer space")
                        .tags(tags)
                        .register(registry));
    }
}
