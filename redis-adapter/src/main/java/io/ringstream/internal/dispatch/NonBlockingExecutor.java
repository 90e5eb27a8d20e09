package io.ringstream.internal.dispatch;

import java.util.concurrent.Executor;

/**
 * Shields the event loop from a user's handler executor, whose {@code execute} method may block at a concurrency limit or
 * run the task on the calling thread. Each task is submitted from a new virtual thread. Pass this executor to the dispatcher
 * without wrapping it again, because it reports a rejection through the dispatcher's own task object.
 */
public final class NonBlockingExecutor implements Executor {
    /** A task that is told if its submission fails. */
    interface RejectableTask extends Runnable {
        void reject(Throwable failure);
    }

    private final Executor delegate;

    /**
     * Wraps an executor.
     *
     * @param delegate the user's executor
     */
    public NonBlockingExecutor(Executor delegate) {
        this.delegate = delegate;
    }

    @Override
    public void execute(Runnable task) {
        if (!(task instanceof RejectableTask rejectable)) {
            throw new IllegalArgumentException(
                    "not a dispatcher's task: " + task.getClass().getName());
        }
        Thread.ofVirtual().name("ringstream-handler-submit").start(() -> {
            try {
                delegate.execute(rejectable);
            } catch (RuntimeException | Error failure) {
                rejectable.reject(failure);
            }
        });
    }
}
