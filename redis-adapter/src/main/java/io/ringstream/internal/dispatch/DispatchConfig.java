package io.ringstream.internal.dispatch;

/**
 * The settings of one {@link SubscriptionDispatcher}.
 *
 * @param subscriptionName identifies the subscription in log lines
 * @param handlerMode the handler, and how it is called
 * @param concurrency the maximum number of unfinished handler calls
 * @param retryPolicy when a failed record is retried or dead-lettered
 */
public record DispatchConfig(
        String subscriptionName, HandlerMode handlerMode, int concurrency, RetryPolicy retryPolicy) {}
