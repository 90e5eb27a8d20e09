package io.ringstream.cli.demo;

import io.ringstream.RecordStream;
import io.ringstream.Ringstream;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * A simulated application instance with its own agent and connections. It publishes orders, and consumes its assigned
 * partitions.
 */
final class DemoClient implements AutoCloseable {
    static final int RECORDS_PER_SECOND = 1000;
    static final int KEY_COUNT = 10_000;

    private static final int TICKS_PER_SECOND = 100;

    final String name;
    final Ringstream client;
    private final DeliveryCounter deliveryCounter;
    private final RecordStream orders;
    private final ScheduledExecutorService scheduler = Executors.newSingleThreadScheduledExecutor();
    private final SplittableRandom random = new SplittableRandom();
    private long nextSequence;
    private boolean publishing;

    DemoClient(String name, String[] uris, DeliveryCounter deliveryCounter) {
        this.name = name;
        this.deliveryCounter = deliveryCounter;
        this.client = Ringstream.builder()
                .redis(uris)
                .publishTimeout(Duration.ofSeconds(10))
                .connect();
        this.orders = client.stream(DeliveryCounter.STREAM);
        orders.group(DeliveryCounter.GROUP).subscribe(deliveryCounter::recordDelivery);
        var _ = scheduler.scheduleAtFixedRate(this::publishBatch, 0, 1000 / TICKS_PER_SECOND, TimeUnit.MILLISECONDS);
    }

    synchronized void startPublishing() {
        publishing = true;
    }

    synchronized void stopPublishing() {
        publishing = false;
    }

    private synchronized void publishBatch() {
        for (int i = 0; i < RECORDS_PER_SECOND / TICKS_PER_SECOND && publishing; i++) {
            long sequence = nextSequence++;
            long startNanos = System.nanoTime();
            String key = "customer-" + random.nextInt(KEY_COUNT);
            var _ = orders.addAsync(key, deliveryCounter.recordPublishStart(name, sequence, key, startNanos))
                    .whenComplete((id, failure) ->
                            deliveryCounter.recordPublishResult(name, sequence, key, startNanos, id, failure));
        }
    }

    @Override
    public void close() {
        stopPublishing();
        scheduler.shutdown();
        client.close();
    }
}
