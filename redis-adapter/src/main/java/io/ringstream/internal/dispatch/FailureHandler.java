package io.ringstream.internal.dispatch;

import io.ringstream.RecordId;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.concurrent.RateLimitedLogger;
import java.util.List;

/** Logs one subscription's handler failures, and retries or dead-letters their records. */
final class FailureHandler {
    private final EventLoop loop;
    private final String subscriptionName;
    private final Dispatcher dispatcher;
    private final DeadLetterPublisher deadLetterPublisher;
    private final RateLimitedLogger log;

    FailureHandler(
            EventLoop loop, String subscriptionName, Dispatcher dispatcher, DeadLetterPublisher deadLetterPublisher) {
        this.loop = loop;
        this.subscriptionName = subscriptionName;
        this.dispatcher = dispatcher;
        this.deadLetterPublisher = deadLetterPublisher;
        this.log = new RateLimitedLogger(FailureHandler.class, loop);
    }

    /** Called on the thread on which the handler call for {@code records} failed. */
    void handleFailure(List<InFlightRecord> records, Throwable thrown) {
        HandlerFailure failure = HandlerFailure.of(records, thrown);
        loop.execute(() -> logFailure(failure));
        dispatcher.failRecords(records, failure.cause());
    }

    /** On the event loop. */
    void scheduleRetry(InFlightRecord record, long delayMillis) {
        loop.schedule(delayMillis, () -> dispatcher.retryRecord(record));
    }

    /** On the event loop. */
    void publishDeadLetter(InFlightRecord record) {
        Futures.addCallbacks(
                Futures.invokeSafely(() -> deadLetterPublisher.publish(DeadLetterQueue.toDeadLetter(record))),
                deadLetterId -> onPublished(record, deadLetterId),
                failure -> onPublishFailed(record, failure));
    }

    /** Batch failures have their own rate limit, so that they do not suppress the line that identifies the record. */
    private void logFailure(HandlerFailure failure) {
        log.warn(
                failure.identifiesRecord() ? "record failure" : "batch failure",
                "{} failed on {}",
                subscriptionName,
                failure.subject(),
                failure.loggable());
    }

    private void onPublished(InFlightRecord record, RecordId deadLetterId) {
        dispatcher.finishDeadLettering(record, true);
        log.warn(
                "dead letter",
                "{} dead-lettered record {} after {} attempts; it is dead letter {}",
                subscriptionName,
                record.id(),
                record.getFailedAttempts(),
                deadLetterId);
    }

    private void onPublishFailed(InFlightRecord record, Throwable failure) {
        dispatcher.finishDeadLettering(record, false);
        log.warn(
                "dead letter failure",
                "{} cannot dead-letter record {} yet: {}",
                subscriptionName,
                record.id(),
                failure.getMessage());
    }
}
