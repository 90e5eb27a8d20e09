package io.ringstream.internal.transport.lettuce;

import io.lettuce.core.protocol.DecodeBufferPolicy;
import io.netty.buffer.ByteBuf;

/**
 * Compacts Lettuce's decode buffer once for each socket read, which keeps it within the CPU cache. The default policy lets bulk
 * replies grow it to megabytes, and Lettuce's other policies move the unread bytes after every reply.
 */
final class CompactingDecodePolicy implements DecodeBufferPolicy {
    @Override
    public void afterCommandDecoded(ByteBuf buffer) {}

    @Override
    public void afterPartialDecode(ByteBuf buffer) {
        buffer.discardReadBytes();
    }

    @Override
    public void afterDecoding(ByteBuf buffer) {
        buffer.discardReadBytes();
    }
}
