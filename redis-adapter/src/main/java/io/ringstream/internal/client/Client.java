package io.ringstream.internal.client;

import io.ringstream.Credentials;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.consume.ConsumerTuning;
import io.ringstream.internal.engine.EngineConfig;
import io.ringstream.internal.engine.ProtocolEngine;
import io.ringstream.internal.produce.ProducerTuning;
import io.ringstream.internal.transport.RedisUri;
import io.ringstream.internal.transport.lettuce.ConnectionConfig;
import io.ringstream.internal.transport.lettuce.ConnectionFactory;
import io.ringstream.internal.transport.lettuce.LettuceTransport;
import io.ringstream.internal.transport.lettuce.NettyEventLoop;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A running {@link ProtocolEngine} with its connections, threads and gossip agent. Thread-safe. */
public final class Client implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(Client.class);

    /** Added to the publish timeout to get the time that closing waits for the engine. */
    private static final long CLOSE_TIMEOUT_MARGIN_MILLIS = 5000;

    private final ConnectionConfig connectionConfig;
    private final ConnectionFactory connectionFactory;
    private final ClientExecutors executors;
    private final BlockingLoopCaller loopCaller;
    private final Instrumentation instrumentation;
    private final Duration publishTimeout;
    private final int maxRecordBytes;
    private final ProtocolEngine engine;

    /** Null for an observer. */
    private final @Nullable AgentGossipClient gossip;

    private final AtomicBoolean shutdownStarted = new AtomicBoolean();
    private final CompletableFuture<Void> shutdownFuture = new CompletableFuture<>();

    private Client(ClientConfig config, ConnectionConfig connectionConfig) {
        this.connectionConfig = connectionConfig;
        this.publishTimeout = config.publishTimeout();
        this.maxRecordBytes = config.maxRecordBytes();
        this.instrumentation = config.telemetry().createInstrumentation(config.clusterName());
        this.connectionFactory = new ConnectionFactory(connectionConfig);
        NettyEventLoop loop = connectionFactory.getLoop();
        this.executors = new ClientExecutors(loop.getFailureLog(), config.handlerExecutor());
        this.loopCaller = new BlockingLoopCaller(loop);
        loop.addTerminationListener(loopCaller::failAll);
        try {
            EngineConfig engineConfig = createEngineConfig(config, executors);
            this.engine = callOnLoop(
                    () -> ProtocolEngine.connect(loop, new LettuceTransport(connectionFactory), engineConfig));
            this.gossip = config.observer() ? null : AgentGossipClient.start(config, engine);
        } catch (RuntimeException | Error failure) {
            stopThreads();
            throw failure;
        }
    }

    /**
     * Joins or creates the cluster, and starts the client as an agent or an observer.
     *
     * @param config the builder's settings
     * @return the running client
     * @throws RingstreamException if the cluster can be neither joined nor created
     * @throws IllegalArgumentException if the settings are incomplete or contradict each other
     */
    public static Client open(ClientConfig config) {
        ProtobufRuntime.requireSupported();
        config.requireAddress();
        config.requireBufferFitsRecord();
        BlockingLoopCaller.requireNotInterrupted();
        var client = new Client(config, config.createConnectionConfig());
        try {
            client.start(config.redis().getNodeLists());
        } catch (RuntimeException | Error failure) {
            client.close();
            throw failure;
        }
        return client;
    }

    private static EngineConfig createEngineConfig(ClientConfig config, ClientExecutors executors) {
        List<RedisUri> nodeLists = config.redis().getNodeLists();
        List<String> addresses = Stream.concat(
                        config.redis().getSeedAddresses().stream(), NodeListResolver.resolveAll(nodeLists).stream())
                .distinct()
                .toList();
        if (addresses.isEmpty() && config.gossip().seeds().isEmpty()) {
            throw new RingstreamException(Reason.UNREACHABLE, NodeListResolver.describeEmpty(nodeLists.getFirst()));
        }
        // Addresses that gossip supplies belong to an existing cluster.
        boolean mayCreateCluster = config.createCluster() && !config.observer() && !addresses.isEmpty();
        var random = new SecureRandom();
        return new EngineConfig(
                config.clusterName(),
                HexFormat.of().toHexDigits(random.nextLong()),
                addresses.isEmpty() ? AgentGossipClient.discoverNodeAddresses(config) : addresses,
                mayCreateCluster ? random : null,
                config.bufferBytes(),
                ProducerTuning.DEFAULT,
                ConsumerTuning.DEFAULT,
                config.publishTimeout(),
                executors.getCallbackExecutor(),
                executors.createHandlerExecutor("default", null));
    }

    private void start(List<RedisUri> nodeLists) {
        NettyEventLoop loop = connectionFactory.getLoop();
        loop.addTerminationListener(this::onLoopTerminated);
        loop.execute(() -> {
            engine.getConsumerManager().setInterceptor(instrumentation);
            engine.getProducerManager().setListener(instrumentation.createProducerListener(loop.getFailureLog()));
            if (gossip == null) {
                engine.startObserver();
            } else {
                engine.startAgent(gossip);
                NodeListResolver.startPolling(
                        nodeLists, loop, executors.getBackgroundExecutor(), engine::updateNodeList);
            }
        });
        if (Thread.currentThread().isInterrupted()) {
            throw new RingstreamException(Reason.INTERRUPTED, "the thread was interrupted while it connected");
        }
        instrumentation.start(this);
    }

    /**
     * Runs an operation on the event loop, and waits for its result.
     *
     * @param <T> the result type
     * @param operation starts the operation; not called if the calling thread is already interrupted
     * @return the operation's result
     * @throws RingstreamException if the operation fails, the thread is interrupted or the client stops
     */
    public <T> T callOnLoop(Supplier<CompletableFuture<T>> operation) {
        return loopCaller.callOnLoop(operation, _ -> {});
    }

    /**
     * Runs an operation that opens a resource on the event loop, and waits for the resource.
     *
     * @param <T> the resource type
     * @param operation starts the operation; not called if the calling thread is already interrupted
     * @param closeResource receives the resource if the caller stops waiting before it is open
     * @return the resource
     * @throws RingstreamException if the operation fails, the thread is interrupted or the client stops
     */
    public <T> T callOnLoop(Supplier<CompletableFuture<T>> operation, Consumer<T> closeResource) {
        return loopCaller.callOnLoop(operation, closeResource);
    }

    /**
     * Reads state that belongs to the event loop, and returns within seconds even if the loop does not run.
     *
     * @param <T> the result type
     * @param query runs on the event loop
     * @param fallback computes the result from a description of the problem if the loop is blocked or has terminated
     * @return the result of {@code query} or {@code fallback}
     * @throws RingstreamException if the thread is interrupted or the client is closed
     */
    public <T> T queryLoop(Supplier<T> query, Function<String, T> fallback) {
        return loopCaller.queryLoop(query, fallback);
    }

    /**
     * Waits for a future that the event loop completes.
     *
     * @param <T> the result type
     * @param future the future
     * @return its result
     * @throws RingstreamException if the future fails, the thread is interrupted or the client stops
     */
    public <T> T awaitResult(CompletableFuture<T> future) {
        return loopCaller.awaitResult(future);
    }

    /**
     * Creates the connection settings for a server outside the cluster, which must not receive the cluster's credentials.
     *
     * @param server the server's address and its own credentials
     * @param sentinelCredentials the credentials for the Sentinels in that address, or null for none
     * @return this client's settings with the credentials and the TLS flag of {@code server}
     */
    public ConnectionConfig createConnectionConfig(RedisUri server, @Nullable Credentials sentinelCredentials) {
        return new ConnectionConfig(
                server::credentials,
                server.tls(),
                connectionConfig.trustManagerFactory(),
                connectionConfig.keyManagerFactory(),
                connectionConfig.addressMapper(),
                connectionConfig.idleTimeoutMillis(),
                connectionConfig.tlsAlgorithms(),
                () -> sentinelCredentials);
    }

    /** {@return the engine, most of whose methods must be called on the event loop} */
    public ProtocolEngine getEngine() {
        return engine;
    }

    /** {@return the maximum size of a record that this client publishes} */
    public int getMaxRecordBytes() {
        return maxRecordBytes;
    }

    /** {@return the gossip agent's advertised address, or null for an observer} */
    public @Nullable String getGossipAddress() {
        return gossip == null ? null : gossip.getAddress();
    }

    /** {@return whether the client has finished closing} */
    public boolean isClosed() {
        return shutdownFuture.isDone();
    }

    /**
     * Rejects an operation that an observer cannot perform.
     *
     * @param operationName completes the message "an observer cannot"
     * @throws IllegalStateException if this client is an observer
     */
    public void requireAgent(String operationName) {
        if (gossip == null) {
            throw new IllegalStateException("an observer cannot " + operationName + "; connect without observer()");
        }
    }

    /** Closes the client. The shutdown waits for handlers and callbacks, so a call from one of them does not wait for it. */
    @Override
    public void close() {
        instrumentation.stop();
        engine.getConsumerManager().closeSubscriptions();
        startShutdown();
        if (!engine.getConsumerManager().isHandlerThread()
                && !engine.getProducerManager().isCallbackThread()) {
            shutdownFuture.join();
        }
    }

    ConnectionConfig getNodeConnectionConfig() {
        return connectionConfig;
    }

    ClientExecutors getExecutors() {
        return executors;
    }

    Instrumentation getInstrumentation() {
        return instrumentation;
    }

    /** Fails everything that waits for the event loop. Its thread has ended, so the calling thread may access its state. */
    private void onLoopTerminated(RingstreamException cause) {
        try {
            engine.getConsumerManager().terminate(cause);
            engine.getProducerManager().stop();
        } finally {
            startShutdown();
        }
    }

    private void startShutdown() {
        if (shutdownStarted.compareAndSet(false, true)) {
            new Thread(this::runShutdown, "ringstream-close").start();
        }
    }

    private void runShutdown() {
        try {
            closeEngine();
        } catch (RingstreamException e) {
            log.warn("The client did not close cleanly", e);
        } finally {
            releaseResources();
        }
    }

    private void closeEngine() {
        // Subscriptions have their own close timeouts, so timeoutMillis starts only after they have closed.
        callOnLoop(engine.getConsumerManager()::close);
        long timeoutMillis = publishTimeout.toMillis() + CLOSE_TIMEOUT_MARGIN_MILLIS;
        callOnLoop(() -> engine.close().completeOnTimeout(null, timeoutMillis, TimeUnit.MILLISECONDS));
        callOnLoop(() -> {
            engine.getProducerManager().stop();
            return Futures.completedVoid();
        });
    }

    private void releaseResources() {
        try {
            if (gossip != null) {
                gossip.close();
            }
        } finally {
            try {
                stopThreads();
            } finally {
                loopCaller.failAll(new RingstreamException(Reason.CLOSED, "the client is closed"));
                shutdownFuture.complete(null);
            }
        }
    }

    private void stopThreads() {
        connectionFactory.close();
        executors.shutdown();
    }
}
