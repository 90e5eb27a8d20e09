package io.ringstream.internal.concurrent;

import java.util.function.BooleanSupplier;

/**
 * A periodic task that stops while it has no work, because timer wake-ups are most of an idle client's CPU time. Confined to
 * the event loop.
 */
public final class PeriodicTask {
    private final EventLoop loop;
    private final long periodMillis;
    private final Runnable task;
    private final BooleanSupplier hasWork;
    private boolean isScheduled;

    /**
     * @param loop runs the task
     * @param periodMillis the time before each run
     * @param task one run
     * @param hasWork tested before each run; false stops the task until the next {@link #start}
     */
    public PeriodicTask(EventLoop loop, long periodMillis, Runnable task, BooleanSupplier hasWork) {
        this.loop = loop;
        this.periodMillis = periodMillis;
        this.task = task;
        this.hasWork = hasWork;
    }

    /** Schedules the next run unless one is scheduled. The owner calls this whenever {@code hasWork} may have become true. */
    public void start() {
        if (!isScheduled) {
            isScheduled = true;
            loop.schedule(periodMillis, this::runIfNeeded);
        }
    }

    private void runIfNeeded() {
        isScheduled = false;
        if (hasWork.getAsBoolean()) {
            start();
            task.run();
        }
    }
}
