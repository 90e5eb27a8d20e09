package io.ringstream.internal.dispatch;

import static java.util.Objects.requireNonNull;

import io.ringstream.internal.concurrent.EventLoop;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Starts one subscription's workers on an executor that may be bounded or shared, and may delay or reject a task. At most
 * one start is pending at a time. A worker takes records only once it runs, so a delayed or rejected task holds no record.
 * Thread-safe and lock-free.
 */
final class WorkerLauncher {
    /** A start that has been pending for this long, while no worker was running, is a health problem. */
    static final long START_TIMEOUT_MILLIS = 5000;

    private static final long MAX_RETRY_DELAY_MILLIS = 64;

    interface Callbacks {
        void runWorker();

        /** Calls {@link #requestWorker} if there is work, because an earlier request may have been ignored. */
        void recheckForWork();

        /** {@link #runWorker} has thrown, or the executor has thrown something other than a rejection. */
        void onFailure(Throwable failure);
    }

    private enum StartPhase {
        NONE,
        /** A task is submitted and has not started. */
        SUBMITTED,
        /** A task was rejected, and its retry timer has not fired. */
        BACKING_OFF
    }

    /**
     * @param lastTask the task to which {@code phase} refers
     * @param waitStartMillis when the wait for a worker began; meaningless in phase NONE
     * @param retryDelayMillis the last back-off; 0 unless that wait includes a rejection
     */
    private record State(
            int runningCount,
            StartPhase phase,
            @Nullable WorkerTask lastTask,
            long waitStartMillis,
            long retryDelayMillis) {

        State afterSubmit(WorkerTask task, long nowMillis) {
            long startMillis = retryDelayMillis > 0 ? waitStartMillis : nowMillis;
            return new State(runningCount, StartPhase.SUBMITTED, task, startMillis, retryDelayMillis);
        }

        State afterRejection() {
            long delayMillis = Math.clamp(2 * retryDelayMillis, 1, MAX_RETRY_DELAY_MILLIS);
            return new State(runningCount, StartPhase.BACKING_OFF, lastTask, waitStartMillis, delayMillis);
        }

        State afterBackoff() {
            return new State(runningCount, StartPhase.NONE, null, waitStartMillis, retryDelayMillis);
        }

        /** The worker's thread is about to be free, so a back-off ends early. */
        State afterWorkerExit(long nowMillis) {
            return phase == StartPhase.SUBMITTED
                    ? new State(runningCount - 1, phase, lastTask, nowMillis, 0)
                    : withoutWait(runningCount - 1);
        }

        static State withoutWait(int runningCount) {
            return new State(runningCount, StartPhase.NONE, null, 0, 0);
        }
    }

    private final EventLoop loop;
    private final Executor executor;
    private final int maxWorkers;
    private final Callbacks callbacks;
    private final AtomicReference<State> state = new AtomicReference<>(State.withoutWait(0));
    private volatile boolean closed;

    WorkerLauncher(EventLoop loop, Executor executor, int maxWorkers, Callbacks callbacks) {
        this.loop = loop;
        this.executor = executor;
        this.maxWorkers = maxWorkers;
        this.callbacks = callbacks;
    }

    /** Submits a worker, unless a start is pending or {@code maxWorkers} are running. */
    void requestWorker() {
        for (State current = getState();
                current.phase() == StartPhase.NONE && current.runningCount() < maxWorkers;
                current = getState()) {
            var task = new WorkerTask();
            if (state.compareAndSet(current, current.afterSubmit(task, loop.nowMillis()))) {
                task.submit();
                return;
            }
        }
    }

    /** Returns why no worker runs although one is needed, or null. */
    @Nullable
    String findProblem() {
        State current = getState();
        long waitedMillis = loop.nowMillis() - current.waitStartMillis();
        if (current.runningCount() > 0 || current.phase() == StartPhase.NONE || waitedMillis < START_TIMEOUT_MILLIS) {
            return null;
        }
        return current.retryDelayMillis() > 0
                ? "the handler executor has rejected every task for " + waitedMillis / 1000 + " s"
                : "the handler executor has not started a submitted task for " + waitedMillis / 1000 + " s";
    }

    /** Stops resubmitting rejected tasks, because the executor may have been shut down. */
    void close() {
        closed = true;
    }

    private State getState() {
        return requireNonNull(state.get());
    }

    private void retryAfterBackoff(WorkerTask rejected) {
        state.updateAndGet(current -> current.lastTask() == rejected ? current.afterBackoff() : current);
        if (!closed) {
            callbacks.recheckForWork();
        }
        // If there was no work to submit a task for, the wait has ended.
        state.updateAndGet(
                current -> current.phase() == StartPhase.NONE ? State.withoutWait(current.runningCount()) : current);
    }

    private final class WorkerTask implements NonBlockingExecutor.RejectableTask {
        /** An executor may throw after it has queued a task, so the first of run and reject wins. */
        private final AtomicBoolean claimed = new AtomicBoolean();

        /** Set during the call of {@link Executor#execute}. */
        private volatile @Nullable Thread submittingThread;

        void submit() {
            submittingThread = Thread.currentThread();
            try {
                executor.execute(this);
            } catch (RuntimeException | Error failure) {
                reject(failure);
            } finally {
                submittingThread = null;
            }
        }

        @Override
        public void run() {
            if (Thread.currentThread().equals(submittingThread)) {
                // The submitting thread may be the event loop, or a worker that already holds a record.
                reject(new RejectedExecutionException("the executor ran the task on the submitting thread"));
            } else if (claimed.compareAndSet(false, true)) {
                state.updateAndGet(current -> State.withoutWait(current.runningCount() + 1));
                runAndExit();
            }
        }

        @Override
        public void reject(Throwable failure) {
            if (!claimed.compareAndSet(false, true)) {
                return;
            }
            long delayMillis = state.updateAndGet(State::afterRejection).retryDelayMillis();
            loop.execute(() -> loop.schedule(delayMillis, () -> retryAfterBackoff(this)));
            if (!(failure instanceof RejectedExecutionException)) {
                callbacks.onFailure(failure);
            }
        }

        private void runAndExit() {
            try {
                callbacks.runWorker();
            } catch (Throwable failure) {
                callbacks.onFailure(failure);
            } finally {
                long nowMillis = loop.nowMillis();
                state.updateAndGet(current -> current.afterWorkerExit(nowMillis));
            }
            callbacks.recheckForWork();
        }
    }
}
