package io.ringstream.membership.internal.transport;

import com.google.protobuf.InvalidProtocolBufferException;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.ringstream.membership.internal.codec.FrameCodec;
import io.ringstream.membership.internal.codec.Limits;
import io.ringstream.membership.internal.transport.FrameStats.DropReason;
import io.ringstream.proto.Gossip.Frame;
import io.ringstream.proto.Gossip.Identity;
import java.security.GeneralSecurityException;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The accepting side of a connection. It sends the challenge and then reads frames. Its only other output is the
 * {@code REJECTED} byte.
 */
final class InboundHandler extends ByteToMessageDecoder {
    /** The size limit of the first message, which bounds the memory that an unauthenticated peer can use. */
    static final int MAX_IDENTITY_BYTES = 1024;

    private static final Logger LOG = LoggerFactory.getLogger(InboundHandler.class);

    private final ClusterSecret clusterSecret;
    private final byte[] challenge;
    private final FrameStats frameStats;
    private final BiConsumer<Identity, Frame> frameListener;
    private @Nullable FrameCipher cipher;
    private @Nullable Identity sender;
    private boolean rejected;

    InboundHandler(
            ClusterSecret clusterSecret,
            byte[] challenge,
            FrameStats frameStats,
            BiConsumer<Identity, Frame> frameListener) {
        this.clusterSecret = clusterSecret;
        this.challenge = challenge;
        this.frameStats = frameStats;
        this.frameListener = frameListener;
    }

    boolean isAuthenticated() {
        return sender != null;
    }

    Optional<Identity> getSender() {
        return Optional.ofNullable(sender);
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
        var _ = context.writeAndFlush(
                Unpooled.buffer().writeInt(FrameCipher.MAGIC).writeBytes(challenge));
    }

    @Override
    protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
        if (rejected) {
            in.skipBytes(in.readableBytes());
        } else if (cipher == null) {
            if (in.readableBytes() >= FrameCipher.RANDOM_BYTES) {
                cipher = new FrameCipher(clusterSecret, challenge, readBytes(in, FrameCipher.RANDOM_BYTES));
            }
        } else if (in.readableBytes() >= Integer.BYTES) {
            long length = in.getUnsignedInt(in.readerIndex());
            if (length > (isAuthenticated() ? Limits.MAX_FRAME_BYTES : MAX_IDENTITY_BYTES) + FrameCipher.TAG_BYTES) {
                rejectConnection(context, DropReason.OVERSIZED);
            } else if (in.readableBytes() >= Integer.BYTES + length) {
                handleFrame(context, cipher, readBytes(in.skipBytes(Integer.BYTES), (int) length));
            }
        }
    }

    @Override
    protected void decodeLast(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
        if (in.isReadable() && !rejected) {
            frameStats.recordDrop(DropReason.TRUNCATED, context.channel().remoteAddress());
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        LOG.debug("The connection from {} failed", context.channel().remoteAddress(), cause);
        var _ = context.close();
    }

    private void handleFrame(ChannelHandlerContext context, FrameCipher connectionCipher, byte[] ciphertext) {
        try {
            byte[] message = connectionCipher.decrypt(ciphertext);
            if (sender == null) {
                sender = FrameCodec.decodeIdentity(message);
            } else {
                Frame frame = FrameCodec.decodeFrame(message);
                frameStats.recordReceived();
                frameListener.accept(sender, frame);
            }
        } catch (GeneralSecurityException e) {
            // The reply lets an agent with the wrong key log the cause too.
            var _ = context.writeAndFlush(Unpooled.buffer(1).writeByte(FrameCipher.REJECTED));
            rejectConnection(context, DropReason.UNAUTHENTIC);
        } catch (InvalidProtocolBufferException e) {
            if (isAuthenticated()) {
                // The framing and the nonce are still synchronized, so later frames remain readable.
                frameStats.recordDrop(DropReason.MALFORMED, context.channel().remoteAddress());
            } else {
                rejectConnection(context, DropReason.MALFORMED);
            }
        }
    }

    private void rejectConnection(ChannelHandlerContext context, DropReason reason) {
        rejected = true;
        frameStats.recordDrop(reason, context.channel().remoteAddress());
        var _ = context.close();
    }

    static byte[] readBytes(ByteBuf in, int length) {
        byte[] bytes = new byte[length];
        in.readBytes(bytes);
        return bytes;
    }
}
