package io.ringstream.internal.client;

import io.ringstream.internal.concurrent.FailureLog;
import io.ringstream.internal.consume.ConsumerInterceptor;
import io.ringstream.internal.produce.ProducerListener;
import io.ringstream.internal.produce.PublishInterceptor;
import org.jspecify.annotations.Nullable;

/** The hooks for one client's metrics and tracing. With this interface, Micrometer is loaded only if it is enabled. */
public interface Instrumentation extends ConsumerInterceptor {
    /** Records nothing. */
    Instrumentation NONE = new Instrumentation() {};

    /**
     * Starts background work, before the client is returned to the application.
     *
     * @param client the connected client
     */
    default void start(Client client) {}

    /**
     * Returns the interceptor for the publishes to one stream.
     *
     * @param stream the stream's name
     * @return the interceptor, or null if publishes are not instrumented, which avoids an allocation for each
     */
    default @Nullable PublishInterceptor getPublishInterceptor(String stream) {
        return null;
    }

    /**
     * Creates the listener for the producer's events.
     *
     * @param failureLog receives what the listener would otherwise throw into the producer
     * @return the listener
     */
    default ProducerListener createProducerListener(FailureLog failureLog) {
        return ProducerListener.NONE;
    }

    /** Stops background work. It may be called repeatedly, and without {@link #start}. */
    default void stop() {}
}
