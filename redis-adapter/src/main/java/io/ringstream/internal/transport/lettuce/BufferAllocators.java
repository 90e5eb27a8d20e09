package io.ringstream.internal.transport.lettuce;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.util.internal.PlatformDependent;

/**
 * Selects the allocator of all connections. Netty's default is unsuitable: with a heap of 512 MB or less it pools no large
 * buffer, and freeing an unpooled one pauses every thread.
 */
final class BufferAllocators {
    /** Enough for a full publish buffer in flight to two replicas, and the same amount for replies. */
    private static final long MIN_DIRECT_MEMORY_BYTES = 128 << 20;

    /** Uses direct memory unless its limit is too low. That limit defaults to the heap size, but container buildpacks set 10 MB. */
    static final ByteBufAllocator SHARED = PlatformDependent.maxDirectMemory()
                    >= Math.min(MIN_DIRECT_MEMORY_BYTES, Runtime.getRuntime().maxMemory())
            ? PooledByteBufAllocator.DEFAULT
            : new HeapAllocator();

    private BufferAllocators() {}

    private static final class HeapAllocator extends PooledByteBufAllocator {
        @Override
        public ByteBuf ioBuffer() {
            return heapBuffer();
        }

        @Override
        public ByteBuf ioBuffer(int initialCapacity) {
            return heapBuffer(initialCapacity);
        }

        /** If this were true, a channel would copy each outbound buffer into a direct one. */
        @Override
        public boolean isDirectBufferPooled() {
            return false;
        }
    }
}
