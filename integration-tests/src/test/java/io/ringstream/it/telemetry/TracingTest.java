package io.ringstream.it.telemetry;

import static io.ringstream.it.Await.await;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.transport.ReceiverContext;
import io.micrometer.observation.transport.SenderContext;
import io.ringstream.Group;
import io.ringstream.RecordStream;
import io.ringstream.Ringstream;
import io.ringstream.StreamOptions;
import io.ringstream.StreamOptions.Format;
import io.ringstream.Telemetry;
import io.ringstream.it.ClusterTest;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class TracingTest extends ClusterTest {
    private static final String HEADER = "traceparent";

    private final ObservationRegistry observations = ObservationRegistry.create();
    private final List<String> finishedSpans = new CopyOnWriteArrayList<>();
    private final List<String> finishingThreads = new CopyOnWriteArrayList<>();
    private final List<Object> observed = new CopyOnWriteArrayList<>();

    /** A minimal tracer, which names a trace after its first observation and propagates it in one header. */
    private final class Tracer implements ObservationHandler<Observation.Context> {
        @Override
        public boolean supportsContext(Observation.Context context) {
            return true;
        }

        @Override
        @SuppressWarnings("unchecked")
        public void onStart(Observation.Context context) {
            String trace = context.getParentObservation() == null
                    ? context.getName()
                    : context.getParentObservation().getContextView().get(HEADER);
            if (context instanceof SenderContext<?> sender) {
                ((SenderContext<Object>) sender).getSetter().set(sender.getCarrier(), HEADER, trace);
            } else if (context instanceof ReceiverContext<?> receiver) {
                trace = "" + ((ReceiverContext<Object>) receiver).getGetter().get(receiver.getCarrier(), HEADER);
            }
            context.put(HEADER, trace);
        }

        @Override
        public void onStop(Observation.Context context) {
            finishingThreads.add(Thread.currentThread().getName());
            finishedSpans.add(context.getContextualName() + " in " + context.get(HEADER)
                    + (context.getError() == null ? "" : " failed"));
        }
    }

    @ParameterizedTest
    @EnumSource
    void handlerRunsInPublisherTraceWithoutVisibleField(Format format) {
        RecordStream traced = connect().stream(STREAM, StreamOptions.defaults().withFormat(format));
        RecordStream untraced = cluster.connect("plain").stream(STREAM);
        var collidingFields = Map.of("_trace", "mine", "_batch+", "mine", HEADER, "mine");
        runInTrace("checkout", () -> traced.add("key", collidingFields));
        runInTrace("refund", () -> traced.addAsync("key", Map.of()).join());
        untraced.add("key", collidingFields);

        traced.group(GROUP).subscribe(record -> observed.add(List.of(getCurrentTrace(), record.fields())));
        awaitObserved(
                List.of("checkout", collidingFields), List.of("refund", Map.of()), List.of("null", collidingFields));

        untraced.group("unaware").subscribe(record -> observed.add(record.fields()));
        awaitObserved(collidingFields, Map.of(), collidingFields);
        assertFalse(finishingThreads.toString().contains("ringstream-loop"), finishingThreads::toString);
    }

    @Test
    void asyncHandlerStartsInPublisherTrace() {
        RecordStream orders = connect().stream(STREAM);
        runInTrace("checkout", () -> orders.add(Map.of()));

        orders.group(GROUP).subscribeAsync(record -> completedFuture(observed.add(getCurrentTrace())));

        awaitObserved("checkout");
        await("both spans")
                .until(() ->
                        finishedSpans.containsAll(List.of("send orders in checkout", "process orders in checkout")));
        assertNull(observations.getCurrentObservation());
    }

    @Test
    void batchHandlerAddsSpanToEachRecordTrace() {
        RecordStream orders = connect().stream(STREAM);
        runInTrace("first", () -> orders.add("key", Map.of()));
        runInTrace("second", () -> orders.add("key", Map.of()));

        orders.group(GROUP).subscribeBatches(10, records -> {});

        await("both spans")
                .until(() -> finishedSpans.containsAll(List.of("process orders in first", "process orders in second")));
    }

    @Test
    void failureMarksSpanAndRedrivenRecordKeepsTrace() {
        RecordStream orders = connect().stream(STREAM);
        Group billing = orders.group(GROUP).deadLetterAfter(1);
        runInTrace("checkout", () -> orders.add("key", Map.of("item", "tea")));
        billing.subscribe(record -> {
            if (!finishedSpans.contains("process orders in checkout failed")) {
                throw new IOException("once");
            }
            observed.add(List.of(getCurrentTrace(), record.fields()));
        });

        await("a dead letter").ignoreExceptions().until(() -> billing.redrive() == 1);

        awaitObserved(List.of("checkout", Map.of("item", "tea")));
    }

    private Ringstream connect() {
        observations.observationConfig().observationHandler(new Tracer());
        return cluster.start(1)
                .connect(
                        "app",
                        builder -> builder.telemetry(Telemetry.tracing(observations))
                                .telemetry(Telemetry.metrics(new SimpleMeterRegistry())));
    }

    private void runInTrace(String trace, Runnable action) {
        Observation.createNotStarted(trace, observations).observe(action);
    }

    private String getCurrentTrace() {
        return observations.getCurrentObservation().getContext().get(HEADER);
    }

    private void awaitObserved(Object... expected) {
        await("the handler").untilAsserted(() -> assertEquals(List.of(expected), observed));
        observed.clear();
    }
}
