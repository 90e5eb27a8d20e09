package io.ringstream.internal.transport.lettuce;

import io.lettuce.core.output.CommandOutput;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.protocol.CommandWrapper;
import io.lettuce.core.protocol.RedisCommand;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import org.jspecify.annotations.Nullable;

/** Detects whether a socket transfers bytes; Lettuce reports only complete replies. Confined to the event loop. */
final class TransferMonitor extends ChannelInboundHandlerAdapter {
    private @Nullable Channel channel;
    private boolean hasReceivedBytes;

    /** The identity hash of the message that waited for the socket at the last poll, or 0, and how much of it was sent. */
    private int blockedMessageHash;

    private long blockedMessageSentBytes;

    /** Lettuce does not expose a connection's channel, so the handler that this adds installs the monitor that a command carries. */
    static void addInstallerTo(Channel channel) {
        channel.pipeline().addLast(new ChannelOutboundHandlerAdapter() {
            @Override
            public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
                var _ = context.write(message, promise);
                if (message instanceof RedisCommand<?, ?, ?> command
                        && CommandWrapper.unwrap(command) instanceof InstallingCommand<?> installingCommand) {
                    context.pipeline().addFirst(installingCommand.monitor).remove(this);
                }
            }
        });
    }

    /** Returns a command without arguments that installs this monitor on the connection that sends it. */
    <T> Command<byte[], byte[], T> createInstallingCommand(CommandType type, CommandOutput<byte[], byte[], T> output) {
        return new InstallingCommand<>(type, output, this);
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        channel = context.channel();
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        hasReceivedBytes = true;
        context.fireChannelRead(message);
    }

    /**
     * Returns true if, since the last poll, bytes were received or a full send buffer has drained. A write that the socket accepts
     * at once is no evidence that the peer is alive.
     */
    boolean pollProgress() {
        ChannelOutboundBuffer outbound =
                channel == null ? null : channel.unsafe().outboundBuffer();
        int messageHash = outbound == null ? 0 : System.identityHashCode(outbound.current());
        long sentBytes = outbound == null ? 0 : outbound.currentProgress();
        boolean hasProgress = hasReceivedBytes
                || (blockedMessageHash != 0
                        && (messageHash != blockedMessageHash || sentBytes != blockedMessageSentBytes));
        hasReceivedBytes = false;
        blockedMessageHash = messageHash;
        blockedMessageSentBytes = sentBytes;
        return hasProgress;
    }

    private static final class InstallingCommand<T> extends Command<byte[], byte[], T> {
        final TransferMonitor monitor;

        InstallingCommand(CommandType type, CommandOutput<byte[], byte[], T> output, TransferMonitor monitor) {
            super(type, output);
            this.monitor = monitor;
        }
    }
}
