package io.ringstream.internal.dispatch;

import static java.util.Objects.requireNonNullElseGet;

import io.ringstream.Delivery;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.concurrent.EventLoop;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Dispatches the records of one subscription's partitions to its handler or poller. Thread-safe. */
public final class SubscriptionDispatcher {
    private final EventLoop loop;
    private final Consumer<Throwable> failureListener;
    private final Dispatcher dispatcher;
    private final FailureHandler failureHandler;
    private final HandlerRunner runner;
    private volatile @Nullable RingstreamException stopCause;

    SubscriptionDispatcher(
            EventLoop loop,
            Object client,
            PoisonRecordDetector poisonDetector,
            DispatchConfig config,
            Executor handlerExecutor,
            DeadLetterPublisher deadLetterPublisher,
            Consumer<Throwable> failureListener) {
        this.loop = loop;
        this.failureListener = failureListener;
        this.dispatcher = new Dispatcher(loop, config, poisonDetector, new DispatcherListener());
        this.failureHandler = new FailureHandler(loop, config.subscriptionName(), dispatcher, deadLetterPublisher);
        this.runner = new HandlerRunner(
                loop,
                config,
                handlerExecutor,
                client,
                dispatcher,
                failureHandler,
                failure -> loop.execute(() -> failureListener.accept(failure)));
    }

    /**
     * Adds a partition whose lease has been acquired.
     *
     * @param config what the partition starts from
     * @param bufferedBytesListener receives each change in the bytes of the partition's fetch buffer. It is called on any thread and
     *     under the dispatcher's lock, so it must not block.
     * @param listener receives the partition's events
     * @return the partition's dispatcher, which must be closed
     */
    public PartitionDispatcher openPartition(
            PartitionDispatchConfig config, LongConsumer bufferedBytesListener, PartitionDispatcher.Listener listener) {
        return dispatcher.openPartition(config, bufferedBytesListener, listener);
    }

    /**
     * Waits for records, in {@link HandlerMode.Pull} mode.
     *
     * @param maxRecords the maximum size of the result
     * @param timeout how long to wait for the first record
     * @return the records in order per key; empty if {@code timeout} has elapsed
     * @throws RingstreamException the cause given to {@link #stop(RingstreamException)}, or CLOSED after {@link #stop()}
     * @throws InterruptedException if the thread is interrupted while it waits
     */
    public List<Delivery> poll(int maxRecords, Duration timeout) throws InterruptedException {
        long deadlineMillis =
                loop.nowMillis() + Math.min(timeout.toSeconds(), Integer.MAX_VALUE) * 1000 + timeout.toMillisPart();
        while (!dispatcher.isStopped()) {
            List<Delivery> records = dispatcher.takePolledRecords(maxRecords);
            long remainingMillis = deadlineMillis - loop.nowMillis();
            if (!records.isEmpty() || remainingMillis <= 0) {
                return records;
            }
            dispatcher.awaitRecords(remainingMillis);
        }
        throw requireNonNullElseGet(
                stopCause, () -> new RingstreamException(Reason.CLOSED, "the subscription is closed"));
    }

    /**
     * Completes a polled record.
     *
     * @param record a result of {@link #poll}
     * @return false if it was completed already, or its partition's lease has ended
     * @throws IllegalArgumentException if {@code record} did not come from this dispatcher
     */
    public boolean acknowledge(Delivery record) {
        if (!(record instanceof InFlightRecord inFlight) || !dispatcher.isOwnRecord(inFlight)) {
            throw new IllegalArgumentException(record + " did not come from this subscription's poll");
        }
        return dispatcher.acknowledgeRecord(inFlight);
    }

    /**
     * Runs user code on the handler executor, also after {@link #stop()}. With a concurrency of 1 it overlaps no handler call.
     *
     * @param callback the code, which must not throw
     */
    public void executeCallback(Runnable callback) {
        runner.executeCallback(callback);
    }

    /**
     * Suspends or resumes dispatch. Running records still finish.
     *
     * @param paused true if no record is to start
     */
    public void setPaused(boolean paused) {
        dispatcher.setPaused(paused);
    }

    /** {@return the last value given to {@link #setPaused}} */
    public boolean isPaused() {
        return dispatcher.isPaused();
    }

    /** Starts no further record, and fails every poll. Running records still finish. */
    public void stop() {
        dispatcher.stop();
    }

    /**
     * Does what {@link #stop()} does.
     *
     * @param cause what polls throw from now on
     */
    public void stop(RingstreamException cause) {
        stopCause = cause;
        dispatcher.stop();
    }

    /** {@return true once either {@code stop} method or {@link #close} has been called} */
    public boolean isStopped() {
        return dispatcher.isStopped();
    }

    /** Stops, and no longer resubmits tasks that the executor rejects. Call it once the subscription has ended. */
    public void close() {
        dispatcher.stop();
        runner.close();
    }

    /**
     * Bounds the in-flight records of all partitions together.
     *
     * @param limitBytes a result of {@link DispatcherFactory#computeMemoryLimit}
     */
    public void setMemoryLimit(long limitBytes) {
        dispatcher.setMemoryLimit(limitBytes);
    }

    /** {@return true while the limit of {@link #setMemoryLimit} keeps new records from starting} */
    public boolean isMemoryExhausted() {
        return dispatcher.isMemoryExhausted();
    }

    /** {@return a counter that rises as handler calls end or polled records are acknowledged} */
    public long getFinishedAttemptCount() {
        return dispatcher.getFinishedAttemptCount();
    }

    /** {@return a health problem if the executor has run no task of this subscription for seconds while one was due, or null} */
    public @Nullable String findExecutorProblem() {
        return runner.findExecutorProblem();
    }

    private final class DispatcherListener implements Dispatcher.Listener {
        @Override
        public void onRecordsAvailable() {
            runner.onRecordsAvailable();
        }

        @Override
        public void onRetryRequired(InFlightRecord record, long delayMillis) {
            runGuarded(() -> failureHandler.scheduleRetry(record, delayMillis));
        }

        @Override
        public void onRetriesExhausted(InFlightRecord record) {
            runGuarded(() -> failureHandler.publishDeadLetter(record));
        }

        private void runGuarded(Runnable step) {
            try {
                step.run();
            } catch (Throwable failure) {
                failureListener.accept(failure);
            }
        }
    }
}
