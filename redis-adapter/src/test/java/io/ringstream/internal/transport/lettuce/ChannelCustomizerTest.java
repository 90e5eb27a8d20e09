package io.ringstream.internal.transport.lettuce;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.embedded.EmbeddedChannel;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ChannelCustomizerTest {
    private final EmbeddedChannel channel = new EmbeddedChannel();

    @BeforeEach
    void customizeChannel() {
        new ChannelCustomizer().afterChannelInitialized(channel);
    }

    @Test
    void largeBufferIsPooled() {
        long pinnedBytesBefore = PooledByteBufAllocator.DEFAULT.pinnedDirectMemory();

        ByteBuf buffer = channel.alloc().directBuffer(1 << 20);

        assertEquals(pinnedBytesBefore + (1 << 20), PooledByteBufAllocator.DEFAULT.pinnedDirectMemory());
        buffer.release();
    }

    @Test
    void fullReadsGrowReceiveBufferToItsLimit() {
        var handle = channel.config().getRecvByteBufAllocator().newHandle();
        handle.reset(channel.config());
        for (int readIndex = 0; readIndex < 10; readIndex++) {
            int bufferBytes = handle.guess();
            handle.attemptedBytesRead(bufferBytes);
            handle.lastBytesRead(bufferBytes);
        }

        ByteBuf buffer = handle.allocate(UnpooledByteBufAllocator.DEFAULT);

        assertEquals(512 << 10, buffer.writableBytes());
        assertEquals(0, buffer.readableBytes());
        buffer.release();
    }
}
