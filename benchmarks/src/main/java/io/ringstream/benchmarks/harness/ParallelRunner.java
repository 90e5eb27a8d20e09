package io.ringstream.benchmarks.harness;

import java.util.concurrent.CompletionService;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;

/** Runs a task on several threads concurrently. */
public final class ParallelRunner {
    private ParallelRunner() {}

    /** The work of one thread. */
    @FunctionalInterface
    public interface Task {
        /**
         * Runs the task.
         *
         * @param threadIndex the thread's zero-based index
         * @throws Exception if the task fails
         */
        void run(int threadIndex) throws Exception;
    }

    /**
     * Runs the task once on each thread, and blocks until all runs complete or one fails.
     *
     * @param threadCount the number of threads
     * @param task the task to run
     * @throws IllegalStateException if a run fails, with that failure as its cause
     * @throws InterruptedException if the thread is interrupted
     */
    public static void runTasks(int threadCount, Task task) throws InterruptedException {
        ExecutorService executor = Executors.newFixedThreadPool(threadCount);
        try {
            CompletionService<Integer> completions = new ExecutorCompletionService<>(executor);
            IntStream.range(0, threadCount).forEach(threadIndex -> {
                var _ = completions.submit(() -> {
                    task.run(threadIndex);
                    return threadIndex;
                });
            });
            for (int threadIndex = 0; threadIndex < threadCount; threadIndex++) {
                completions.take().get();
            }
        } catch (ExecutionException e) {
            throw new IllegalStateException(e.getCause());
        } finally {
            executor.shutdownNow();
        }
    }
}
