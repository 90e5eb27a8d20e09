package io.ringstream.internal.client;

import io.netty.util.concurrent.DefaultThreadFactory;
import io.ringstream.internal.concurrent.FailureLog;
import io.ringstream.internal.dispatch.NonBlockingExecutor;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The executors on which one client runs application code and blocking calls. They report what a task throws to the
 * {@link FailureLog}, and drop tasks after {@link #shutdown}, as the event loop does. Thread-safe.
 */
final class ClientExecutors {
    private static final Logger log = LoggerFactory.getLogger(ClientExecutors.class);

    private final FailureLog failureLog;
    private final @Nullable Executor clientHandlerExecutor;

    /** A new thread would otherwise inherit the class loader of whichever thread submits its task. */
    private final @Nullable ClassLoader contextClassLoader =
            Thread.currentThread().getContextClassLoader();

    private final ExecutorService callbackPool =
            Executors.newSingleThreadExecutor(new DefaultThreadFactory("ringstream-callback", true));

    /** Uses platform threads, because a DNS lookup blocks in native code and would pin a carrier thread. */
    private final ExecutorService backgroundPool =
            Executors.newCachedThreadPool(new DefaultThreadFactory("ringstream-background", true));

    /** The submitted handler tasks that have not ended, so that they can be interrupted without stopping their executor. */
    private final Set<Future<?>> handlerTasks = ConcurrentHashMap.newKeySet();

    private volatile boolean shutDown;

    /** @param clientHandlerExecutor the application's executor for all handlers, or null for virtual threads */
    ClientExecutors(FailureLog failureLog, @Nullable Executor clientHandlerExecutor) {
        this.failureLog = failureLog;
        this.clientHandlerExecutor = clientHandlerExecutor;
    }

    /** Returns the single-threaded executor that completes the futures of publishes. */
    Executor getCallbackExecutor() {
        return task -> submitToPool(callbackPool, task);
    }

    /** Returns the executor for blocking calls that the event loop must not make. */
    Executor getBackgroundExecutor() {
        return task -> submitToPool(backgroundPool, task);
    }

    /**
     * Creates the executor for one subscription's handler and partition listener. Its {@code execute} method never
     * blocks, so the event loop can call it.
     *
     * @param subscriptionName becomes part of the names of the virtual threads
     * @param groupHandlerExecutor overrides the client's executor, unless it is null
     */
    Executor createHandlerExecutor(String subscriptionName, @Nullable Executor groupHandlerExecutor) {
        Executor supplied = groupHandlerExecutor != null ? groupHandlerExecutor : clientHandlerExecutor;
        if (supplied != null) {
            return new NonBlockingExecutor(task -> submitHandlerTask(supplied, task));
        }
        Executor virtualThreads = createVirtualThreadExecutor(subscriptionName);
        return task -> submitHandlerTask(virtualThreads, task);
    }

    /** Interrupts handlers and background tasks. Queued callbacks still run, and the application's executors stay open. */
    void shutdown() {
        shutDown = true;
        handlerTasks.forEach(task -> task.cancel(true));
        backgroundPool.shutdownNow();
        callbackPool.shutdown();
    }

    private Executor createVirtualThreadExecutor(String subscriptionName) {
        ThreadFactory factory = Thread.ofVirtual()
                .name("ringstream-handler-" + subscriptionName + "-", 1)
                .factory();
        return task -> {
            Thread thread = factory.newThread(task);
            thread.setContextClassLoader(contextClassLoader);
            thread.start();
        };
    }

    @SuppressWarnings("UndefinedEquals") // Tasks are compared by identity.
    private void submitHandlerTask(Executor delegate, Runnable task) {
        var cancellableTask = new FutureTask<@Nullable Void>(() -> runAndReport(task), null) {
            @Override
            protected void done() {
                handlerTasks.remove(this);
            }
        };
        // The task is added before shutDown is read, so either this method or shutdown() cancels it.
        handlerTasks.add(cancellableTask);
        if (shutDown) {
            cancellableTask.cancel(false);
            return;
        }
        try {
            delegate.execute(cancellableTask);
        } catch (RuntimeException | Error rejection) {
            cancellableTask.cancel(false);
            throw rejection;
        }
    }

    private void submitToPool(ExecutorService pool, Runnable task) {
        try {
            pool.execute(() -> runAndReport(task));
        } catch (RejectedExecutionException e) {
            log.debug("Dropped a task that was submitted after the client had closed");
        }
    }

    private void runAndReport(Runnable task) {
        try {
            task.run();
        } catch (Throwable uncaught) {
            var _ = failureLog.report("a background thread", uncaught);
        }
    }
}
