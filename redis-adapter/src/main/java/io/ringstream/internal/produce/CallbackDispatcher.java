package io.ringstream.internal.produce;

import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.PeriodicTask;
import io.ringstream.internal.concurrent.RateLimitedLogger;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;
import java.util.function.ObjIntConsumer;

/**
 * Completes publish futures on the callback thread. Buffer space is released only afterwards, so slow callbacks apply
 * back-pressure. While one callback blocks that thread, each queued future completes on a virtual thread at its deadline.
 * Confined to the event loop, except where a method says otherwise.
 */
final class CallbackDispatcher {
    private static final ScopedValue<CallbackDispatcher> CURRENT = ScopedValue.newInstance();

    private static final long MAX_BLOCKED_MILLIS = 1000;
    private static final ThreadFactory OVERDUE_THREADS =
            Thread.ofVirtual().name("ringstream-overdue-callback").factory();

    /**
     * The outcome of one batch.
     *
     * @param completer completes the future with the given index; doing so twice has no effect
     * @param completion completes after all the futures
     */
    record BatchOutcome(
            List<PublishFuture> futures,
            ObjIntConsumer<PublishFuture> completer,
            long deadlineMillis,
            long reservedBytes,
            CompletableFuture<Void> completion) {
        void completeFutures() {
            for (int index = 0; index < futures.size(); index++) {
                completer.accept(futures.get(index), index);
            }
        }

        long countCompletedFutures() {
            return futures.stream().filter(PublishFuture::isDone).count();
        }
    }

    private static final class Task {
        final BatchOutcome outcome;
        volatile boolean hasReturned;
        boolean isOverdue;

        Task(BatchOutcome outcome) {
            this.outcome = outcome;
        }
    }

    private final EventLoop loop;
    private final Executor callbackExecutor;
    private final BufferLimiter bufferLimiter;
    private final RateLimitedLogger log;
    private final PeriodicTask monitor;

    /** One callback that runs for this long counts as blocked. */
    private final long blockedThresholdMillis;

    /** In the order in which the callback thread runs them. */
    private final Deque<Task> tasks = new ArrayDeque<>();

    /** The first task's completed futures at the last tick; -1 if another task was first then. */
    private long sampledCompletedCount = -1;

    /** Counted in ticks, so that a pause of the process is not attributed to a callback. */
    private long blockedMillis;

    CallbackDispatcher(
            EventLoop loop, Executor callbackExecutor, BufferLimiter bufferLimiter, long publishTimeoutMillis) {
        this.loop = loop;
        this.callbackExecutor = callbackExecutor;
        this.bufferLimiter = bufferLimiter;
        this.log = new RateLimitedLogger(CallbackDispatcher.class, loop);
        this.monitor = new PeriodicTask(
                loop, ProducerManager.TICK_MILLIS, this::checkCallbackThread, this::hasUnfinishedTasks);
        this.blockedThresholdMillis =
                Math.clamp(publishTimeoutMillis / 2, ProducerManager.TICK_MILLIS, MAX_BLOCKED_MILLIS);
    }

    /** May be called from any thread. */
    boolean isCallbackThread() {
        return CURRENT.isBound() && CURRENT.get().equals(this);
    }

    /** Returns the exception to throw, and logs it, since a future discards what its callback throws. Thread-safe. */
    IllegalStateException reportDeadlock() {
        var error = new IllegalStateException(
                "a publish's callback cannot wait for addAsync, whose outcome comes on the same thread; use add");
        loop.execute(() -> log.warn("deadlock", "A publish callback was kept from deadlocking", error));
        return error;
    }

    /** Releases the buffer space of an outcome whose futures have all completed. May be called from any thread. */
    void release(BatchOutcome outcome) {
        bufferLimiter.release(outcome.reservedBytes());
        outcome.completion().complete(null);
    }

    void dispatch(BatchOutcome outcome) {
        var task = new Task(outcome);
        removeReturnedTasks();
        tasks.add(task);
        monitor.start();
        callbackExecutor.execute(() -> {
            try {
                ScopedValue.where(CURRENT, this).run(outcome::completeFutures);
            } finally {
                task.hasReturned = true;
                release(outcome);
            }
        });
    }

    /** Returns the completions of the outcomes that the callback thread has not finished. */
    List<CompletableFuture<Void>> listPendingCompletions() {
        removeReturnedTasks();
        return tasks.stream().map(task -> task.outcome.completion()).toList();
    }

    Optional<String> getProblem() {
        return hasUnfinishedTasks() && blockedMillis >= MAX_BLOCKED_MILLIS
                ? Optional.of("a publish callback has not returned for " + blockedMillis / 1000
                        + " s, so the outcomes of addAsync and submit are delayed until their deadlines")
                : Optional.empty();
    }

    /** If the callback thread is blocked, completes the futures whose deadline is at most {@code dueMillis} without it. */
    void completeOverdueFutures(long dueMillis) {
        if (blockedMillis < blockedThresholdMillis) {
            return;
        }
        for (Task task : tasks) {
            BatchOutcome outcome = task.outcome;
            if (outcome.deadlineMillis() <= dueMillis && !task.isOverdue) {
                task.isOverdue = true;
                completeOnVirtualThreads(outcome);
                // Futures that those threads complete are no progress of the callback thread.
                sampledCompletedCount = task == tasks.peek() ? Long.MAX_VALUE : sampledCompletedCount;
            } else if (task.isOverdue
                    && !outcome.completion().isDone()
                    && outcome.countCompletedFutures() == outcome.futures().size()) {
                outcome.completion().complete(null);
            }
        }
    }

    private void completeOnVirtualThreads(BatchOutcome outcome) {
        for (int i = 0; i < outcome.futures().size(); i++) {
            int index = i;
            PublishFuture future = outcome.futures().get(index);
            if (!future.isDone()) {
                OVERDUE_THREADS
                        .newThread(() -> ScopedValue.where(CURRENT, this)
                                .run(() -> outcome.completer().accept(future, index)))
                        .start();
            }
        }
    }

    private void checkCallbackThread() {
        long completedCount = tasks.element().outcome.countCompletedFutures();
        blockedMillis = completedCount <= sampledCompletedCount ? blockedMillis + ProducerManager.TICK_MILLIS : 0;
        sampledCompletedCount = Math.max(sampledCompletedCount, completedCount);
        getProblem().ifPresent(problem -> log.warn("blocked", "The callback thread is blocked: {}", problem));
        completeOverdueFutures(loop.nowMillis() + ProducerManager.TICK_MILLIS);
    }

    private boolean hasUnfinishedTasks() {
        removeReturnedTasks();
        return !tasks.isEmpty();
    }

    private void removeReturnedTasks() {
        while (!tasks.isEmpty() && tasks.element().hasReturned) {
            tasks.remove();
            sampledCompletedCount = -1;
            blockedMillis = 0;
        }
    }
}
