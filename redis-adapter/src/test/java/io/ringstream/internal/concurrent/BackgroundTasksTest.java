package io.ringstream.internal.concurrent;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.internal.transport.NodeException;
import io.ringstream.simulation.runtime.EventScheduler;
import io.ringstream.simulation.runtime.SimulatedLoop;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class BackgroundTasksTest {
    private final EventScheduler scheduler = new EventScheduler(1, null);
    private final EventLoop loop = new SimulatedLoop(scheduler);
    private final List<CompletableFuture<Void>> runs = new ArrayList<>();
    private final CoalescingTask task = new CoalescingTask(loop, this::startRun);

    @Test
    void requestsBeforeRunShareIt() {
        task.scheduleWithin(500);
        task.scheduleWithin(100);
        task.scheduleWithin(300);

        scheduler.runFor(150);
        runs.getFirst().complete(null);
        scheduler.runFor(1000);

        assertEquals(1, runs.size());
    }

    @Test
    void requestDuringRunStartsAnotherAfterItFails() {
        task.scheduleWithin(0);
        scheduler.runFor(10);
        task.scheduleWithin(0);
        scheduler.runFor(10);
        assertEquals(1, runs.size());

        runs.getFirst().completeExceptionally(NodeException.incarnationMismatch("a:1"));
        scheduler.runFor(10);

        assertEquals(2, runs.size());
    }

    @Test
    void suspensionDefersRun() {
        task.suspendFor(200);
        CompletableFuture<Void> resumed = task.awaitResume();
        task.scheduleWithin(0);

        scheduler.runFor(190);
        assertEquals(0, runs.size());
        assertFalse(resumed.isDone());

        scheduler.runFor(20);
        assertEquals(1, runs.size());
        assertTrue(resumed.isDone());
    }

    @Test
    void periodicTaskStopsWithoutWorkUntilRestarted() {
        var remainingWork = new AtomicInteger(2);
        var periodicTask = new PeriodicTask(loop, 100, remainingWork::decrementAndGet, () -> remainingWork.get() > 0);
        periodicTask.start();
        periodicTask.start();
        scheduler.runFor(150);
        assertEquals(1, remainingWork.get());
        scheduler.runFor(1000);
        assertEquals(0, remainingWork.get());

        remainingWork.set(1);
        scheduler.runFor(1000);
        assertEquals(1, remainingWork.get());

        periodicTask.start();
        scheduler.runFor(150);
        assertEquals(0, remainingWork.get());
    }

    private CompletableFuture<Void> startRun() {
        runs.add(new CompletableFuture<>());
        return runs.getLast();
    }
}
