package io.ringstream.internal.transport.lettuce;

import static java.util.Objects.requireNonNullElseGet;

import io.ringstream.RingstreamException;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.FailureLog;
import java.security.SecureRandom;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Runs the protocol on Netty's I/O thread, which saves a context switch for every request and reply. */
public final class NettyEventLoop implements EventLoop {
    private final io.netty.channel.EventLoop delegate;
    private final long startNanos = System.nanoTime();
    private final RandomGenerator random = new SplittableRandom(new SecureRandom().nextLong());
    private final FailureLog failureLog = new FailureLog(this::nowMillis);
    private volatile boolean isStopped;
    private volatile @Nullable Thread thread;

    NettyEventLoop(io.netty.channel.EventLoop delegate) {
        this.delegate = delegate;
        delegate.execute(() -> {
            thread = Thread.currentThread();
            failureLog.bindToCurrentThread();
        });
    }

    @Override
    public void execute(Runnable task) {
        try {
            if (!isStopped) {
                delegate.execute(() -> runAndReport(task));
            }
        } catch (RejectedExecutionException _) {
            // A loop that has stopped discards tasks.
        }
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // The task runs through execute, which reports what it throws.
    public void schedule(long delayMillis, Runnable task) {
        if (!delegate.isShuttingDown()) {
            delegate.schedule(() -> execute(task), delayMillis, TimeUnit.MILLISECONDS);
        }
    }

    @Override
    public long nowMicros() {
        return (System.nanoTime() - startNanos) / 1000;
    }

    @Override
    public RandomGenerator getRandom() {
        return random;
    }

    @Override
    public FailureLog getFailureLog() {
        return failureLog;
    }

    /** {@return the current stack trace of the loop's thread; empty if that has not started or has terminated} */
    public List<StackTraceElement> getStackTrace() {
        Thread loopThread = thread;
        return loopThread == null ? List.of() : List.of(loopThread.getStackTrace());
    }

    /**
     * Adds a listener for a termination of the loop's thread without {@link #stop}, as after an Error in Netty.
     *
     * @param listener receives the cause, on another thread
     */
    @SuppressWarnings("FutureReturnValueIgnored") // addListener returns its receiver.
    public void addTerminationListener(Consumer<RingstreamException> listener) {
        delegate.terminationFuture().addListener(termination -> {
            if (!isStopped) {
                Throwable cause = requireNonNullElseGet(
                        termination.cause(), () -> new IllegalStateException("its thread has terminated"));
                listener.accept(failureLog.report("the event loop", cause));
            }
        });
    }

    /** Discards all further tasks, so that the protocol does not treat the closing of its connections as an outage. */
    void stop() {
        isStopped = true;
    }

    private void runAndReport(Runnable task) {
        try {
            task.run();
        } catch (Throwable uncaught) {
            failureLog.reportUncaught(uncaught);
        }
    }
}
