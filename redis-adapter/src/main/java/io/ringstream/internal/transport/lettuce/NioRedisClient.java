package io.ringstream.internal.transport.lettuce;

import io.lettuce.core.ConnectionBuilder;
import io.lettuce.core.ConnectionEvents;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.EventLoopGroupProvider;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.util.AttributeKey;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.EventExecutorGroup;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.ImmediateEventExecutor;
import java.net.SocketAddress;
import java.util.concurrent.TimeUnit;
import reactor.core.publisher.Mono;

/**
 * A Lettuce client that always uses NIO. Lettuce selects any native transport on the class path, and has only a global
 * switch for that. A native transport copies every pending write into direct memory, whatever {@link BufferAllocators} allocates.
 */
final class NioRedisClient extends RedisClient {
    /** {@code group} comes from {@link #createEventLoopGroup}. The caller shuts it down, and {@link #getResources} too. */
    NioRedisClient(ClientResources.Builder resources, EventLoopGroup group) {
        this(resources
                .eventLoopGroupProvider(new FixedGroupProvider(group))
                .eventExecutorGroup(group)
                .build());
    }

    private NioRedisClient(ClientResources resources) {
        super(resources, new RedisURI());
    }

    @SuppressWarnings("deprecation") // Netty 4.1 lacks the replacement.
    static EventLoopGroup createEventLoopGroup() {
        return new io.netty.channel.nio.NioEventLoopGroup(1, new DefaultThreadFactory("ringstream-loop", true));
    }

    @Override
    @SuppressWarnings("unchecked") // Each value comes from the map entry of its own key.
    protected void connectionBuilder(
            Mono<SocketAddress> address, ConnectionBuilder builder, ConnectionEvents events, RedisURI uri) {
        super.connectionBuilder(address, builder, events, uri);
        // A bootstrap's channel type cannot be set twice, so its other settings are copied to a new bootstrap.
        var original = builder.bootstrap().config();
        Bootstrap bootstrap = new Bootstrap().group(original.group()).channel(NioSocketChannel.class);
        original.options().forEach((option, value) -> bootstrap.option((ChannelOption<Object>) option, value));
        original.attrs().forEach((key, value) -> bootstrap.attr((AttributeKey<Object>) key, value));
        builder.bootstrap(bootstrap);
    }

    /** Returns {@code group} for every transport, and never shuts it down. */
    private record FixedGroupProvider(EventLoopGroup group) implements EventLoopGroupProvider {
        @Override
        @SuppressWarnings("unchecked") // Lettuce uses the result only as an EventLoopGroup.
        public <T extends EventLoopGroup> T allocate(Class<T> type) {
            return (T) group;
        }

        @Override
        public int threadPoolSize() {
            return 1;
        }

        @Override
        public Future<Boolean> release(EventExecutorGroup released, long quietPeriod, long timeout, TimeUnit unit) {
            return ImmediateEventExecutor.INSTANCE.newSucceededFuture(true);
        }

        @Override
        public Future<Boolean> shutdown(long quietPeriod, long timeout, TimeUnit unit) {
            return ImmediateEventExecutor.INSTANCE.newSucceededFuture(true);
        }
    }
}
