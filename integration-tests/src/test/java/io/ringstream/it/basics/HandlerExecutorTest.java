package io.ringstream.it.basics;

import static io.ringstream.it.Await.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.Group;
import io.ringstream.PartitionListener;
import io.ringstream.RecordStream;
import io.ringstream.Ringstream;
import io.ringstream.Subscription;
import io.ringstream.it.ClusterTest;
import java.lang.management.ManagementFactory;
import java.net.URL;
import java.net.URLClassLoader;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HandlerExecutorTest extends ClusterTest {
    private static final Map<String, String> FIELDS = Map.of("item", "tea");
    private static final int MAX_CONCURRENCY = 4096;

    private final ExecutorService clientPool = createPool("client-pool");
    private final ExecutorService groupPool = createPool("group-pool");

    @AfterEach
    void shutDownPools() {
        cluster.close();
        clientPool.shutdownNow();
        groupPool.shutdownNow();
    }

    @Test
    void blockedHandlersOccupyNoPlatformThreads() {
        Ringstream client = cluster.start(1).connect("app");
        RecordStream orders = client.stream(STREAM);
        for (int i = 0; i < MAX_CONCURRENCY; i++) {
            var _ = orders.submit("key-" + i, FIELDS);
        }
        client.flush();
        Set<Thread> handlerThreads = ConcurrentHashMap.newKeySet();
        var release = new CountDownLatch(1);
        int initialThreadCount = ManagementFactory.getThreadMXBean().getThreadCount();

        try {
            orders.group(GROUP).concurrency(MAX_CONCURRENCY).subscribe(_ -> {
                handlerThreads.add(Thread.currentThread());
                release.await();
            });
            await("all handlers to block").until(() -> handlerThreads.size() == MAX_CONCURRENCY);

            // The count covers platform threads only, including those that concurrent tests start meanwhile.
            int addedThreadCount = ManagementFactory.getThreadMXBean().getThreadCount() - initialThreadCount;
            assertTrue(addedThreadCount < MAX_CONCURRENCY / 4, () -> addedThreadCount + " platform threads were added");
        } finally {
            release.countDown();
        }

        for (Thread thread : handlerThreads) {
            assertTrue(thread.isVirtual(), thread::toString);
            assertContains(thread.getName(), "ringstream-handler-orders/billing-");
        }
        await("the commit").until(() -> orders.group(GROUP).describe().lag() == 0);
    }

    @Test
    void handlersHaveContextClassLoaderOfConnectingThread() throws Exception {
        cluster.start(1);
        ClassLoader originalLoader = Thread.currentThread().getContextClassLoader();
        try (var applicationLoader = new URLClassLoader(new URL[0], originalLoader)) {
            Ringstream client;
            Thread.currentThread().setContextClassLoader(applicationLoader);
            try {
                client = cluster.connect("app");
            } finally {
                Thread.currentThread().setContextClassLoader(originalLoader);
            }
            var handlerLoader = new CompletableFuture<ClassLoader>();
            Subscription subscription = client.stream(STREAM)
                    .group(GROUP)
                    .subscribe(
                            _ -> handlerLoader.complete(Thread.currentThread().getContextClassLoader()));

            // resume() submits the handler's task from this thread, which has another class loader.
            subscription.pause();
            client.stream(STREAM).add("key", FIELDS);
            await("the lease").until(() -> subscription.health().partitions().size() == 64);
            subscription.resume();

            assertSame(applicationLoader, awaitResult(handlerLoader));
        }
    }

    @Test
    void groupExecutorOverridesClientExecutorAndBothStayOpen() {
        Ringstream client = cluster.start(1).connect("app", builder -> builder.handlerExecutor(clientPool));
        RecordStream orders = client.stream(STREAM);
        orders.add("key", FIELDS);

        assertEquals(Set.of("client-pool"), collectThreadNames(orders.group("default")));
        assertEquals(
                Set.of("group-pool"),
                collectThreadNames(orders.group("override").handlerExecutor(groupPool)));

        client.close();
        assertFalse(clientPool.isShutdown());
        assertFalse(groupPool.isShutdown());
    }

    @Test
    void rejectedTasksAreResubmittedWithoutCountingAnAttempt() {
        var submissionCount = new AtomicInteger();
        Executor rejectingExecutor = task -> {
            if (submissionCount.incrementAndGet() <= 3) {
                throw new RejectedExecutionException("the queue is full");
            }
            clientPool.execute(task);
        };
        RecordStream orders =
                cluster.start(1).connect("app", builder -> builder.handlerExecutor(rejectingExecutor)).stream(STREAM);
        orders.add("key", FIELDS);
        var attempt = new CompletableFuture<Integer>();

        orders.group(GROUP).subscribe(record -> attempt.complete(record.attempt()));

        assertEquals(1, awaitResult(attempt));
        assertTrue(submissionCount.get() > 3);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void closeInterruptsHandlerAfterCloseTimeout(boolean useSuppliedExecutor) {
        Ringstream client = connect(useSuppliedExecutor);
        client.stream(STREAM).add("key", FIELDS);
        var started = new CompletableFuture<Boolean>();
        var interrupted = new CompletableFuture<Boolean>();
        client.stream(STREAM).group(GROUP).closeTimeout(Duration.ZERO).subscribe(_ -> {
            started.complete(true);
            try {
                Thread.sleep(Duration.ofMinutes(2));
            } catch (InterruptedException _) {
                interrupted.complete(true);
            }
        });
        assertTrue(awaitResult(started));

        client.close();

        assertTrue(awaitResult(interrupted));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void closeFromHandlerDoesNotWaitForThatHandler(boolean useSuppliedExecutor) {
        Ringstream client = connect(useSuppliedExecutor);
        client.stream(STREAM).add("key", FIELDS);
        var closeReturned = new CompletableFuture<Boolean>();

        client.stream(STREAM).group(GROUP).closeTimeout(Duration.ofMinutes(2)).subscribe(_ -> {
            client.close();
            closeReturned.complete(true);
        });

        assertTrue(awaitResult(closeReturned));
    }

    private Ringstream connect(boolean useSuppliedExecutor) {
        return cluster.start(1)
                .connect("app", builder -> useSuppliedExecutor ? builder.handlerExecutor(clientPool) : builder);
    }

    /** Returns the names of the threads that run the partition listener and the handler, up to the first record. */
    private static Set<String> collectThreadNames(Group group) {
        Set<String> threadNames = ConcurrentHashMap.newKeySet();
        var handled = new CompletableFuture<Boolean>();
        group.listener(new PartitionListener() {
                    @Override
                    public void assigned(int partition, long fencingToken) {
                        threadNames.add(Thread.currentThread().getName());
                    }
                })
                .subscribe(_ -> {
                    threadNames.add(Thread.currentThread().getName());
                    handled.complete(true);
                });
        assertTrue(awaitResult(handled));
        return threadNames;
    }

    private static <T> T awaitResult(CompletableFuture<T> future) {
        await("the handler").until(future::isDone);
        return future.resultNow();
    }

    private static ExecutorService createPool(String threadName) {
        return Executors.newFixedThreadPool(
                2, Thread.ofPlatform().name(threadName).daemon().factory());
    }
}
