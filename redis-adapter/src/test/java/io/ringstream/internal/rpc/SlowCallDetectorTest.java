package io.ringstream.internal.rpc;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.simulation.runtime.EventScheduler;
import io.ringstream.simulation.runtime.SimulatedLoop;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class SlowCallDetectorTest {
    private static final NodeState NODE = new NodeState(1, "a:1", "", true, false, 1, "");

    private final EventScheduler scheduler = new EventScheduler(1, null);
    private final SimulatedLoop loop = new SimulatedLoop(scheduler);
    private final List<NodeState> suspects = new ArrayList<>();
    private final SlowCallDetector detector = new SlowCallDetector(loop, suspects::add);

    @Test
    void nodeWithSlowCallsIsReportedOnce() {
        Futures.ignoreResult(detector.track(NODE, new CompletableFuture<>()));
        Futures.ignoreResult(detector.track(NODE, new CompletableFuture<>()));
        scheduler.runFor(SlowCallDetector.TICK_MILLIS + 1);
        assertEquals(List.of(), suspects);
        scheduler.runFor(1000);
        assertEquals(List.of(NODE), suspects);
    }

    @Test
    void pauseOfTheEventLoopIsNotAttributedToTheNode() {
        var reply = new CompletableFuture<Void>();
        Futures.ignoreResult(detector.track(NODE, reply));
        loop.pause(5000);
        scheduler.runFor(5001);
        reply.complete(null);
        scheduler.runFor(1000);
        assertEquals(List.of(), suspects);
    }
}
