package io.ringstream.internal.produce;

import io.ringstream.RecordId;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Wraps each publish to one stream, on the caller's thread. */
public interface PublishInterceptor {
    /** The publish itself. */
    interface Invocation {
        /**
         * {@return the publish's future}
         *
         * @param traceContext the trace context to store with the record, if any
         */
        CompletableFuture<RecordId> proceed(byte @Nullable [] traceContext);
    }

    /**
     * {@return the future that {@code invocation} returned}
     *
     * @param mode how the caller waits
     * @param invocation has to be called once
     */
    CompletableFuture<RecordId> intercept(StreamProducer.Mode mode, Invocation invocation);
}
