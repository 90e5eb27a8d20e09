package io.ringstream.testkit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.ringstream.testkit.LinkRules.Conditions;
import io.ringstream.testkit.LinkRules.Direction;
import io.ringstream.testkit.ProxyRegistry.Route;
import java.util.Random;
import org.jspecify.annotations.Nullable;

/** One proxied connection: the client's socket, the socket to the destination, and a queue for each direction. */
final class ProxyConnection {
    /**
     * The maximum length of earlier request data that a {@link ReplyDropRule} is tested on, in addition to the newest
     * chunk.
     */
    private static final int REQUEST_WINDOW_CHARS = 64 * 1024;

    private final ProxyRegistry registry;
    private final Route route;
    private final SocketChannel client;
    private final SocketChannel server = new NioSocketChannel();
    private final DelayQueueChannel requests;
    private final DelayQueueChannel replies;
    private final StringBuilder pendingRequest = new StringBuilder();
    private @Nullable ReplyDropRule matchedDropRule;
    private boolean connectStarted;
    private boolean blackholed;

    ProxyConnection(ProxyRegistry registry, Route route, SocketChannel client, Random random) {
        this.registry = registry;
        this.route = route;
        this.client = client;
        requests = new DelayQueueChannel(client, server, random, this::filterRequest, this::closeIfFinished);
        replies = new DelayQueueChannel(server, client, random, this::filterReply, this::closeIfFinished);
        installHandler(client, requests, replies);
        installHandler(server, replies, requests);
        client.eventLoop().register(server).addListener(_ -> {});
    }

    Direction getDirection() {
        return registry.getDirection(route);
    }

    /** Applies the current rules, and connects to the destination once the request direction is not cut. */
    void applyRules() {
        requests.setConditions(blackholed ? Conditions.CUT : registry.getRules().getConditions(getDirection()));
        replies.setConditions(
                blackholed
                        ? Conditions.CUT
                        : registry.getRules().getConditions(getDirection().reversed()));
        if (!connectStarted && !requests.isCut()) {
            connectStarted = true;
            server.connect(route.destination()).addListener(connectFuture -> {
                if (!connectFuture.isSuccess()) {
                    close(server);
                    replies.offerEndOfStream();
                }
                requests.forwardDueChunks();
            });
        }
        requests.forwardDueChunks();
        replies.forwardDueChunks();
    }

    /** Stops forwarding permanently, regardless of later rules. */
    void blackhole() {
        blackholed = true;
    }

    /** Aborts both sockets with an RST. */
    void reset() {
        for (SocketChannel channel : new SocketChannel[] {client, server}) {
            if (channel.isActive()) {
                channel.config().setSoLinger(0);
            }
        }
        close();
    }

    private boolean filterRequest(byte[] bytes) {
        if (matchedDropRule == null && registry.hasDropRules()) {
            pendingRequest.delete(0, Math.max(0, pendingRequest.length() - REQUEST_WINDOW_CHARS));
            pendingRequest.append(new String(bytes, ISO_8859_1));
            matchedDropRule = registry.takeMatchingDropRule(getDirection(), pendingRequest.toString());
        }
        return true;
    }

    private boolean filterReply(byte[] bytes) {
        pendingRequest.setLength(0);
        if (matchedDropRule == null) {
            return true;
        }
        // Only the client socket is closed here, so that the server still executes every request that was sent.
        matchedDropRule.replyDropped().complete(null);
        close(client);
        return false;
    }

    private void closeIfFinished() {
        boolean requestsEnded = requests.hasEnded();
        boolean repliesEnded = replies.hasEnded();
        if ((repliesEnded && (requestsEnded || !server.isOpen()))
                || (requestsEnded && !client.isOpen() && matchedDropRule == null)) {
            close();
        }
    }

    private void close() {
        registry.remove(this);
        close(client);
        close(server);
        if (matchedDropRule != null) {
            matchedDropRule
                    .replyDropped()
                    .completeExceptionally(
                            new IllegalStateException("The connection closed before the server replied"));
        }
    }

    private static void close(SocketChannel channel) {
        var _ = channel.close();
    }

    private void installHandler(SocketChannel channel, DelayQueueChannel outgoing, DelayQueueChannel incoming) {
        channel.config().setAllowHalfClosure(true).setTcpNoDelay(true);
        channel.pipeline().addLast(new SimpleChannelInboundHandler<ByteBuf>() {
            @Override
            protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
                outgoing.offer(bytes);
            }

            @Override
            public void channelWritabilityChanged(ChannelHandlerContext context) {
                incoming.forwardDueChunks();
            }

            @Override
            public void userEventTriggered(ChannelHandlerContext context, Object event) {
                if (event instanceof ChannelInputShutdownEvent) {
                    onInputClosed();
                }
            }

            @Override
            public void channelInactive(ChannelHandlerContext context) {
                onInputClosed();
                incoming.forwardDueChunks();
                closeIfFinished();
            }

            @Override
            public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
                close(channel);
            }

            private void onInputClosed() {
                if (connectStarted) {
                    outgoing.offerEndOfStream();
                } else {
                    // The client closed while the link was cut, so no connection to the destination is opened.
                    close();
                }
            }
        });
    }
}
