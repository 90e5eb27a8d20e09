package io.ringstream.internal.produce;

import io.ringstream.RecordId;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** One record's outcome. Users attach callbacks to it, so it completes on the callback thread and not on the event loop. */
public final class PublishFuture extends CompletableFuture<RecordId> {
    /** A stage that depends on a publish future, so that waiting for it deadlocks whenever waiting for a publish future does. */
    private static final class DependentFuture<T> extends CompletableFuture<T> {
        private final PublishFuture source;

        DependentFuture(PublishFuture source) {
            this.source = source;
        }

        @Override
        public <U> CompletableFuture<U> newIncompleteFuture() {
            return new DependentFuture<>(source);
        }

        @Override
        public T join() {
            source.rejectDeadlock(this);
            return super.join();
        }

        @Override
        public T get() throws InterruptedException, ExecutionException {
            source.rejectDeadlock(this);
            return super.get();
        }
    }

    /** Owns the thread that completes this future; null if it is direct. */
    private final @Nullable CallbackDispatcher dispatcher;

    PublishFuture(@Nullable CallbackDispatcher dispatcher) {
        this.dispatcher = dispatcher;
    }

    /** True if no user code can attach a callback, so that the event loop completes this future itself and saves a thread switch. */
    boolean isDirect() {
        return dispatcher == null;
    }

    @Override
    public <U> CompletableFuture<U> newIncompleteFuture() {
        return new DependentFuture<>(this);
    }

    @Override
    public RecordId join() {
        rejectDeadlock(this);
        return super.join();
    }

    @Override
    public RecordId get() throws InterruptedException, ExecutionException {
        rejectDeadlock(this);
        return super.get();
    }

    private void rejectDeadlock(CompletableFuture<?> awaited) {
        if (dispatcher != null && !isDone() && !awaited.isDone() && dispatcher.isCallbackThread()) {
            throw dispatcher.reportDeadlock();
        }
    }
}
