package io.ringstream.membership.internal.swim;

import java.util.concurrent.TimeUnit;
import reactor.core.Disposable;
import reactor.core.scheduler.Scheduler;

/**
 * A scheduler that stores scalecube's periodic task instead of scheduling it, so that the agent decides when it runs.
 */
final class ManualScheduler implements Scheduler {
    private final Scheduler delegate;
    private Runnable periodicTask = () -> {};

    ManualScheduler(Scheduler delegate) {
        this.delegate = delegate;
    }

    void runPeriodicTask() {
        periodicTask.run();
    }

    @Override
    public Disposable schedulePeriodically(Runnable task, long initialDelay, long period, TimeUnit unit) {
        periodicTask = task;
        return () -> periodicTask = () -> {};
    }

    @Override
    public Disposable schedule(Runnable task) {
        return delegate.schedule(task);
    }

    @Override
    public Disposable schedule(Runnable task, long delay, TimeUnit unit) {
        return delegate.schedule(task, delay, unit);
    }

    @Override
    public Worker createWorker() {
        return delegate.createWorker();
    }
}
