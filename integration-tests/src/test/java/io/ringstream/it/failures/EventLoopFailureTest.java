package io.ringstream.it.failures;

import static io.ringstream.it.Await.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.ClientHealth;
import io.ringstream.Poller;
import io.ringstream.PublishException;
import io.ringstream.Ringstream;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.client.Client;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.it.TestCluster;
import java.lang.reflect.Field;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** No public call runs code on the event loop, so these tests reach it by reflection. */
class EventLoopFailureTest {
    @RegisterExtension
    final TestCluster cluster = new TestCluster();

    private Ringstream application;
    private Client client;
    private EventLoop loop;

    @BeforeEach
    void connectClient() throws ReflectiveOperationException {
        application = cluster.start(1).connect("a");
        client = (Client) readField(application, "client");
        loop = client.getEngine().getContext().loop();
    }

    @Test
    void throwableInCallIsPropagatedAsCauseAndReportedInHealth() {
        var bug = new NoSuchMethodError("missing");

        var failure = assertThrows(
                RingstreamException.class,
                () -> client.callOnLoop(() -> {
                    throw bug;
                }));

        assertEquals(Reason.INTERNAL, failure.reason());
        assertSame(bug, failure.getCause());
        assertHealth(ClientHealth.State.DEGRADED, "java.lang.NoSuchMethodError: missing");
    }

    @Test
    void throwablesInTasksAndCallbacksAreReportedInHealth() {
        loop.execute(() -> {
            throw new NoSuchMethodError("in a task");
        });
        loop.execute(() -> Futures.runOnCompletion(Futures.completedVoid(), () -> {
            throw new IllegalStateException("in a callback");
        }));

        assertHealth(ClientHealth.State.DEGRADED, "in a task");
        assertHealth(ClientHealth.State.DEGRADED, "in a callback");
    }

    @Test
    void blockedLoopReportsDownUntilItResumes() {
        var release = new Semaphore(0);
        loop.execute(release::acquireUninterruptibly);
        try {
            assertHealth(ClientHealth.State.DOWN, "Semaphore.acquireUninterruptibly");
        } finally {
            release.release();
        }

        await("recovery").until(() -> application.health().state() == ClientHealth.State.UP);
    }

    @Test
    void terminatedLoopReportsDownAndFailsBlockedCalls() throws ReflectiveOperationException {
        Poller poller = application.stream("orders").group("billing").pull();

        ((io.netty.channel.EventLoop) readField(loop, "delegate"))
                .shutdownGracefully(0, 0, TimeUnit.SECONDS)
                .awaitUninterruptibly();

        var failure = assertThrows(RingstreamException.class, () -> poller.poll(1, Duration.ofMinutes(1)));
        assertEquals(Reason.INTERNAL, failure.reason());
        assertHealth(ClientHealth.State.DOWN, "this client has stopped");
        assertEquals(1, poller.health().problems().size());
        assertThrows(RingstreamException.class, application::status);
        await("the client to close").until(client::isClosed);
        assertThrows(PublishException.class, () -> application.stream("orders").add(Map.of()));
    }

    private void assertHealth(ClientHealth.State expectedState, String expectedProblem) {
        ClientHealth health = application.health();
        assertEquals(expectedState, health.state(), health::toString);
        assertTrue(health.problems().toString().contains(expectedProblem), health::toString);
    }

    private static Object readField(Object owner, String name) throws ReflectiveOperationException {
        Field field = owner.getClass().getDeclaredField(name);
        field.setAccessible(true);
        return field.get(owner);
    }
}
