package io.ringstream.internal.consume;

import io.ringstream.PartitionListener;
import io.ringstream.internal.dispatch.HandlerMode;

/** Lets metrics and tracing observe subscriptions. Its methods are called on the event loop, and never per record. */
public interface ConsumerInterceptor {
    /** Observes nothing. */
    ConsumerInterceptor NONE = new ConsumerInterceptor() {};

    /**
     * Decorates the handler of a new subscription.
     *
     * @param config the subscription's settings
     * @param handlerMode the user's handler
     * @return the handler to call in its place
     */
    default HandlerMode wrapHandler(SubscriptionConfig config, HandlerMode handlerMode) {
        return handlerMode;
    }

    /**
     * Provides a listener for a subscription's next partition event.
     *
     * @param config the subscription's settings
     * @return a listener that is called on the event loop, and so must not block
     */
    default PartitionListener createPartitionListener(SubscriptionConfig config) {
        return new PartitionListener() {};
    }
}
