package io.ringstream.testkit;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.socket.SocketChannel;
import io.ringstream.testkit.LinkRules.Conditions;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One direction of a proxied connection. Chunks are queued in order until their {@code dueNanos} has passed and the
 * link is not cut. The end of the stream is queued behind them, because a FIN or RST does not cross a cut link either.
 */
final class DelayQueueChannel {
    /** At this {@code queuedBytes}, reading from {@code source} stops, so TCP applies back-pressure to the sender. */
    private static final int MAX_QUEUED_BYTES = 1 << 20;

    /** Added to {@code queuedBytes} for each chunk, so that the number of small chunks is also bounded. */
    private static final int CHUNK_OVERHEAD_BYTES = 64;

    private final SocketChannel source;
    private final SocketChannel sink;
    private final Random random;
    private final Predicate<byte[]> forwardFilter;
    private final Runnable onEnd;
    private final Queue<Chunk> queue = new ArrayDeque<>();
    private Conditions conditions = Conditions.HEALTHY;
    private @Nullable Future<?> timer;
    private int queuedBytes;
    private boolean sourceEnded;
    private boolean ended;

    /**
     * Creates a queue from {@code source} to {@code sink}.
     *
     * @param forwardFilter tests each chunk just before it is written to {@code sink}; false discards the chunk
     * @param onEnd runs after the end of the stream has been forwarded to {@code sink}
     */
    DelayQueueChannel(
            SocketChannel source, SocketChannel sink, Random random, Predicate<byte[]> forwardFilter, Runnable onEnd) {
        this.source = source;
        this.sink = sink;
        this.random = random;
        this.forwardFilter = forwardFilter;
        this.onEnd = onEnd;
    }

    void setConditions(Conditions newConditions) {
        conditions = newConditions;
    }

    boolean isCut() {
        return conditions.cut();
    }

    boolean hasEnded() {
        return ended;
    }

    void offer(ByteBuf bytes) {
        enqueue(ByteBufUtil.getBytes(bytes));
    }

    void offerEndOfStream() {
        if (!sourceEnded) {
            sourceEnded = true;
            enqueue(new byte[0]);
        }
    }

    /**
     * Forwards the chunks that are due. Must be called whenever the queue, the conditions or the sink's writability
     * change.
     */
    void forwardDueChunks() {
        while (!queue.isEmpty() && !isCut() && isSinkWritable()) {
            long waitNanos = queue.element().dueNanos - System.nanoTime();
            if (waitNanos > 0) {
                scheduleForward(waitNanos);
                break;
            }
            byte[] bytes = queue.remove().bytes;
            queuedBytes -= bytes.length + CHUNK_OVERHEAD_BYTES;
            writeToSink(bytes);
        }
        if (source.isActive()) {
            source.config().setAutoRead(queuedBytes < MAX_QUEUED_BYTES);
        }
    }

    private void enqueue(byte[] bytes) {
        queue.add(new Chunk(
                bytes, System.nanoTime() + conditions.sampleLatency(random).toNanos()));
        queuedBytes += bytes.length + CHUNK_OVERHEAD_BYTES;
        forwardDueChunks();
    }

    /** A closed sink counts as writable, so that its chunks are dequeued and discarded. */
    private boolean isSinkWritable() {
        return !sink.isOpen() || (sink.isActive() && sink.isWritable());
    }

    private void writeToSink(byte[] bytes) {
        if (bytes.length == 0) {
            sink.writeAndFlush(Unpooled.EMPTY_BUFFER)
                    .addListener(_ -> sink.shutdownOutput().addListener(_ -> {
                        ended = true;
                        onEnd.run();
                    }));
        } else if (sink.isOpen() && forwardFilter.test(bytes)) {
            sink.writeAndFlush(Unpooled.wrappedBuffer(bytes)).addListener(ChannelFutureListener.CLOSE_ON_FAILURE);
        }
    }

    private void scheduleForward(long delayNanos) {
        if (timer == null) {
            Runnable task = () -> {
                timer = null;
                forwardDueChunks();
            };
            timer = source.eventLoop().schedule(task, delayNanos, TimeUnit.NANOSECONDS);
        }
    }

    /** An empty {@code bytes} array marks the end of the stream. */
    private static final class Chunk {
        final byte[] bytes;
        final long dueNanos;

        Chunk(byte[] bytes, long dueNanos) {
            this.bytes = bytes;
            this.dueNanos = dueNanos;
        }
    }
}
