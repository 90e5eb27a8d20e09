package io.ringstream.it.failures;

import static io.ringstream.it.Await.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.PublishException;
import io.ringstream.RecordStream;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.Start;
import io.ringstream.StreamOptions;
import io.ringstream.it.ClusterTest;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** Failed calls and unreferenced stream handles must not leak state in the client. */
class InterruptTest extends ClusterTest {
    private RecordStream orders;

    @BeforeEach
    void createStream() {
        clientA = cluster.start(1).connect("a");
        orders = clientA.stream(STREAM, StreamOptions.defaults().withPartitions(1));
    }

    @Test
    void callsOnAnInterruptedThreadHaveNoEffect() {
        assertInterrupted(() -> orders.group(GROUP).pull());
        assertInterrupted(() -> orders.group(GROUP).subscribe(_ -> {}));
        assertInterrupted(() -> orders.tail());
        assertInterrupted(() -> orders.range().toList());
        assertInterrupted(() -> cluster.connect("b"));
        var failure = assertInstanceOf(PublishException.class, assertInterrupted(() -> orders.add("key", Map.of())));

        assertEquals(PublishException.Outcome.NOT_WRITTEN, failure.outcome());
        assertEquals(1, orders.add("key", Map.of()).offset());
        assertEquals(List.of(), clientA.health().subscriptions());
        assertEquals(List.of(), clientA.status().agents());
    }

    @Test
    void subscriptionThatStartsAfterItsCallerWasInterruptedIsClosed() throws Exception {
        orders.group("warm-up").pull().close();
        cluster.getServer(0).freeze();
        var subscribing = new FutureTask<>(() -> assertFails(
                Reason.INTERRUPTED, () -> orders.group(GROUP).startAt(Start.END).pull()));
        Thread caller = Thread.ofPlatform().start(subscribing);
        await("the call to wait").until(() -> caller.getState() == Thread.State.WAITING);

        caller.interrupt();
        assertInstanceOf(InterruptedException.class, subscribing.get().getCause());
        cluster.getServer(0).thaw();

        await("the group's creation")
                .ignoreExceptions()
                .until(() -> orders.group(GROUP).describe() != null);
        await("no subscription").until(() -> clientA.health().subscriptions().isEmpty());
    }

    @Test
    void droppedStreamHandleLeavesNoReferenceToItsName() {
        var name = new WeakReference<>(
                clientA.stream("unused-" + clientA.agentId()).name());

        await("garbage collection of the name").until(() -> {
            System.gc();
            return name.refersTo(null);
        });
    }

    private static RingstreamException assertInterrupted(Executable call) {
        Thread.currentThread().interrupt();
        try {
            return assertFails(Reason.INTERRUPTED, call, "interrupted");
        } finally {
            assertTrue(Thread.interrupted());
        }
    }
}
