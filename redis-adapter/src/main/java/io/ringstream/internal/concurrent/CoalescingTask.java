package io.ringstream.internal.concurrent;

import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * An asynchronous background task whose runs never overlap. All requests before a run starts are served by that run, and a
 * request during a run causes another. Confined to the event loop.
 */
public final class CoalescingTask {
    private static final long NOT_SCHEDULED = Long.MAX_VALUE;

    private final EventLoop loop;
    private final Supplier<CompletableFuture<Void>> task;
    private long dueAtMillis = NOT_SCHEDULED;
    private long suspendedUntilMillis;
    private boolean isRunning;

    /**
     * @param loop runs the task
     * @param task starts one run, and returns its completion; a failed run is not retried
     */
    public CoalescingTask(EventLoop loop, Supplier<CompletableFuture<Void>> task) {
        this.loop = loop;
        this.task = task;
    }

    /**
     * Requests a run. It starts later than requested only if another run is in progress, or the task is suspended.
     *
     * @param maxDelayMillis the time within which the run starts
     */
    public void scheduleWithin(long maxDelayMillis) {
        long requestedAtMillis = loop.nowMillis() + maxDelayMillis;
        if (requestedAtMillis < dueAtMillis) {
            dueAtMillis = requestedAtMillis;
            if (maxDelayMillis == 0) {
                loop.execute(this::runIfDue);
            } else {
                loop.schedule(maxDelayMillis, this::runIfDue);
            }
        }
    }

    /**
     * Defers the runs that become due during a period. This replaces any earlier suspension.
     *
     * @param durationMillis the length of the period; 0 ends the suspension
     */
    public void suspendFor(long durationMillis) {
        suspendedUntilMillis = loop.nowMillis() + durationMillis;
    }

    /** {@return a future that completes when the current suspension ends, so that a run in progress can pause too} */
    public CompletableFuture<Void> awaitResume() {
        long remainingMillis = suspendedUntilMillis - loop.nowMillis();
        return remainingMillis > 0 ? loop.sleep(remainingMillis) : Futures.completedVoid();
    }

    private void runIfDue() {
        if (isRunning || loop.nowMillis() < dueAtMillis) {
            return;
        }
        dueAtMillis = NOT_SCHEDULED;
        long remainingSuspensionMillis = suspendedUntilMillis - loop.nowMillis();
        if (remainingSuspensionMillis > 0) {
            scheduleWithin(remainingSuspensionMillis);
            return;
        }
        isRunning = true;
        Futures.runOnCompletion(Futures.invokeSafely(task), () -> {
            isRunning = false;
            loop.execute(this::runIfDue);
        });
    }
}
