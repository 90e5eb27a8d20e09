package io.ringstream.internal.transport.lettuce;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.ssl.SslHandler;

/**
 * Delays {@code channelActive} until the TLS handshake has completed. Without credentials to send, Lettuce would not wait for
 * the handshake, and the reason for a rejected certificate would be lost.
 */
final class TlsHandshakeGate extends ChannelInboundHandlerAdapter {
    private final SslHandler sslHandler;

    private TlsHandshakeGate(SslHandler sslHandler) {
        this.sslHandler = sslHandler;
    }

    /** Does nothing for a channel without TLS. */
    static void addTo(Channel channel) {
        ChannelHandlerContext handlerContext = channel.pipeline().context(SslHandler.class);
        if (handlerContext != null) {
            channel.pipeline()
                    .addAfter(handlerContext.name(), null, new TlsHandshakeGate((SslHandler) handlerContext.handler()));
        }
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
        var _ = sslHandler.handshakeFuture().addListener(handshake -> {
            if (handshake.isSuccess()) {
                context.fireChannelActive();
            } else {
                context.fireExceptionCaught(handshake.cause());
            }
        });
    }
}
