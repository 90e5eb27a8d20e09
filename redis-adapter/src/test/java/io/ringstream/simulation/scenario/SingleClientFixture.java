package io.ringstream.simulation.scenario;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.ClientHealth;
import io.ringstream.RecordId;
import io.ringstream.StreamOptions;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.FailureLog;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.consume.ConsumerTuning;
import io.ringstream.internal.consume.GroupConsumer;
import io.ringstream.internal.consume.SubscriptionConfig;
import io.ringstream.internal.dispatch.HandlerMode;
import io.ringstream.internal.engine.EngineConfig;
import io.ringstream.internal.engine.ProtocolEngine;
import io.ringstream.internal.produce.ProducerTuning;
import io.ringstream.internal.produce.StreamProducer;
import io.ringstream.internal.record.ProducerRecord;
import io.ringstream.internal.transport.RedisTransport;
import io.ringstream.internal.transport.Script;
import io.ringstream.internal.transport.ScriptCall;
import io.ringstream.simulation.node.Lua;
import io.ringstream.simulation.node.SimulatedNode;
import io.ringstream.simulation.runtime.EventScheduler;
import io.ringstream.simulation.runtime.SimulatedLoop;
import io.ringstream.simulation.runtime.SimulatedNetwork;
import io.ringstream.simulation.runtime.SimulatedTransport;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;

/** One client and one node in simulated time, with faults that are injected inside the client. */
final class SingleClientFixture {
    static final String STREAM = "orders";
    static final String GROUP = "billing";

    final EventScheduler scheduler = new EventScheduler(1, null);
    final SimulatedNode node = new SimulatedNode("n1:1", new Lua(), scheduler::nowMicros);
    final ProtocolEngine engine;

    /** Each replaces the result of one kind of call while it is not null. */
    Supplier<CompletableFuture<?>> fetchFault;

    /** Replaces only a long poll and the check before it, and takes precedence over {@code fetchFault}. */
    Supplier<CompletableFuture<?>> longPollFault;

    Supplier<CompletableFuture<?>> leaseFault;
    /** Starts the handler threads. */
    Executor handlerExecutor;

    private final SimulatedLoop simulatedLoop = new SimulatedLoop(scheduler);
    private final FailureLog failureLog = new FailureLog(scheduler::nowMillis);

    /** Reports what a task throws, as the real loop does. */
    final EventLoop loop = new EventLoop() {
        @Override
        public void execute(Runnable task) {
            simulatedLoop.execute(() -> runAndReport(task));
        }

        @Override
        public void schedule(long delayMillis, Runnable task) {
            simulatedLoop.schedule(delayMillis, () -> runAndReport(task));
        }

        @Override
        public long nowMicros() {
            return simulatedLoop.nowMicros();
        }

        @Override
        public RandomGenerator getRandom() {
            return simulatedLoop.getRandom();
        }

        @Override
        public FailureLog getFailureLog() {
            return failureLog;
        }
    };

    SingleClientFixture(int partitionCount) {
        var network = new SimulatedNetwork(scheduler);
        network.addNode(node);
        RedisTransport simulatedTransport = new SimulatedTransport(network, simulatedLoop, "client");
        RedisTransport transport = (RedisTransport) Proxy.newProxyInstance(
                RedisTransport.class.getClassLoader(),
                new Class<?>[] {RedisTransport.class},
                (_, method, arguments) -> {
                    Supplier<CompletableFuture<?>> fault = findFault(method, arguments);
                    return fault != null ? fault.get() : method.invoke(simulatedTransport, arguments);
                });
        handlerExecutor = loop;
        var engineConfig = new EngineConfig(
                "sim",
                "client",
                List.of(node.address),
                loop.getRandom(),
                32 << 20,
                ProducerTuning.DEFAULT,
                ConsumerTuning.DEFAULT,
                Duration.ofSeconds(30),
                loop,
                task -> handlerExecutor.execute(task));
        engine = runOnLoop(() -> ProtocolEngine.connect(loop, transport, engineConfig));
        runOnLoop(() -> engine.getAdminServices()
                .getStreamAdmin()
                .createStream(
                        STREAM,
                        StreamOptions.defaults().withPartitions(partitionCount).withCopies(1)));
    }

    static SubscriptionConfig createSubscriptionConfig() {
        return SubscriptionConfig.createDefault(STREAM, GROUP).withConcurrency(1);
    }

    /** Returns once the subscription has had time to acquire its partitions. */
    GroupConsumer subscribe(SubscriptionConfig subscriptionConfig, HandlerMode mode) {
        GroupConsumer consumer = runOnLoop(() ->
                CompletableFuture.completedFuture(engine.getConsumerManager().subscribe(subscriptionConfig, mode)));
        scheduler.runFor(1000);
        return consumer;
    }

    /** Spreads the records evenly over the partitions. */
    List<RecordId> publish(int recordCount) {
        return Stream.generate(() -> publishTo(STREAM)).limit(recordCount).toList();
    }

    RecordId publishTo(String stream) {
        return runOnLoop(() -> engine.getProducerManager()
                .getStreamProducer(stream)
                .publish(ProducerRecord.of(null, Map.of("n", "1"), 1, 100), StreamProducer.Mode.ASYNC));
    }

    <T> T runOnLoop(Supplier<CompletableFuture<T>> request) {
        var result = new CompletableFuture<T>();
        loop.execute(() ->
                Futures.addCallbacks(Futures.invokeSafely(request), result::complete, result::completeExceptionally));
        waitUntil(result::isDone, 60_000);
        return result.join();
    }

    void pauseProcess(long millis) {
        simulatedLoop.pause(millis);
    }

    void waitUntil(BooleanSupplier condition, long timeoutMillis) {
        for (long deadlineMillis = scheduler.nowMillis() + timeoutMillis;
                !condition.getAsBoolean();
                scheduler.runFor(1)) {
            assertTrue(
                    scheduler.nowMillis() < deadlineMillis,
                    () -> "timed out with " + (engine == null ? null : engine.getHealth()));
        }
    }

    void waitForProblem(String text, long timeoutMillis) {
        waitUntil(() -> engine.getHealth().problems().toString().contains(text), timeoutMillis);
        assertTrue(engine.getHealth().state() != ClientHealth.State.UP);
    }

    void waitUntilHealthy(long timeoutMillis) {
        waitUntil(() -> engine.getHealth().state() == ClientHealth.State.UP, timeoutMillis);
    }

    void assertHealthyFor(long millis) {
        for (long deadlineMillis = scheduler.nowMillis() + millis;
                scheduler.nowMillis() < deadlineMillis;
                scheduler.runFor(250)) {
            assertEquals(List.of(), engine.getHealth().problems());
        }
    }

    private Supplier<CompletableFuture<?>> findFault(Method method, Object[] arguments) {
        if (method.getReturnType() != CompletableFuture.class) {
            return null;
        }
        Supplier<CompletableFuture<?>> blockingReadFault = longPollFault != null ? longPollFault : fetchFault;
        if (arguments[1] instanceof ScriptCall call) {
            return switch (call.getScript().getConnectionType()) {
                case BULK -> fetchFault;
                case BLOCKING_READ -> blockingReadFault;
                case CONTROL, WRITE -> call.getScript().equals(Script.LEASE) ? leaseFault : null;
            };
        }
        return method.getName().equals("readStreams") ? blockingReadFault : fetchFault;
    }

    private void runAndReport(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException | LinkageError uncaught) {
            failureLog.reportUncaught(uncaught);
        }
    }
}
