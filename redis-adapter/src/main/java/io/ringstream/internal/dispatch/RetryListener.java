package io.ringstream.internal.dispatch;

/** Receives the failed records that need a retry timer or a dead-letter publish. */
interface RetryListener {
    /** The record is BACKING_OFF until {@link Dispatcher#retryRecord} is called, which is due after {@code delayMillis}. */
    void onRetryRequired(InFlightRecord record, long delayMillis);

    /** The record is DEAD_LETTERING until {@link Dispatcher#finishDeadLettering} is called. */
    void onRetriesExhausted(InFlightRecord record);
}
