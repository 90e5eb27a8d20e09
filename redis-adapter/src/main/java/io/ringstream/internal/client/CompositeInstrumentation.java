package io.ringstream.internal.client;

import io.ringstream.PartitionListener;
import io.ringstream.internal.concurrent.FailureLog;
import io.ringstream.internal.consume.SubscriptionConfig;
import io.ringstream.internal.dispatch.HandlerMode;
import io.ringstream.internal.produce.ProducerListener;
import io.ringstream.internal.produce.PublishInterceptor;
import org.jspecify.annotations.Nullable;

/**
 * Nests the metrics inside the tracing, so that a handler's duration is recorded while its span is still open.
 *
 * @param metrics the inner instrumentation
 * @param tracing the outer instrumentation, which has only interceptors
 */
record CompositeInstrumentation(Instrumentation metrics, Instrumentation tracing) implements Instrumentation {
    @Override
    public void start(Client client) {
        metrics.start(client);
    }

    @Override
    public void stop() {
        metrics.stop();
    }

    @Override
    public @Nullable PublishInterceptor getPublishInterceptor(String stream) {
        PublishInterceptor inner = metrics.getPublishInterceptor(stream);
        PublishInterceptor outer = tracing.getPublishInterceptor(stream);
        if (inner == null || outer == null) {
            return inner == null ? outer : inner;
        }
        return (mode, invocation) ->
                outer.intercept(mode, traceContext -> inner.intercept(mode, _ -> invocation.proceed(traceContext)));
    }

    @Override
    public ProducerListener createProducerListener(FailureLog failureLog) {
        return metrics.createProducerListener(failureLog);
    }

    @Override
    public HandlerMode wrapHandler(SubscriptionConfig config, HandlerMode mode) {
        return tracing.wrapHandler(config, metrics.wrapHandler(config, mode));
    }

    @Override
    public PartitionListener createPartitionListener(SubscriptionConfig config) {
        return metrics.createPartitionListener(config);
    }
}
