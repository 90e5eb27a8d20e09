package io.ringstream.internal.rpc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.transport.Script;
import io.ringstream.internal.transport.ScriptCall;
import io.ringstream.internal.transport.ScriptReply;
import io.ringstream.simulation.runtime.EventScheduler;
import io.ringstream.simulation.runtime.SimulatedLoop;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class RequestBatcherTest {
    private static final int MAX_CALL_BYTES = 100;
    private static final NodeState NODE = new NodeState(1, "a:1", "", true, false, 1, "");
    private static final NodeState OTHER_NODE = new NodeState(2, "b:1", "", true, false, 1, "");

    private final EventScheduler scheduler = new EventScheduler(1, null);
    private final List<String> calls = new ArrayList<>();
    private final List<CompletableFuture<ScriptReply>> replies = new ArrayList<>();
    private final RequestBatcher batcher = new RequestBatcher(
            new SimulatedLoop(scheduler), this::recordCall, MAX_CALL_BYTES, () -> new ScriptCall(Script.APPEND_INLINE));

    @Test
    void requestsWaitForTheCallInFlightAndShareTheNext() {
        var first = submit(NODE, "a", 1);
        scheduler.runFor(1);
        var second = submit(NODE, "b", 1);
        var third = submit(NODE, "c", 1);
        var elsewhere = submit(OTHER_NODE, "x", 1);
        scheduler.runFor(1);
        assertEquals(List.of("a", "x"), calls);
        reply(0);
        reply(2);
        assertEquals(List.of("a", "x", "bc"), calls);
        assertEquals(List.of("a", "b", "c"), List.of(first.getNow(null), second.getNow(null), third.getNow(null)));
        assertFalse(elsewhere.isDone());
    }

    @Test
    void fullCallsAreSentTwoAtATime() {
        List.of("a", "b", "c", "d", "e").forEach(name -> Futures.ignoreResult(submit(NODE, name, MAX_CALL_BYTES / 2)));
        scheduler.runFor(1);
        assertEquals(List.of("ab", "cd"), calls);
        reply(0);
        assertEquals(List.of("ab", "cd", "e"), calls);
    }

    @Test
    void capacityCallbackRunsLateAndKeepsItsPositionInTheQueue() {
        Futures.ignoreResult(submit(NODE, "a", 1));
        scheduler.runFor(1);
        var name = new StringBuilder("b");
        batcher.awaitCapacity(NODE, () -> Futures.ignoreResult(submit(NODE, name.toString(), 1)));
        Futures.ignoreResult(submit(NODE, "c", 1));
        scheduler.runFor(1);
        name.append('B');
        reply(0);
        assertEquals(List.of("a", "bBc"), calls);
    }

    @Test
    void failedCallFailsQueuedRequestsAndStillRunsCapacityCallbacks() {
        var sent = submit(NODE, "a", 1);
        scheduler.runFor(1);
        var queued = submit(NODE, "b", 1);
        batcher.awaitCapacity(NODE, () -> Futures.ignoreResult(submit(NODE, "c", 1)));
        replies.getFirst().completeExceptionally(new RingstreamException(Reason.UNREACHABLE, "no reply"));
        scheduler.runFor(1);
        assertTrue(sent.isCompletedExceptionally() && queued.isCompletedExceptionally());
        assertEquals(List.of("a", "c"), calls);
    }

    private CompletableFuture<String> submit(NodeState node, String name, int sizeBytes) {
        return batcher.submit(node, sizeBytes, call -> call.addArgument(name), _ -> name);
    }

    private void reply(int callIndex) {
        replies.get(callIndex).complete(new ScriptReply(List.of()));
        scheduler.runFor(1);
    }

    private CompletableFuture<ScriptReply> recordCall(NodeState node, ScriptCall call) {
        calls.add(call.getArguments().stream()
                .map(argument -> new String(argument, UTF_8))
                .collect(joining()));
        replies.add(new CompletableFuture<>());
        return replies.getLast();
    }
}
