package io.ringstream.internal.concurrent;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import io.ringstream.internal.transport.NodeException;
import io.ringstream.simulation.runtime.EventScheduler;
import io.ringstream.simulation.runtime.SimulatedLoop;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class QuorumResponsesTest {
    private static final List<String> TARGETS = List.of("a", "b", "c");

    private final Map<String, CompletableFuture<Integer>> requests =
            Map.of("a", new CompletableFuture<>(), "b", new CompletableFuture<>(), "c", new CompletableFuture<>());

    @Test
    void sufficientResponsesCompleteWithSnapshot() {
        var result = QuorumResponses.collectUntil(
                TARGETS, requests::get, responses -> responses.values().size() == 2);
        requests.get("c").complete(3);
        assertFalse(result.isDone());

        requests.get("a").complete(1);
        requests.get("b").complete(2);

        assertEquals(Map.of("a", 1, "c", 3), result.resultNow().values());
        assertFalse(result.resultNow().hasOutcome("b"));
    }

    @Test
    void gracePeriodIncludesLateFailure() {
        var scheduler = new EventScheduler(1, null);
        var result = QuorumResponses.collectWithGracePeriod(
                TARGETS, requests::get, responses -> !responses.values().isEmpty(), new SimulatedLoop(scheduler), 100);
        requests.get("a").complete(1);
        scheduler.runFor(90);
        requests.get("b")
                .completeExceptionally(NodeException.notExecuted("b", NodeException.Kind.UNAVAILABLE, "is busy"));
        assertFalse(result.isDone());

        scheduler.runFor(20);

        assertEquals(Map.of("a", 1), result.resultNow().values());
        assertEquals("b is busy", result.resultNow().describeFailures());
    }

    @Test
    void noTargetsCompleteImmediately() {
        assertEquals(
                Map.of(),
                QuorumResponses.collectAll(List.<String>of(), requests::get)
                        .resultNow()
                        .values());
    }
}
