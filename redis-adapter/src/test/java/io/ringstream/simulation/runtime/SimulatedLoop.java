package io.ringstream.simulation.runtime;

import io.ringstream.internal.concurrent.EventLoop;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.random.RandomGenerator;

/** The event loop of one process. It can be paused, as by a garbage collection, and stopped, as by a crash. */
public final class SimulatedLoop implements EventLoop {
    private static final long ITERATION_MICROS = 10;

    private final EventScheduler scheduler;
    private final RandomGenerator random;
    private final long originMicros;
    private final Queue<Runnable> readyTasks = new ArrayDeque<>();
    private long pausedUntilMicros;
    private long totalPauseMillis;
    private boolean isIterationScheduled;
    private boolean stopped;

    public SimulatedLoop(EventScheduler scheduler) {
        this.scheduler = scheduler;
        this.random = scheduler.random.split();
        this.originMicros = scheduler.nowMicros() - scheduler.drawInt(0, 999_999);
    }

    @Override
    public void execute(Runnable task) {
        if (!stopped) {
            readyTasks.add(task);
            if (!isIterationScheduled) {
                isIterationScheduled = true;
                scheduler.scheduleMicros(ITERATION_MICROS, this::runIteration);
            }
        }
    }

    @Override
    public void schedule(long delayMillis, Runnable task) {
        scheduler.schedule(delayMillis, () -> execute(task));
    }

    @Override
    public long nowMicros() {
        return scheduler.nowMicros() - originMicros;
    }

    @Override
    public RandomGenerator getRandom() {
        return random;
    }

    /** Runs no task for the next {@code millis}. */
    public void pause(long millis) {
        pausedUntilMicros = Math.max(pausedUntilMicros, scheduler.nowMicros() + 1000 * millis);
        totalPauseMillis += millis;
    }

    /** Returns the total duration of all pauses, including the full duration of the current one. */
    public long getTotalPauseMillis() {
        return totalPauseMillis;
    }

    /** Returns whether the loop is neither paused nor stopped. */
    public boolean isRunning() {
        return !stopped && scheduler.nowMicros() >= pausedUntilMicros;
    }

    /** Discards all current and future tasks. */
    public void stop() {
        stopped = true;
        readyTasks.clear();
    }

    private void runIteration() {
        if (scheduler.nowMicros() < pausedUntilMicros) {
            scheduler.scheduleMicros(pausedUntilMicros - scheduler.nowMicros(), this::runIteration);
            return;
        }
        isIterationScheduled = false;
        for (int remaining = readyTasks.size(); remaining > 0 && !stopped; remaining--) {
            readyTasks.remove().run();
        }
    }
}
