package io.ringstream.internal.dispatch;

import io.ringstream.internal.concurrent.EventLoop;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.random.RandomGenerator;

/** An event loop with a simulated clock, whose tasks run on the test's thread when the test asks for it. */
final class ManualEventLoop implements EventLoop {
    private record Timer(long dueMillis, long sequence, Runnable task) {}

    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final Queue<Timer> timers =
            new PriorityQueue<>(Comparator.comparingLong(Timer::dueMillis).thenComparingLong(Timer::sequence));
    private final RandomGenerator random = new Random(1);
    private final AtomicLong clockMillis = new AtomicLong();
    private long timerCount;

    @Override
    public void execute(Runnable task) {
        tasks.add(task);
    }

    @Override
    public void schedule(long delayMillis, Runnable task) {
        timers.add(new Timer(nowMillis() + delayMillis, timerCount++, task));
    }

    @Override
    public long nowMicros() {
        return 1000 * clockMillis.get();
    }

    @Override
    public RandomGenerator getRandom() {
        return random;
    }

    /** Moves the clock without running any task, as a pause of the whole process does. */
    void advanceClock(long millis) {
        clockMillis.addAndGet(millis);
    }

    void runDueTasks() {
        while (!timers.isEmpty() && timers.peek().dueMillis() <= nowMillis()) {
            tasks.add(timers.remove().task());
        }
        for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
            task.run();
        }
    }

    void runFor(long millis) {
        runDueTasks();
        for (long elapsedMillis = 0; elapsedMillis < millis; elapsedMillis++) {
            advanceClock(1);
            runDueTasks();
        }
    }
}
