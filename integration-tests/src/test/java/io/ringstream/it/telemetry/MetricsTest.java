package io.ringstream.it.telemetry;

import static io.ringstream.it.Await.await;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.search.MeterNotFoundException;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.ringstream.PublishException;
import io.ringstream.RecordStream;
import io.ringstream.Ringstream;
import io.ringstream.Subscription;
import io.ringstream.Telemetry;
import io.ringstream.it.ClusterTest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.DoublePredicate;
import org.junit.jupiter.api.Test;

class MetricsTest extends ClusterTest {
    private static final Map<String, String> FIELDS = Map.of("item", "tea");

    private final MeterRegistry meters = new SimpleMeterRegistry();

    @Test
    void everyPublishMethodIsTimedByOutcome() {
        RecordStream orders = connect(1).stream(STREAM);

        orders.add("key", FIELDS);
        orders.addAsync("key", FIELDS).join();
        orders.submit(FIELDS).join();
        assertThrows(PublishException.class, () -> orders.add("key", Map.of("not text", 1)));

        awaitValue(3, "publish", "stream", STREAM, "outcome", "stored");
        awaitValue(1, "publish", "outcome", "not_written", "reason", "invalid_record");
    }

    @Test
    void everyHandlerTypeIsTimedByOutcome() {
        RecordStream orders = connect(1).stream(STREAM);
        for (int i = 0; i < 5; i++) {
            orders.add("key", FIELDS);
        }

        orders.group("single").subscribe(record -> {
            if (record.id().offset() == 1 && record.attempt() == 1) {
                throw new IOException("once");
            }
        });
        orders.group("batches").subscribeBatches(10, records -> {});
        orders.group("async")
                .subscribeAsync(record -> record.attempt() == 1 && record.id().offset() == 2
                        ? CompletableFuture.failedFuture(new IOException("once"))
                        : new CompletableFuture<>().completeOnTimeout("done", 20, MILLISECONDS));

        for (String group : List.of("single", "batches", "async")) {
            awaitValue(5, "handled.records", "group", group, "outcome", "done");
            awaitValue(group.equals("batches") ? 0 : 1, "handle", "group", group, "outcome", "failed");
        }
        Timer async = meters.get("ringstream.handle")
                .tags("group", "async", "outcome", "done")
                .timer();
        assertTrue(async.totalTime(MILLISECONDS) >= 5 * 15, "the timer must run until the stage completes");
    }

    @Test
    void lagAndStallGaugesTrackFailingRecordAndAreNanWhenUnreachable() {
        RecordStream orders = connect(1).stream(STREAM);
        orders.add("key", FIELDS);
        orders.add("key", FIELDS);
        orders.group(GROUP).closeTimeout(Duration.ZERO).subscribe(record -> {
            throw new IOException("always");
        });

        awaitValue(2, "lag.records", "stream", STREAM, "group", GROUP);
        awaitValue(1, "stalled.records", "group", GROUP);
        awaitValue(age -> age > 0, "lag.age", "group", GROUP);

        cluster.network.isolate("app");
        awaitValue(Double::isNaN, "lag.records", "group", GROUP);
    }

    @Test
    void gaugesTrackRebalancesAgentsAndUnderReplication() {
        Ringstream client = connect(2);
        client.stream(STREAM).add("key", FIELDS);
        client.stream(STREAM).group(GROUP).subscribe(record -> {});
        awaitValue(64, "held.partitions", "group", GROUP);
        awaitValue(0, "under.replicated");
        awaitValue((double) client.health().epoch(), "epoch");

        cluster.connect("second").stream(STREAM).group(GROUP).subscribe(record -> {});
        awaitValue(2, "agents");
        awaitValue(32, "held.partitions", "group", GROUP);
        awaitValue(revoked -> revoked >= 32, "rebalanced.partitions", "group", GROUP, "change", "revoked");

        cluster.getServer(0).kill();
        awaitValue(1, "nodes", "state", "down");
        awaitValue(count -> count >= 64, "under.replicated");
        cluster.getServer(0).restart();
        awaitValue(0, "under.replicated");
    }

    @Test
    void metersAreDocumentedUntaggedByKeyAndRemovedOnClose() throws IOException {
        Ringstream client = connect(1);
        Subscription billing = client.stream(STREAM).group(GROUP).subscribe(record -> {});
        client.stream(STREAM).add("customer-42", FIELDS);
        awaitValue(1, "handled.records", "outcome", "done");
        awaitValue(0, "lag.records");

        String documentation = Files.readString(Path.of("../docs/observability.md"));
        for (Meter meter : meters.getMeters()) {
            assertContains(documentation, "`" + meter.getId().getName() + "`");
            assertFalse(meter.getId().toString().contains("customer-42"));
        }
        billing.close();
        await("removal of the group's gauges")
                .until(() -> meters.find("ringstream.lag.records").gauge() == null);
        client.close();
        assertNull(meters.find("ringstream.agents").gauge());
    }

    private Ringstream connect(int nodeCount) {
        return cluster.start(nodeCount)
                .connect("app", builder -> builder.telemetry(Telemetry.metrics(meters, Duration.ofMillis(200))));
    }

    private void awaitValue(double expected, String name, String... tags) {
        awaitValue(value -> value == expected, name, tags);
    }

    /** Waits until a gauge's or counter's value, or a timer's count, matches {@code predicate}. */
    private void awaitValue(DoublePredicate predicate, String name, String... tags) {
        await(name + " " + List.of(tags))
                .ignoreException(MeterNotFoundException.class)
                .until(
                        () -> meters.get("ringstream." + name)
                                .tags(tags)
                                .meter()
                                .measure()
                                .iterator()
                                .next()
                                .getValue(),
                        predicate::test);
    }
}
