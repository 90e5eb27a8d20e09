package io.ringstream.internal.transport.lettuce;

import io.lettuce.core.resource.NettyCustomizer;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.flush.FlushConsolidationHandler;
import java.net.SocketException;

/** Adds Ringstream's handlers and buffer settings to each channel that Lettuce has initialized. */
final class ChannelCustomizer implements NettyCustomizer {
    private static final int MAX_COMMANDS_PER_FLUSH = 64;
    private static final int MIN_READ_BYTES = 64;
    private static final int INITIAL_READ_BYTES = 2048;

    /** Each read of a bulk reply wakes the server to send more, so this exceeds Netty's default of 64 KB. */
    private static final int MAX_READ_BYTES = 512 << 10;

    private static final int MAX_READS_PER_ITERATION = 4;

    @Override
    public void afterChannelInitialized(Channel channel) {
        TlsHandshakeGate.addTo(channel);
        TransferMonitor.addInstallerTo(channel);
        channel.pipeline().addLast(new StagedAppendCommand.IntermediateReplyHandler());
        // The commands of one event loop iteration share a system call.
        channel.pipeline().addFirst(new FlushConsolidationHandler(MAX_COMMANDS_PER_FLUSH, true));
        channel.pipeline().addFirst(new CloseOnSocketError());
        channel.config().setAllocator(BufferAllocators.SHARED);
        channel.config()
                .setRecvByteBufAllocator(
                        new AdaptiveRecvByteBufAllocator(MIN_READ_BYTES, INITIAL_READ_BYTES, MAX_READ_BYTES)
                                .maxMessagesPerRead(MAX_READS_PER_ITERATION));
    }

    /** Turns a reset into a plain close. Lettuce would log a stack trace for each idle connection to a server that crashes. */
    private static final class CloseOnSocketError extends ChannelInboundHandlerAdapter {
        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            if (cause instanceof SocketException) {
                var _ = context.close();
            } else {
                context.fireExceptionCaught(cause);
            }
        }
    }
}
