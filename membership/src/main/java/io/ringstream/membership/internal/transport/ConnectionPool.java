package io.ringstream.membership.internal.transport;

import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.flush.FlushConsolidationHandler;
import io.ringstream.membership.internal.codec.FrameSender;
import io.ringstream.membership.internal.codec.Limits;
import io.ringstream.membership.internal.timing.Timeouts;
import io.ringstream.membership.internal.transport.FrameStats.DropReason;
import io.ringstream.proto.Gossip.Frame;
import io.ringstream.proto.Gossip.Identity;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongSupplier;

/** Holds one outbound connection per address, which the first frame for that address opens. */
public final class ConnectionPool implements FrameSender {
    static final long IDLE_TIMEOUT_MILLIS = 60_000;
    private static final int MAX_CONNECTIONS = 2 * Limits.MAX_MEMBERS;

    private final EventLoop eventLoop;
    private final Identity self;
    private final ClusterSecret clusterSecret;
    private final FrameStats frameStats;
    private final Timeouts timeouts;
    private final LongSupplier clock;
    private final Function<String, CompletableFuture<InetSocketAddress>> addressResolver;
    private final Consumer<String> refusalListener;
    private final Map<String, OutboundHandler> connections = new HashMap<>();
    private boolean draining;

    /** Creates an empty pool. {@code refusalListener} receives each address that refuses a connection. */
    public ConnectionPool(
            EventLoop eventLoop,
            Identity self,
            ClusterSecret clusterSecret,
            FrameStats frameStats,
            Timeouts timeouts,
            LongSupplier clock,
            Function<String, CompletableFuture<InetSocketAddress>> addressResolver,
            Consumer<String> refusalListener) {
        this.eventLoop = eventLoop;
        this.self = self;
        this.clusterSecret = clusterSecret;
        this.frameStats = frameStats;
        this.timeouts = timeouts;
        this.clock = clock;
        this.addressResolver = addressResolver;
        this.refusalListener = refusalListener;
    }

    @Override
    public void send(String address, Frame frame) {
        if (draining) {
            return;
        }
        OutboundHandler connection = connections.get(address);
        if (connection == null || connection.closed.isDone()) {
            if (connection == null && connections.size() >= MAX_CONNECTIONS) {
                frameStats.recordDrop(DropReason.OVERFLOW, address);
                return;
            }
            connection = openConnection(address);
            connections.put(address, connection);
        }
        connection.lastUsedAt = clock.getAsLong();
        connection.send(frame);
    }

    /**
     * Closes the connection to {@code address}, unless it is younger than its setup timeout. TCP retransmits with
     * exponential back-off, so after a long partition a new connection recovers much sooner than the old one.
     */
    public void closeStaleConnection(String address) {
        OutboundHandler connection = connections.get(address);
        if (connection != null && isPastSetupTimeout(connection, clock.getAsLong())) {
            connection.close();
        }
    }

    /** Closes the connections that have exceeded their idle timeout or their setup timeout. */
    public void closeExpiredConnections(long now) {
        for (OutboundHandler connection : List.copyOf(connections.values())) {
            if (connection.isEstablished()
                    ? now - connection.lastUsedAt > IDLE_TIMEOUT_MILLIS
                    : isPastSetupTimeout(connection, now)) {
                connection.close();
            }
        }
        connections.values().removeIf(connection -> connection.closed.isDone());
    }

    /**
     * Stops accepting frames. The result completes when every connection has been flushed and closed, or has failed.
     */
    public CompletableFuture<?> flushAndClose() {
        draining = true;
        connections.values().forEach(OutboundHandler::flushAndClose);
        return CompletableFuture.allOf(connections.values().stream()
                .map(connection -> connection.closed)
                .toArray(CompletableFuture<?>[]::new));
    }

    /** Closes all connections without flushing them. */
    public void close() {
        connections.values().forEach(OutboundHandler::close);
    }

    private boolean isPastSetupTimeout(OutboundHandler connection, long now) {
        return now - connection.createdAt
                > (connection.isAwaitingChallenge()
                        ? timeouts.handshakeTimeoutMillis()
                        : timeouts.connectTimeoutMillis());
    }

    private OutboundHandler openConnection(String address) {
        OutboundHandler connection = new OutboundHandler(address, self, clusterSecret, frameStats, clock.getAsLong());
        var _ = addressResolver
                .apply(address)
                .whenCompleteAsync(
                        (target, failure) -> {
                            if (failure != null) {
                                connection.closeWithFailure(failure);
                            } else if (!connection.closed.isDone()) {
                                connect(connection, address, target);
                            }
                        },
                        eventLoop);
        return connection;
    }

    private void connect(OutboundHandler connection, String address, InetSocketAddress target) {
        var _ = new Bootstrap()
                .group(eventLoop)
                .channelFactory(NioSocketChannel::new)
                .disableResolver()
                .option(ChannelOption.TCP_NODELAY, true)
                .option(
                        ChannelOption.WRITE_BUFFER_WATER_MARK,
                        new WriteBufferWaterMark(
                                OutboundHandler.MAX_QUEUED_BYTES / 2, OutboundHandler.MAX_QUEUED_BYTES))
                .handler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        channel.pipeline().addLast(new FlushConsolidationHandler(64, true), connection);
                    }
                })
                .connect(target)
                .addListener(connected -> {
                    if (!connected.isSuccess()) {
                        connection.closeWithFailure(connected.cause());
                        if (connected.cause() instanceof ConnectException) {
                            refusalListener.accept(address);
                        }
                    }
                });
    }
}
