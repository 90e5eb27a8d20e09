package io.ringstream.membership.internal.transport;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.ringstream.membership.internal.transport.FrameStats.DropReason;
import io.ringstream.proto.Gossip.Frame;
import io.ringstream.proto.Gossip.Identity;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The connecting side of a connection. It reads the challenge and then writes frames. It writes nothing to a server
 * whose first bytes are not {@code FrameCipher.MAGIC}.
 */
final class OutboundHandler extends ByteToMessageDecoder {
    static final int MAX_QUEUED_BYTES = 4 * 1024 * 1024;

    private static final Logger LOG = LoggerFactory.getLogger(OutboundHandler.class);

    final CompletableFuture<Boolean> closed = new CompletableFuture<>();
    final long createdAt;
    long lastUsedAt;

    private final String address;
    private final Identity self;
    private final ClusterSecret clusterSecret;
    private final FrameStats frameStats;
    private final List<Frame> queuedFrames = new ArrayList<>();
    private long queuedBytes;
    private @Nullable Channel channel;
    private @Nullable FrameCipher cipher;
    private boolean closeAfterFlush;

    OutboundHandler(String address, Identity self, ClusterSecret clusterSecret, FrameStats frameStats, long now) {
        this.address = address;
        this.self = self;
        this.clusterSecret = clusterSecret;
        this.frameStats = frameStats;
        this.createdAt = now;
    }

    boolean isAwaitingChallenge() {
        return channel != null && channel.isActive() && !isEstablished();
    }

    boolean isEstablished() {
        return cipher != null;
    }

    void send(Frame frame) {
        if (channel != null && cipher != null && channel.isWritable()) {
            write(channel, cipher.encrypt(frame.toByteArray()));
            frameStats.recordSent();
        } else if (cipher == null && queuedBytes + frame.getSerializedSize() <= MAX_QUEUED_BYTES) {
            queuedFrames.add(frame);
            queuedBytes += frame.getSerializedSize();
        } else {
            frameStats.recordDrop(DropReason.OVERFLOW, address);
        }
    }

    /** Closes the connection after all queued frames are written. */
    void flushAndClose() {
        closeAfterFlush = true;
        if (channel != null && isEstablished()) {
            var _ = channel.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(ChannelFutureListener.CLOSE);
        }
    }

    void close() {
        if (closed.complete(true) && channel != null) {
            var _ = channel.close();
        }
    }

    void closeWithFailure(Throwable cause) {
        LOG.debug("The connection to the agent at {} failed: {}", address, cause.toString());
        close();
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        channel = context.channel();
        var _ = channel.closeFuture().addListener(done -> closed.complete(true));
    }

    @Override
    protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
        if (isEstablished() || closed.isDone()) {
            if (isEstablished() && in.readByte() == FrameCipher.REJECTED) {
                frameStats.recordDrop(DropReason.UNAUTHENTIC, address);
            }
            in.skipBytes(in.readableBytes());
            close();
        } else if (in.readableBytes() >= Integer.BYTES + FrameCipher.RANDOM_BYTES) {
            if (in.readInt() == FrameCipher.MAGIC) {
                completeHandshake(context.channel(), InboundHandler.readBytes(in, FrameCipher.RANDOM_BYTES));
            } else {
                frameStats.recordDrop(DropReason.MALFORMED, address);
                close();
            }
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        closeWithFailure(cause);
    }

    private void completeHandshake(Channel target, byte[] challenge) {
        byte[] salt = FrameCipher.generateRandomBytes();
        cipher = new FrameCipher(clusterSecret, challenge, salt);
        write(target, salt);
        write(target, cipher.encrypt(self.toByteArray()));
        queuedFrames.forEach(this::send);
        queuedFrames.clear();
        if (closeAfterFlush) {
            flushAndClose();
        }
    }

    private static void write(Channel target, byte[] bytes) {
        var _ = target.writeAndFlush(Unpooled.wrappedBuffer(bytes), target.voidPromise());
    }
}
