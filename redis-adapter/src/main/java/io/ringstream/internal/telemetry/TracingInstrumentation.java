package io.ringstream.internal.telemetry;

import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.transport.ReceiverContext;
import io.micrometer.observation.transport.SenderContext;
import io.ringstream.Delivery;
import io.ringstream.internal.client.Instrumentation;
import io.ringstream.internal.consume.SubscriptionConfig;
import io.ringstream.internal.dispatch.HandlerMode;
import io.ringstream.internal.dispatch.TraceContextAccessor;
import io.ringstream.internal.produce.PublishInterceptor;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Creates one observation for each publish and each handled record, named by OpenTelemetry's messaging conventions. */
public final class TracingInstrumentation implements Instrumentation {
    private static final String MESSAGING_SYSTEM = "ringstream";

    private final ObservationRegistry registry;

    /**
     * Creates the instrumentation.
     *
     * @param registry the registry for the observations
     */
    public TracingInstrumentation(ObservationRegistry registry) {
        this.registry = registry;
    }

    @Override
    public PublishInterceptor getPublishInterceptor(String stream) {
        return (mode, invocation) -> {
            Map<String, String> headers = new LinkedHashMap<>();
            var context = new SenderContext<Map<String, String>>((_, name, value) -> headers.put(name, value));
            context.setCarrier(headers);
            context.setRemoteServiceName(MESSAGING_SYSTEM);
            Observation observation = createObservation("send", stream, context).start();
            try {
                return ObservedCall.observePublish(
                        failure -> stopObservation(observation, failure),
                        mode,
                        invocation.proceed(TraceContextCodec.encode(headers)));
            } catch (RuntimeException | Error failure) {
                stopObservation(observation, failure);
                throw failure;
            }
        };
    }

    /** Each record of a batch gets a span in its own trace, so a span is made current only for a single record. */
    @Override
    public HandlerMode wrapHandler(SubscriptionConfig config, HandlerMode mode) {
        return ObservedCall.observeHandler(mode, records -> {
            List<Observation> observations = records.stream()
                    .map(record -> startProcessObservation(config, record))
                    .toList();
            Observation.Scope scope =
                    observations.size() == 1 ? observations.getFirst().openScope() : Observation.Scope.NOOP;
            return new ObservedCall() {
                @Override
                public void onHandlerExit() {
                    scope.close();
                }

                @Override
                public void onComplete(@Nullable Throwable failure) {
                    observations.forEach(observation -> stopObservation(observation, failure));
                }
            };
        });
    }

    private Observation startProcessObservation(SubscriptionConfig config, Delivery record) {
        var context = new ReceiverContext<Map<String, String>>(Map::get);
        context.setCarrier(TraceContextCodec.decode(TraceContextAccessor.getTraceContext(record)));
        context.setRemoteServiceName(MESSAGING_SYSTEM);
        return createObservation("process", config.stream(), context)
                .lowCardinalityKeyValue("messaging.consumer.group.name", config.group())
                .highCardinalityKeyValue("messaging.message.id", record.id().toString())
                .start();
    }

    private Observation createObservation(String operation, String stream, Observation.Context context) {
        return Observation.createNotStarted(MESSAGING_SYSTEM + "." + operation, () -> context, registry)
                .contextualName(operation + " " + stream)
                .lowCardinalityKeyValue("messaging.system", MESSAGING_SYSTEM)
                .lowCardinalityKeyValue("messaging.destination.name", stream);
    }

    private static void stopObservation(Observation observation, @Nullable Throwable failure) {
        if (failure != null) {
            observation.error(failure);
        }
        observation.stop();
    }
}
