package io.ringstream.internal.client;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.internal.concurrent.FailureLog;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ClientExecutorsTest {
    private final FailureLog failureLog = new FailureLog(() -> 0);
    private final ClientExecutors executors = new ClientExecutors(failureLog, null);
    private final Executor handlerExecutor = executors.createHandlerExecutor("orders/billing", null);

    @AfterEach
    void shutDownExecutors() {
        executors.shutdown();
    }

    @Test
    void uncaughtExceptionIsReportedToFailureLog() {
        handlerExecutor.execute(() -> {
            throw new IllegalStateException("injected");
        });

        await().until(() -> failureLog.getFailureCount() == 1);
        assertTrue(failureLog.getProblems().getFirst().contains("IllegalStateException"));
    }

    @Test
    void tasksAreDroppedAfterShutdown() {
        var runCount = new AtomicInteger();
        executors.shutdown();

        handlerExecutor.execute(runCount::incrementAndGet);
        executors.getCallbackExecutor().execute(runCount::incrementAndGet);
        executors.getBackgroundExecutor().execute(runCount::incrementAndGet);

        await().during(Duration.ofMillis(50)).until(() -> runCount.get() == 0);
    }
}
