package io.ringstream.membership;

import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.ringstream.membership.internal.codec.Limits;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** An agent's five daemon threads. All except the event loop start with their first task. */
final class AgentExecutors {
    private static final int QUEUE_CAPACITY = 4 * Limits.MAX_ENDPOINTS;

    private final EventLoopGroup group = createEventLoopGroup();

    /** Owns all sockets and all protocol state, and runs no user code. */
    final EventLoop eventLoop = group.next();

    final ThreadPoolExecutor listenerExecutor = createExecutor("listener");
    final ThreadPoolExecutor probeExecutor = createExecutor("probe");
    final ThreadPoolExecutor lookupExecutor = createExecutor("lookup");

    /** Separate from {@code lookupExecutor}, so that a blocked DNS query for a seed delays no connection. */
    final ThreadPoolExecutor seedLookupExecutor = createExecutor("seeds");

    private final List<Runnable> closeActions = new CopyOnWriteArrayList<>();

    /** Registers an action that closes sockets. Netty 4.2 leaves them open if it is shut down while it runs tasks. */
    void closeOnStop(Runnable closeAction) {
        closeActions.add(closeAction);
    }

    /** Stops all threads, and waits for the event loop only. A running listener is not interrupted. */
    void stop(long timeoutMillis) {
        closeActions.forEach(eventLoop::execute);
        for (ThreadPoolExecutor executor :
                List.of(listenerExecutor, probeExecutor, lookupExecutor, seedLookupExecutor)) {
            executor.shutdown();
            executor.getQueue().clear();
        }
        group.shutdownGracefully(0, timeoutMillis, TimeUnit.MILLISECONDS).awaitUninterruptibly(timeoutMillis);
    }

    // The replacement for NioEventLoopGroup exists only in Netty 4.2, and an application may use 4.1.
    @SuppressWarnings("deprecation")
    private static EventLoopGroup createEventLoopGroup() {
        return new io.netty.channel.nio.NioEventLoopGroup(1, new DefaultThreadFactory("ringstream-gossip", true));
    }

    /** A task is discarded if the queue is full. A discarded probe or connection attempt then times out. */
    private static ThreadPoolExecutor createExecutor(String nameSuffix) {
        return new ThreadPoolExecutor(
                1,
                1,
                0,
                TimeUnit.SECONDS,
                new LinkedBlockingQueue<>(QUEUE_CAPACITY),
                new DefaultThreadFactory("ringstream-gossip-" + nameSuffix, true),
                new ThreadPoolExecutor.DiscardPolicy());
    }
}
