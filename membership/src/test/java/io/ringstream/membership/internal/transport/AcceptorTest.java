package io.ringstream.membership.internal.transport;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import io.netty.channel.EventLoop;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.ringstream.membership.internal.timing.Timeouts;
import io.ringstream.proto.Gossip.Frame;
import io.ringstream.proto.Gossip.Identity;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class AcceptorTest {
    @Test
    void disconnectAndConnectionRefusalAreReported() throws Exception {
        var group = new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory());
        EventLoop eventLoop = group.next();
        var clusterSecret = new ClusterSecret("test", new byte[32]);
        var timeouts = new Timeouts(1);
        Identity clientIdentity =
                Identity.newBuilder().setId("caller").setAddress("127.0.0.1:1").build();
        var acceptor = new Acceptor(
                eventLoop,
                new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                clusterSecret,
                new FrameStats(),
                timeouts);
        var refused = new CompletableFuture<String>();
        var connectionPool = new ConnectionPool(
                eventLoop,
                clientIdentity,
                clusterSecret,
                new FrameStats(),
                timeouts,
                () -> 0,
                address -> CompletableFuture.completedFuture(acceptor.getAddress()),
                refused::complete);
        var frameSource = new CompletableFuture<Identity>();
        var disconnected = new CompletableFuture<Identity>();
        try {
            eventLoop.execute(() -> {
                acceptor.startAccepting((sender, frame) -> frameSource.complete(sender), disconnected::complete);
                connectionPool.send("server", Frame.newBuilder().setDigest(1).build());
            });
            assertEquals(clientIdentity, frameSource.get(30, SECONDS));
            assertFalse(disconnected.isDone());

            eventLoop.execute(connectionPool::close);

            assertEquals(clientIdentity, disconnected.get(30, SECONDS));
            assertFalse(refused.isDone());

            eventLoop.execute(acceptor::close);
            await().atMost(30, SECONDS).until(() -> {
                eventLoop.execute(() -> connectionPool.send(
                        "server", Frame.newBuilder().setDigest(2).build()));
                return refused.isDone();
            });
            assertEquals("server", refused.get());
        } finally {
            eventLoop.execute(acceptor::close);
            group.shutdownGracefully(0, 1, SECONDS).sync();
        }
    }
}
