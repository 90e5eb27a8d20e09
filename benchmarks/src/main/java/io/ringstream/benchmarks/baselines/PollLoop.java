package io.ringstream.benchmarks.baselines;

import com.google.common.util.concurrent.Uninterruptibles;
import io.ringstream.cli.bench.RecordVerifier;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** A consumer thread that repeatedly fetches, handles and acknowledges a batch until it is closed. */
final class PollLoop<B> implements Shard.Consumer {
    private final Thread thread;
    private final Runnable disconnect;
    private volatile boolean closed;

    PollLoop(RecordVerifier verifier, Supplier<B> fetch, Consumer<B> handleAndAcknowledge, Runnable disconnect) {
        this.disconnect = disconnect;
        this.thread = new Thread(() -> {
            while (!closed) {
                B batch = fetch.get();
                synchronized (this) {
                    handleAndAcknowledge.accept(batch);
                }
            }
        });
        thread.setUncaughtExceptionHandler((_, cause) -> verifier.reportFailure(cause.toString()));
    }

    @Override
    public void start() {
        thread.start();
    }

    /**
     * The poll thread holds this monitor while it handles and acknowledges, so no batch is partially processed here.
     */
    @Override
    public synchronized void commit() {
        closed = true;
    }

    @Override
    public void close() {
        closed = true;
        Uninterruptibles.joinUninterruptibly(thread);
        disconnect.run();
    }
}
