package io.ringstream.internal.transport.lettuce;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.MaintNotificationsConfig;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SocketOptions;
import io.lettuce.core.SslOptions;
import io.lettuce.core.StaticCredentialsProvider;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.protocol.ProtocolVersion;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.DefaultClientResources;
import io.lettuce.core.resource.SocketAddressResolver;
import io.netty.channel.EventLoopGroup;
import io.netty.resolver.DefaultAddressResolverGroup;
import io.netty.util.HashedWheelTimer;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.ringstream.Credentials;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.transport.Address;
import io.ringstream.internal.transport.ConnectionState;
import io.ringstream.internal.transport.NodeAddress;
import io.ringstream.internal.transport.SentinelAddress;
import io.ringstream.internal.transport.ShardAddress;
import io.ringstream.membership.HostResolver;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;

/** Owns the event loop and Lettuce's resources, and opens connections. They never reconnect, since Lettuce would resend commands. */
public final class ConnectionFactory implements AutoCloseable {
    /** Lettuce's handshake timeout must not expire before the timeout for {@link ConnectionState#CONNECTING}. */
    private static final int HANDSHAKE_TIMEOUT_FACTOR = 5;

    private static final long SHUTDOWN_TIMEOUT_MILLIS = 1000;
    private static final long SHUTDOWN_WAIT_MILLIS = 2 * SHUTDOWN_TIMEOUT_MILLIS;

    private final ConnectionConfig config;
    private final EventLoopGroup eventLoopGroup = NioRedisClient.createEventLoopGroup();
    private final RedisClient client;
    private final NettyEventLoop loop;
    private final AddressChangeMonitor addressMonitor;
    private final SlotMapClient slotMapClient;
    private final SentinelClient sentinelClient;

    /** Lettuce uses it only for handshake timeouts, and its default timer would wake ten times a second. */
    private final HashedWheelTimer timer =
            new HashedWheelTimer(new DefaultThreadFactory("ringstream-timer", true), 1, TimeUnit.SECONDS);

    /** Name resolution and the user's callbacks may block. Each task has its own virtual thread, so none delays another. */
    private final ExecutorService connectExecutor = Executors.newThreadPerTaskExecutor(
            Thread.ofVirtual().name("ringstream-connect-", 1).factory());

    private final AtomicInteger initializingChannelCount = new AtomicInteger();
    private volatile boolean isClosed;

    /**
     * Starts the event loop.
     *
     * @param config the settings of every connection
     */
    public ConnectionFactory(ConnectionConfig config) {
        this.config = config;
        loop = new NettyEventLoop(eventLoopGroup.next());
        addressMonitor = new AddressChangeMonitor(loop, connectExecutor, this::probeAddress);
        slotMapClient = new SlotMapClient(loop, new ConnectionPool(this, ConnectionPurpose.CLUSTER_MEMBER));
        sentinelClient = new SentinelClient(loop, new ConnectionPool(this, ConnectionPurpose.SENTINEL));
        ClientResources.Builder resources = DefaultClientResources.builder()
                .timer(timer)
                .eventBus(new NoOpEventBus())
                .addressResolverGroup(DefaultAddressResolverGroup.INSTANCE)
                .nettyCustomizer(new ChannelCustomizer())
                .socketAddressResolver(new SocketAddressResolver() {
                    @Override
                    public SocketAddress resolve(RedisURI uri) {
                        return ((ResolvedUri) uri).socketAddress;
                    }
                });
        client = new NioRedisClient(resources, eventLoopGroup);
        client.setOptions(createClientOptions(config));
    }

    /** {@return the event loop, whose thread also does the I/O of every connection} */
    public NettyEventLoop getLoop() {
        return loop;
    }

    /** Stops the event loop and closes every connection. It blocks for a few seconds at most. */
    @Override
    public void close() {
        isClosed = true;
        loop.stop();
        client.shutdownAsync(0, SHUTDOWN_TIMEOUT_MILLIS, TimeUnit.MILLISECONDS)
                .completeOnTimeout(null, SHUTDOWN_WAIT_MILLIS, TimeUnit.MILLISECONDS)
                .exceptionally(_ -> null)
                .join();
        client.getResources()
                .shutdown(0, SHUTDOWN_TIMEOUT_MILLIS, TimeUnit.MILLISECONDS)
                .awaitUninterruptibly(SHUTDOWN_WAIT_MILLIS);
        eventLoopGroup
                .shutdownGracefully(0, SHUTDOWN_TIMEOUT_MILLIS, TimeUnit.MILLISECONDS)
                .awaitUninterruptibly(SHUTDOWN_WAIT_MILLIS);
        // The loop's tasks can request connections until it has stopped, so connectExecutor is shut down after it.
        connectExecutor.shutdownNow();
        timer.stop();
    }

    SlotMapClient getSlotMapClient() {
        return slotMapClient;
    }

    SentinelClient getSentinelClient() {
        return sentinelClient;
    }

    /** Returns the server to connect to for a node. Call it on the event loop. */
    CompletableFuture<Address> findPrimary(NodeAddress address) {
        return switch (address) {
            case Address server -> completedFuture(server);
            case ShardAddress shard -> slotMapClient.findPrimary(shard);
            case SentinelAddress group -> sentinelClient.findPrimary(group);
        };
    }

    boolean usesTls() {
        return config.tls();
    }

    long getIdleTimeoutMillis() {
        return config.idleTimeoutMillis();
    }

    /** Returns true while Lettuce initializes a channel. That waits for no server, but in a new process loads hundreds of classes. */
    boolean isInitializingChannel() {
        return initializingChannelCount.get() > 0;
    }

    /**
     * Opens and authenticates a connection. The future completes on any thread. It fails without opening a socket if
     * {@code isNeeded} has become false by the time that the address is resolved.
     */
    CompletableFuture<StatefulRedisConnection<byte[], byte[]>> openConnection(
            Address address, BooleanSupplier isNeeded) {
        return openConnection(address, ConnectionPurpose.NODE, isNeeded);
    }

    CompletableFuture<StatefulRedisConnection<byte[], byte[]>> openConnection(
            Address address, ConnectionPurpose purpose, BooleanSupplier isNeeded) {
        return connect(address, purpose, isNeeded).thenApply(TrackedConnection::connection);
    }

    /** Opens a temporary connection, from which {@code addressMonitor} learns which server the address leads to now. */
    private CompletableFuture<?> probeAddress(Address address) {
        return connect(address, ConnectionPurpose.NODE, () -> true).thenCompose(probe -> {
            loop.schedule(config.idleTimeoutMillis(), () -> probe.registration().complete(null));
            return probe.registration().whenComplete((_, _) -> {
                var _ = probe.connection().closeAsync();
            });
        });
    }

    private CompletableFuture<TrackedConnection> connect(
            Address address, ConnectionPurpose purpose, BooleanSupplier isNeeded) {
        return Futures.completedVoid()
                .thenComposeAsync(_ -> resolveAndConnect(address, purpose, isNeeded), connectExecutor)
                .exceptionallyCompose(failure -> ConnectFailures.hidesRealCause(failure)
                        ? connect(address, purpose, isNeeded)
                        : failedFuture(failure));
    }

    /** Runs on {@code connectExecutor}, and blocks until the connection attempt has started. */
    private CompletionStage<TrackedConnection> resolveAndConnect(
            Address address, ConnectionPurpose purpose, BooleanSupplier isNeeded) {
        ResolvedUri uri = resolveUri(address, purpose);
        if (isClosed || !isNeeded.getAsBoolean()) {
            throw new CancellationException();
        }
        initializingChannelCount.incrementAndGet();
        try {
            return client.connectAsync(ByteArrayCodec.INSTANCE, uri)
                    .thenApply(connection -> new TrackedConnection(
                            connection,
                            purpose == ConnectionPurpose.NODE
                                    ? addressMonitor.trackConnection(address, uri.ip, connection)
                                    : Futures.completedVoid()));
        } finally {
            initializingChannelCount.decrementAndGet();
        }
    }

    private ResolvedUri resolveUri(Address address, ConnectionPurpose purpose) {
        InetAddress ip;
        try {
            ip = HostResolver.resolveAll(address.host())[0];
        } catch (UnknownHostException e) {
            throw new CompletionException(e);
        }
        var uri = new ResolvedUri(ip, config.addressMapper().apply(new InetSocketAddress(ip, address.port())));
        uri.setHost(address.host());
        uri.setPort(address.port());
        uri.setDatabase(address.database());
        uri.setSsl(config.tls());
        uri.setTimeout(Duration.ofMillis(config.idleTimeoutMillis()).multipliedBy(HANDSHAKE_TIMEOUT_FACTOR));
        // Without a library name and version, Lettuce sends no CLIENT SETINFO.
        uri.setLibraryName("");
        uri.setLibraryVersion("");
        Credentials credentials = (purpose == ConnectionPurpose.SENTINEL
                        ? config.sentinelCredentialsProvider()
                        : config.credentialsProvider())
                .get();
        if (credentials != null) {
            uri.setCredentialsProvider(new StaticCredentialsProvider(
                    credentials.user(), credentials.password().toCharArray()));
        }
        return uri;
    }

    private static ClientOptions createClientOptions(ConnectionConfig config) {
        return disableMaintenanceNotifications(disableHashIndexQueue(ClientOptions.builder()))
                .autoReconnect(false)
                .decodeBufferPolicy(new CompactingDecodePolicy())
                .protocolVersion(ProtocolVersion.RESP2)
                .pingBeforeActivateConnection(false)
                .timeoutOptions(TimeoutOptions.create())
                .socketOptions(SocketOptions.builder()
                        .connectTimeout(Duration.ofMillis(config.idleTimeoutMillis()))
                        .keepAlive(true)
                        .build())
                .sslOptions(createSslOptions(config))
                .build();
    }

    /** Subscribing to them costs each connection a round trip and an error reply, and delays the timeout of a paused server. */
    private static ClientOptions.Builder disableMaintenanceNotifications(ClientOptions.Builder options) {
        try {
            return options.maintNotificationsConfig(MaintNotificationsConfig.disabled());
        } catch (LinkageError absentOption) {
            // Lettuce 6, which Spring Boot 3 selects, never subscribes to them.
            return options;
        }
    }

    private static ClientOptions.Builder disableHashIndexQueue(ClientOptions.Builder options) {
        try {
            return options.useHashIndexQueue(false);
        } catch (LinkageError absentOption) {
            // Lettuce 6.5, which Spring Boot 3.5.0 selects, has no such queue.
            return options;
        }
    }

    private static SslOptions createSslOptions(ConnectionConfig config) {
        SslOptions.Builder options = SslOptions.builder()
                .jdkSslProvider()
                .protocols(config.tlsAlgorithms().protocols().toArray(String[]::new))
                .cipherSuites(config.tlsAlgorithms().cipherSuites().toArray(String[]::new));
        if (config.trustManagerFactory() != null) {
            options.trustManager(config.trustManagerFactory());
        }
        if (config.keyManagerFactory() != null) {
            options.keyManager(config.keyManagerFactory());
        }
        return options.build();
    }

    /** {@code registration} is the result of {@link AddressChangeMonitor#trackConnection}. */
    private record TrackedConnection(
            StatefulRedisConnection<byte[], byte[]> connection, CompletableFuture<?> registration) {}

    /** Keeps the host name for TLS, beside the {@code ip} that it resolved to and the {@code socketAddress} to connect to. */
    @SuppressWarnings("serial")
    private static final class ResolvedUri extends RedisURI {
        final InetAddress ip;
        final InetSocketAddress socketAddress;

        ResolvedUri(InetAddress ip, InetSocketAddress socketAddress) {
            this.ip = ip;
            this.socketAddress = socketAddress;
        }
    }
}
