package io.ringstream.spring;

import static io.ringstream.spring.TestApplications.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import io.ringstream.Delivery;
import io.ringstream.Ringstream;
import io.ringstream.testkit.RedisServers;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.context.SmartLifecycle;

class ShutdownTest {
    @RegisterExtension
    static final RedisServers servers = RedisServers.start(1);

    @RegisterExtension
    final TestApplications applications = new TestApplications(servers.get(0));

    /** A listener bean that stops in the phase in which Boot starts to drain the web server. */
    static class BlockingListener implements SmartLifecycle, DisposableBean {
        final List<String> events = new CopyOnWriteArrayList<>();
        final CountDownLatch release = new CountDownLatch(1);
        private final Ringstream client;
        private volatile boolean running;

        BlockingListener(Ringstream client) {
            this.client = client;
        }

        @RingstreamListener(stream = "orders", group = "billing")
        void bill(Delivery record) throws InterruptedException {
            events.add("started");
            release.await();
            events.add("finished");
        }

        @Override
        public void start() {
            running = true;
        }

        @Override
        public void stop() {
            running = false;
            events.add("stopped");
        }

        @Override
        public boolean isRunning() {
            return running;
        }

        @Override
        public int getPhase() {
            return DEFAULT_PHASE - 1024;
        }

        @Override
        @SuppressWarnings("FutureReturnValueIgnored") // closing the client waits for it
        public void destroy() {
            client.stream("shutdown-events").addAsync(Map.of());
        }
    }

    static class EmptyConfiguration {}

    @Test
    void shutdownCommitsInFlightCallAndFlushesPublishes() {
        var context = applications.start(BlockingListener.class);
        BlockingListener listener = context.getBean(BlockingListener.class);
        listener.client.stream("orders").add("ann", Map.of());
        listener.client.stream("orders").add("ann", Map.of());
        await().until(() -> listener.events.contains("started"));
        Thread keepAlive = findThread("ringstream-keep-alive");
        assertFalse(keepAlive.isDaemon());

        CompletableFuture<Void> closed = CompletableFuture.runAsync(context::close);
        await().ignoreExceptions().until(() -> findThread("ringstream-stop").getState() == Thread.State.WAITING);
        listener.release.countDown();
        closed.join();

        assertEquals(List.of("started", "finished", "stopped"), listener.events);
        Ringstream newClient = applications.start(EmptyConfiguration.class).getBean(Ringstream.class);
        assertEquals(1, newClient.stream("orders").group("billing").describe().lag());
        assertEquals(1, newClient.stream("shutdown-events").length());
        await().until(() -> !keepAlive.isAlive());
    }

    @Test
    void blockedCallIsNotCommittedAfterCloseTimeout() {
        var context = applications.start(BlockingListener.class, "ringstream.listener.close-timeout=100ms");
        BlockingListener listener = context.getBean(BlockingListener.class);
        listener.client.stream("orders").add("ann", Map.of());
        await().until(() -> listener.events.contains("started"));

        context.close();

        Ringstream newClient = applications.start(EmptyConfiguration.class).getBean(Ringstream.class);
        assertEquals(1, newClient.stream("orders").group("billing").describe().lag());
    }

    private static Thread findThread(String name) {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().equals(name))
                .findFirst()
                .orElseThrow();
    }
}
