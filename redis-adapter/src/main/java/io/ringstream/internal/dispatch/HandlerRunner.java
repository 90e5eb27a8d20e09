package io.ringstream.internal.dispatch;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.ringstream.AsyncHandler;
import io.ringstream.BatchHandler;
import io.ringstream.Delivery;
import io.ringstream.RecordHandler;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Throwables;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Calls one subscription's handler and callbacks in workers, which are tasks of the handler executor. A worker never waits
 * for work: it ends when there is none, and the dispatcher's next notification starts another. Thread-safe.
 */
final class HandlerRunner {
    /**
     * After this long a worker ends and is submitted again. Otherwise a subscription with a backlog would keep a thread of a
     * shared pool, or a virtual thread's carrier, from all other tasks.
     */
    static final long MAX_WORKER_MILLIS = 100;

    private static final ScopedValue<Object> CURRENT_CLIENT = ScopedValue.newInstance();

    private final EventLoop loop;
    private final HandlerMode mode;
    private final int concurrency;
    private final Dispatcher dispatcher;
    private final FailureHandler failureHandler;
    private final WorkerLauncher launcher;
    private final Queue<Runnable> callbacks = new ConcurrentLinkedQueue<>();

    /** The unfinished stages of an asynchronous handler. Only its single worker increments this. */
    private final AtomicInteger pendingStageCount = new AtomicInteger();

    /**
     * @param client identifies the client, for {@link #isInWorkerOf}
     * @param failureListener receives internal failures that concern no particular partition, on any thread
     */
    HandlerRunner(
            EventLoop loop,
            DispatchConfig config,
            Executor executor,
            Object client,
            Dispatcher dispatcher,
            FailureHandler failureHandler,
            Consumer<Throwable> failureListener) {
        this.loop = loop;
        this.mode = config.handlerMode();
        this.concurrency = config.concurrency();
        this.dispatcher = dispatcher;
        this.failureHandler = failureHandler;
        int maxWorkers = switch (mode) {
            case HandlerMode.PerRecord _, HandlerMode.PerBatch _ -> concurrency;
            case HandlerMode.Async _, HandlerMode.Pull _ -> 1;
        };
        this.launcher = new WorkerLauncher(loop, executor, maxWorkers, new WorkerLauncher.Callbacks() {
            @Override
            public void runWorker() {
                ScopedValue.where(CURRENT_CLIENT, client).run(HandlerRunner.this::runCallbacksAndHandler);
            }

            @Override
            public void recheckForWork() {
                requestWorkerIfNeeded();
            }

            @Override
            public void onFailure(Throwable failure) {
                failureListener.accept(failure);
            }
        });
    }

    static boolean isInWorkerOf(Object client) {
        return CURRENT_CLIENT.isBound() && CURRENT_CLIENT.get().equals(client);
    }

    void onRecordsAvailable() {
        if (canStartCall()) {
            launcher.requestWorker();
        }
    }

    /** Runs a callback between handler calls, so that with a concurrency of 1 it never overlaps one. */
    void executeCallback(Runnable callback) {
        callbacks.add(callback);
        launcher.requestWorker();
    }

    @Nullable
    String findExecutorProblem() {
        return launcher.findProblem();
    }

    /** Stops resubmitting rejected tasks. Queued callbacks still run if the executor accepts their worker. */
    void close() {
        launcher.close();
    }

    private void requestWorkerIfNeeded() {
        if (callbacks.isEmpty()) {
            dispatcher.notifyIfRecordsAvailable();
        } else {
            launcher.requestWorker();
        }
    }

    private boolean canStartCall() {
        return switch (mode) {
            case HandlerMode.PerRecord _, HandlerMode.PerBatch _ -> true;
            case HandlerMode.Async _ -> pendingStageCount.get() < concurrency;
            case HandlerMode.Pull _ -> false;
        };
    }

    private void runCallbacksAndHandler() {
        long deadlineMillis = loop.nowMillis() + MAX_WORKER_MILLIS;
        boolean foundWork;
        do {
            foundWork = runNextCallback() || runNextHandlerCall();
            clearInterrupt();
        } while (foundWork && loop.nowMillis() < deadlineMillis);
    }

    private boolean runNextCallback() {
        Runnable callback = callbacks.poll();
        if (callback == null) {
            return false;
        }
        // The callback may block, so any other work needs another worker.
        requestWorkerIfNeeded();
        callback.run();
        return true;
    }

    /** Returns false if no record can start. */
    private boolean runNextHandlerCall() {
        return switch (mode) {
            case HandlerMode.PerRecord(RecordHandler handler) ->
                concurrency == 1 ? handleSequentially(handler) : handleRecord(handler);
            case HandlerMode.PerBatch(BatchHandler handler, int maxRecords) -> handleBatch(handler, maxRecords);
            case HandlerMode.Async(AsyncHandler handler) -> canStartCall() && handleAsync(handler);
            case HandlerMode.Pull _ -> false;
        };
    }

    private boolean handleSequentially(RecordHandler handler) {
        SequentialCursor cursor = dispatcher.openCursor();
        if (cursor == null) {
            return false;
        }
        Throwable thrown;
        try {
            thrown = callForEachRecord(handler, cursor);
        } catch (RuntimeException | Error internal) {
            dispatcher.abandonRecords(List.of(dispatcher.closeCursor(cursor)), internal);
            return true;
        }
        if (thrown == null) {
            dispatcher.completeCursor(cursor);
        } else {
            finishCall(List.of(dispatcher.closeCursor(cursor)), thrown);
        }
        return true;
    }

    /** Returns what the handler threw for the cursor's current record, or null once the cursor has ended. */
    private static @Nullable Throwable callForEachRecord(RecordHandler handler, SequentialCursor cursor) {
        for (Delivery record = cursor.getFirstRecord(); record != null; record = cursor.advance()) {
            try {
                handler.handle(record);
            } catch (Throwable thrown) {
                return thrown;
            }
            clearInterrupt();
        }
        return null;
    }

    private boolean handleRecord(RecordHandler handler) {
        InFlightRecord record = dispatcher.takeRecord();
        if (record == null) {
            return false;
        }
        Throwable thrown = null;
        try {
            handler.handle(record);
        } catch (Throwable failure) {
            thrown = failure;
        }
        finishCall(List.of(record), thrown);
        return true;
    }

    private boolean handleBatch(BatchHandler handler, int maxRecords) {
        List<InFlightRecord> batch = dispatcher.takeBatch(maxRecords);
        if (batch.isEmpty()) {
            return false;
        }
        Throwable thrown = null;
        try {
            handler.handle(Collections.unmodifiableList(batch));
        } catch (Throwable failure) {
            thrown = failure;
        }
        finishCall(batch, thrown);
        return true;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // the callback receives both outcomes
    private boolean handleAsync(AsyncHandler handler) {
        InFlightRecord record = dispatcher.takeRecord();
        if (record == null) {
            return false;
        }
        pendingStageCount.incrementAndGet();
        CompletionStage<?> stage;
        try {
            stage = requireNonNull(handler.handle(record), "the handler returned no stage");
        } catch (Throwable thrown) {
            stage = failedFuture(thrown);
        }
        stage.whenComplete((_, thrown) -> {
            // Before finishCall, whose notification must find that another call can start.
            pendingStageCount.decrementAndGet();
            finishCall(List.of(record), thrown == null ? null : unwrapCompletionException(thrown));
        });
        return true;
    }

    /** @param thrown what the handler threw, or null if it succeeded */
    private void finishCall(List<InFlightRecord> records, @Nullable Throwable thrown) {
        try {
            if (thrown == null) {
                dispatcher.completeRecords(records);
            } else {
                failureHandler.handleFailure(records, thrown);
            }
        } catch (RuntimeException | Error internal) {
            dispatcher.abandonRecords(records, internal);
        }
    }

    /** A handler that restores its interrupt status would otherwise make the next record's first blocking call fail. */
    private static void clearInterrupt() {
        var _ = Thread.interrupted();
    }

    private static Throwable unwrapCompletionException(Throwable thrown) {
        List<Throwable> chain = Throwables.getCauseChain(thrown);
        return thrown instanceof CompletionException && chain.size() > 1 ? chain.get(1) : thrown;
    }
}
