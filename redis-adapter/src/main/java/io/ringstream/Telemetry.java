package io.ringstream;

import static java.util.Objects.requireNonNull;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import io.ringstream.internal.client.TelemetryConfig;
import io.ringstream.internal.telemetry.MetricsInstrumentation;
import io.ringstream.internal.telemetry.TracingInstrumentation;
import java.time.Duration;
import java.util.function.UnaryOperator;

/**
 * A source of metrics or traces, which a client reports through Micrometer. This is the only class of the API that
 * requires Micrometer on the class path.
 *
 * @see Ringstream.Builder#telemetry
 */
public final class Telemetry {
    private final UnaryOperator<TelemetryConfig> configurer;

    private Telemetry(UnaryOperator<TelemetryConfig> configurer) {
        this.configurer = configurer;
    }

    /**
     * Reports metrics, with gauges that are refreshed every 10 s.
     *
     * @param registry the registry for the meters, whose names start with {@code ringstream.}
     * @return the value for {@link Ringstream.Builder#telemetry}
     */
    public static Telemetry metrics(MeterRegistry registry) {
        return metrics(registry, Duration.ofSeconds(10));
    }

    /**
     * Reports metrics, with gauges that are refreshed at the given interval. Each refresh reads the status of every
     * partition from the nodes.
     *
     * @param registry the registry for the meters, whose names start with {@code ringstream.}
     * @param interval the delay between refreshes, from 100 ms to one hour
     * @return the value for {@link Ringstream.Builder#telemetry}
     * @throws IllegalArgumentException if {@code interval} is out of range
     */
    public static Telemetry metrics(MeterRegistry registry, Duration interval) {
        requireNonNull(registry, "registry");
        if (interval.compareTo(Duration.ofMillis(100)) < 0 || interval.compareTo(Duration.ofHours(1)) > 0) {
            throw new IllegalArgumentException("the metrics interval must be from 0.1 s to an hour, not " + interval);
        }
        return new Telemetry(config ->
                config.withMetrics(clusterName -> new MetricsInstrumentation(registry, clusterName, interval)));
    }

    /**
     * Reports one observation for each publish and for each attempt to handle a record. The trace context is stored
     * with the record, so the handler's span is a child of the publisher's.
     *
     * @param registry the registry for the observations {@code ringstream.send} and {@code ringstream.process}
     * @return the value for {@link Ringstream.Builder#telemetry}
     */
    public static Telemetry tracing(ObservationRegistry registry) {
        requireNonNull(registry, "registry");
        return new Telemetry(config -> config.withTracing(new TracingInstrumentation(registry)));
    }

    TelemetryConfig applyTo(TelemetryConfig config) {
        return configurer.apply(config);
    }
}
