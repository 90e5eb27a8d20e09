package io.ringstream.internal.concurrent;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.random.RandomGenerator;

/**
 * The protocol's single thread, with its clock and its random source. Other threads may call only {@link #execute},
 * {@link #nowMillis}, {@link #nowMicros} and {@link #getFailureLog}.
 */
public interface EventLoop extends Executor {
    /** Runs the task later, never inside this call. A loop that has stopped discards it. */
    @Override
    void execute(Runnable task);

    /**
     * Runs a task once, after a delay.
     *
     * @param delayMillis the minimum delay
     * @param task the task
     */
    void schedule(long delayMillis, Runnable task);

    /** {@return the monotonic time in milliseconds, which is unrelated to the wall clock} */
    default long nowMillis() {
        return nowMicros() / 1000;
    }

    /** {@return the monotonic time in microseconds} */
    long nowMicros();

    /** {@return the protocol's only source of randomness, which the simulation seeds} */
    RandomGenerator getRandom();

    /** {@return the log of this client's internal failures} */
    default FailureLog getFailureLog() {
        return FailureLog.getCurrent();
    }

    /**
     * Creates a timer. It does not block.
     *
     * @param delayMillis the minimum delay
     * @return a future that completes on the loop after the delay
     */
    default CompletableFuture<Void> sleep(long delayMillis) {
        var timer = new CompletableFuture<Void>();
        schedule(delayMillis, () -> timer.complete(null));
        return timer;
    }

    /**
     * Computes a delay that aligns tasks with the same period, so that they share one wake-up of the thread.
     *
     * @param periodMillis the period
     * @return the time until {@link #nowMillis} is the next multiple of {@code periodMillis}
     */
    default long getMillisUntilNextPeriod(long periodMillis) {
        return periodMillis - nowMillis() % periodMillis;
    }

    /**
     * Runs a task at each multiple of a period, until the loop stops.
     *
     * @param periodMillis the period
     * @param task the task
     */
    default void schedulePeriodically(long periodMillis, Runnable task) {
        schedule(getMillisUntilNextPeriod(periodMillis), () -> {
            schedulePeriodically(periodMillis, task);
            task.run();
        });
    }
}
