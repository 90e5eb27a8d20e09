package io.ringstream.cli.console;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.IntSupplier;

/**
 * A shutdown request: SIGTERM, SIGINT, or an interrupt of the thread that waits for it. After a command has registered
 * for it, the shutdown hook waits until the command returns, and the process exits with the command's status.
 */
public final class ShutdownSignal {
    /** Exceeds the sum of the handler timeout and the publish timeout. */
    private static final long SHUTDOWN_TIMEOUT_SECONDS = 90;

    private static final CompletableFuture<Boolean> SIGNAL_RECEIVED = new CompletableFuture<>();
    private static volatile boolean registered;

    private final CountDownLatch requestLatch = new CountDownLatch(1);

    private ShutdownSignal() {}

    /**
     * Registers for shutdown requests. Until the first call, a signal terminates the process immediately, so call this
     * before creating resources that need cleanup.
     *
     * @return the signal to poll or wait for
     */
    public static ShutdownSignal register() {
        registered = true;
        var shutdown = new ShutdownSignal();
        var _ = SIGNAL_RECEIVED.thenRun(shutdown::request);
        return shutdown;
    }

    /**
     * Installs the shutdown hook, runs the command, and exits the JVM.
     *
     * @param command returns the exit status
     */
    public static void runAndExit(IntSupplier command) {
        var exitStatus = new CompletableFuture<Integer>();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> awaitCommand(exitStatus), "ringstream-stop"));
        try {
            exitStatus.complete(command.getAsInt());
        } finally {
            exitStatus.complete(1);
        }
        System.exit(exitStatus.join());
    }

    private static void awaitCommand(CompletableFuture<Integer> exitStatus) {
        if (registered && !exitStatus.isDone()) {
            SIGNAL_RECEIVED.complete(true);
            // Only Runtime.halt can override the exit status that the signal sets.
            Runtime.getRuntime()
                    .halt(exitStatus
                            .completeOnTimeout(1, SHUTDOWN_TIMEOUT_SECONDS, TimeUnit.SECONDS)
                            .join());
        }
    }

    /** Requests shutdown programmatically. Thread-safe. */
    public void request() {
        requestLatch.countDown();
    }

    /** {@return whether shutdown has been requested} */
    public boolean isRequested() {
        return requestLatch.getCount() == 0;
    }

    /** Blocks until shutdown is requested. */
    public void await() {
        await(Duration.ofNanos(Long.MAX_VALUE));
    }

    /**
     * Blocks until shutdown is requested or the timeout expires. An interrupt counts as a request, and its flag is
     * cleared so that cleanup code can block.
     *
     * @param timeout the maximum time to wait
     * @return whether shutdown has been requested
     */
    public boolean await(Duration timeout) {
        try {
            return requestLatch.await(timeout.toNanos(), TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
            request();
            return true;
        }
    }
}
