package io.ringstream.membership.internal.transport;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.timeout.IdleStateEvent;
import io.netty.handler.timeout.IdleStateHandler;
import io.ringstream.membership.internal.codec.Addresses;
import io.ringstream.membership.internal.codec.Limits;
import io.ringstream.membership.internal.timing.Timeouts;
import io.ringstream.membership.internal.transport.FrameStats.DropReason;
import io.ringstream.proto.Gossip.Frame;
import io.ringstream.proto.Gossip.Identity;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Accepts connections from other agents, and limits the number and the lifetime of unauthenticated ones. */
public final class Acceptor {
    static final int MAX_UNAUTHENTICATED = 256;
    private static final int MAX_CONNECTIONS = 2 * Limits.MAX_MEMBERS + MAX_UNAUTHENTICATED;

    private final ClusterSecret clusterSecret;
    private final FrameStats frameStats;
    private final Timeouts timeouts;
    private final Channel serverChannel;
    private final Set<Channel> connections = new HashSet<>();

    /** Iteration order is oldest first. */
    private final Map<Channel, InboundHandler> unauthenticated = new LinkedHashMap<>();

    private @Nullable BiConsumer<Identity, Frame> frameListener;
    private Consumer<Identity> disconnectListener = sender -> {};

    /** Binds immediately, but accepts no connection before {@link #startAccepting}. */
    public Acceptor(
            EventLoop eventLoop,
            InetSocketAddress bindAddress,
            ClusterSecret clusterSecret,
            FrameStats frameStats,
            Timeouts timeouts) {
        this.clusterSecret = clusterSecret;
        this.frameStats = frameStats;
        this.timeouts = timeouts;
        ChannelFuture bindFuture = new ServerBootstrap()
                .group(eventLoop)
                .channelFactory(NioServerSocketChannel::new)
                .option(ChannelOption.AUTO_READ, false)
                .childOption(ChannelOption.TCP_NODELAY, true)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        acceptConnection(channel);
                    }
                })
                .bind(bindAddress)
                .awaitUninterruptibly();
        if (!bindFuture.isSuccess()) {
            throw new UncheckedIOException(
                    "cannot listen for gossip on " + Addresses.format(bindAddress) + ": "
                            + bindFuture.cause().getMessage(),
                    new IOException(bindFuture.cause()));
        }
        serverChannel = bindFuture.channel();
    }

    /** Returns the bound address. */
    public InetSocketAddress getAddress() {
        return (InetSocketAddress) serverChannel.localAddress();
    }

    /**
     * Passes each received frame to {@code listener}, and the sender of each closed connection to
     * {@code disconnectListener}.
     */
    public void startAccepting(BiConsumer<Identity, Frame> listener, Consumer<Identity> disconnectListener) {
        this.disconnectListener = disconnectListener;
        frameListener = listener;
        serverChannel.config().setAutoRead(true);
    }

    /** Closes the listening socket and all accepted connections. */
    public void close() {
        frameListener = null;
        var _ = serverChannel.close();
        for (Channel connection : List.copyOf(connections)) {
            var _ = connection.close();
        }
    }

    private void acceptConnection(Channel channel) {
        if (frameListener == null || connections.size() >= MAX_CONNECTIONS) {
            rejectConnection(channel);
            return;
        }
        unauthenticated.values().removeIf(InboundHandler::isAuthenticated);
        if (unauthenticated.size() >= MAX_UNAUTHENTICATED) {
            // Evicting the oldest keeps idle connections from blocking an agent, whose handshake takes one round trip.
            rejectConnection(unauthenticated.keySet().iterator().next());
        }
        InboundHandler handler =
                new InboundHandler(clusterSecret, FrameCipher.generateRandomBytes(), frameStats, frameListener);
        unauthenticated.put(channel, handler);
        connections.add(channel);
        var handshakeTimeout = channel.eventLoop()
                .schedule(
                        () -> {
                            if (!handler.isAuthenticated()) {
                                var _ = channel.close();
                            }
                        },
                        timeouts.handshakeTimeoutMillis(),
                        TimeUnit.MILLISECONDS);
        var _ = channel.closeFuture().addListener(closed -> {
            handshakeTimeout.cancel(false);
            unauthenticated.remove(channel);
            connections.remove(channel);
            handler.getSender().ifPresent(disconnectListener);
        });
        channel.pipeline().addLast(new IdleConnectionCloser(), handler);
    }

    private void rejectConnection(Channel channel) {
        frameStats.recordDrop(DropReason.OVERFLOW, channel.remoteAddress());
        unauthenticated.remove(channel);
        var _ = channel.close();
    }

    /** Closes connections to failed peers. A live peer closes its idle connections after half of this timeout. */
    private static final class IdleConnectionCloser extends IdleStateHandler {
        IdleConnectionCloser() {
            super(2 * ConnectionPool.IDLE_TIMEOUT_MILLIS, 0, 0, TimeUnit.MILLISECONDS);
        }

        @Override
        protected void channelIdle(ChannelHandlerContext context, IdleStateEvent event) {
            var _ = context.close();
        }
    }
}
