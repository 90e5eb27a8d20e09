package io.ringstream.internal.client;

import java.util.function.Function;

/**
 * The metrics and tracing of a client.
 *
 * @param metricsFactory creates the metrics from the cluster's name; each client needs its own, because they own gauges
 * @param tracing the tracing, which clients can share
 */
public record TelemetryConfig(Function<String, Instrumentation> metricsFactory, Instrumentation tracing) {
    /** Neither metrics nor tracing. */
    public static final TelemetryConfig DISABLED = new TelemetryConfig(_ -> Instrumentation.NONE, Instrumentation.NONE);

    /**
     * Replaces the metrics.
     *
     * @param metricsFactory creates the metrics from the cluster's name
     * @return a copy with those metrics
     */
    public TelemetryConfig withMetrics(Function<String, Instrumentation> metricsFactory) {
        return new TelemetryConfig(metricsFactory, tracing);
    }

    /**
     * Replaces the tracing.
     *
     * @param tracing the tracing
     * @return a copy with that tracing
     */
    public TelemetryConfig withTracing(Instrumentation tracing) {
        return new TelemetryConfig(metricsFactory, tracing);
    }

    Instrumentation createInstrumentation(String clusterName) {
        return new CompositeInstrumentation(metricsFactory.apply(clusterName), tracing);
    }
}
