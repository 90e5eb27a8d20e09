package io.ringstream.testkit;

import static io.ringstream.testkit.FaultNetwork.ANYONE;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

@Timeout(60)
class FaultNetworkTest {
    @RegisterExtension
    final FaultNetwork network = new FaultNetwork();

    @RegisterExtension
    final RedisServers servers = RedisServers.start(0);

    private final List<TestSocket> sockets = new ArrayList<>();
    private ServerSocket listener;
    private InetSocketAddress address;
    private TestSocket socketA;
    private TestSocket socketB;

    @BeforeEach
    void connectAToB() throws IOException {
        listener = new ServerSocket();
        listener.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        address = (InetSocketAddress) listener.getLocalSocketAddress();
        network.name("b", address);
        socketA = connectViaProxy("a", address);
        socketB = acceptAfterProbe();
    }

    @AfterEach
    void closeSockets() throws IOException {
        for (TestSocket socket : sockets) {
            socket.close();
        }
        listener.close();
    }

    @Test
    void cutQueuesBytesAndEndOfStreamUntilHealed() throws IOException {
        network.cut("b", "a");
        socketA.send("request");
        socketB.send("response");
        socketA.socket().shutdownOutput();
        socketA.assertNoData();
        socketB.assertNoData();
        network.heal("a", "b");
        socketB.assertReceives("request");
        socketB.assertEndOfStream();
        socketB.send(", half closed");
        socketB.close();
        socketA.assertReceives("response, half closed");
        socketA.assertEndOfStream();
    }

    @Test
    void oneWayCutDoesNotAffectReverseDirection() throws IOException {
        network.cutOneWay("b", "a");
        socketB.send("blocked");
        socketA.send("forwarded");
        socketB.assertReceives("forwarded");
        socketA.assertNoData();
        network.heal();
        socketA.assertReceives("blocked");
    }

    @Test
    void connectionOpenedDuringCutIsForwardedAfterHealUnlessClosed() throws IOException {
        network.cut("a", "b");
        TestSocket abandoned = connectViaProxy("a", address);
        abandoned.socket().shutdownOutput();
        abandoned.assertEndOfStream();
        connectViaProxy("a", address).send("waited");
        listener.setSoTimeout(TestSocket.NO_DATA_TIMEOUT_MILLIS);
        assertThrows(SocketTimeoutException.class, listener::accept);
        network.heal();
        acceptConnection().assertReceives("waited");
    }

    @Test
    void healOverridesIsolationForOnePair() throws IOException {
        TestSocket socketC = connectViaProxy("c", address);
        TestSocket acceptedFromC = acceptAfterProbe();
        network.isolate("b");
        socketA.send("a");
        socketC.send("c");
        network.heal("c", "b");
        acceptedFromC.assertReceives("c");
        socketB.assertNoData();
    }

    @Test
    void delayAppliesInBothDirectionsAndPreservesOrder() throws IOException {
        network.delay(ANYONE, "b", Duration.ofMillis(100));
        long start = System.nanoTime();
        socketA.send("1");
        socketB.assertReceives("1");
        socketB.send("2");
        socketA.assertReceives("2");
        assertTrue(System.nanoTime() - start >= Duration.ofMillis(200).toNanos());
        socketA.send("slow");
        network.heal();
        socketA.send("fast");
        socketB.assertReceives("slowfast");
    }

    @Test
    void lossDelaysBytesWithoutDroppingThem() throws IOException {
        network.loss("a", "b", 0.2);
        Duration maxLatency = Duration.ZERO;
        for (int i = 0; i < 200 && maxLatency.toMillis() < 200; i++) {
            long start = System.nanoTime();
            socketA.send("packet " + i);
            socketB.assertReceives("packet " + i);
            maxLatency = Duration.ofNanos(System.nanoTime() - start);
        }
        assertTrue(maxLatency.toMillis() >= 200);
    }

    @Test
    void lossRateMatchesProbability() {
        LinkRules.Conditions lossy = new LinkRules.Conditions(false, Duration.ZERO, 0.05);
        Random random = new Random(1);
        int delayedCount = 0;
        for (int i = 0; i < 10_000; i++) {
            delayedCount += lossy.sampleLatency(random).isZero() ? 0 : 1;
        }
        assertEquals(500, delayedCount, 75);
    }

    @Test
    void resetAbortsOnlyOpenConnections() throws IOException {
        socketA.send("up");
        socketB.assertReceives("up");
        network.reset("b", "a");
        assertThrows(SocketException.class, () -> socketA.read(1));
        assertThrows(SocketException.class, () -> socketB.read(1));
        connectViaProxy("a", address).send("again");
        acceptAfterProbe().assertReceives("again");
    }

    @Test
    void strandPermanentlyBlackholesOnlyOpenConnections() throws IOException {
        network.strand("b", "a");
        network.heal();
        socketA.send("request");
        socketB.send("response");
        socketA.assertNoData();
        socketB.assertNoData();
        connectViaProxy("a", address).send("again");
        acceptAfterProbe().assertReceives("again");
    }

    @Test
    void cutAppliesBackPressureWithoutDataLoss() throws Exception {
        byte[] block = new byte[1 << 20];
        new Random(1).nextBytes(block);
        int blockCount = 96;
        AtomicInteger sentCount = new AtomicInteger();
        network.cut("a", "b");
        FutureTask<Void> sender = new FutureTask<>(() -> {
            while (sentCount.incrementAndGet() <= blockCount) {
                socketA.socket().getOutputStream().write(block);
            }
            socketA.close();
            return null;
        });
        new Thread(sender).start();
        await().during(Duration.ofMillis(400)).until(() -> sentCount.get() < blockCount / 2);
        network.heal();
        for (int i = 0; i < blockCount; i++) {
            assertArrayEquals(block, socketB.read(block.length));
        }
        socketB.assertEndOfStream();
        sender.get();
    }

    @Test
    void killedServerRefusesConnectionsUnlessLinkIsCut() throws IOException {
        RedisServer node = servers.add();
        network.name("node", node);
        TestSocket beforeKill = sendPing(node);
        beforeKill.assertReceives("+PONG\r\n");
        node.kill();
        beforeKill.assertEndOfStream();
        assertThrows(ConnectException.class, () -> sendPing(node));

        network.cutOneWay("node", "a");
        TestSocket duringCut = sendPing(node);
        duringCut.assertNoData();
        network.heal();
        duringCut.assertEndOfStream();

        node.restart();
        sendPing(node).assertReceives("+PONG\r\n");
    }

    @Test
    void dropNextReplyExecutesRequestAndDropsOneReply() throws Exception {
        RedisServer node = servers.add();
        network.name("node", node);
        CompletableFuture<Void> dropped = network.dropNextReply(ANYONE, "node", text -> text.contains("INCR"));
        TestSocket client = sendPing(node);
        client.assertReceives("+PONG\r\n");
        client.send("IN");
        client.assertNoData();
        assertFalse(dropped.isDone());
        client.send("CR n\r\n");
        client.assertEndOfStream();
        dropped.get();

        TestSocket retry = connectViaProxy("a", node.socketAddress());
        retry.send("INCR n\r\n");
        retry.assertReceives(":2\r\n");
    }

    @Test
    void healCancelsReplyDropRule() throws IOException {
        CompletableFuture<Void> dropped = network.dropNextReply("a", "b", text -> true);
        network.heal();
        assertTrue(dropped.isCancelled());
        socketA.send("?");
        socketB.assertReceives("?");
        socketB.send("!");
        socketA.assertReceives("!");
    }

    @Test
    void rejectsInvalidArguments() {
        InetSocketAddress wildcardAddress = new InetSocketAddress(address.getPort());
        assertThrows(IllegalArgumentException.class, () -> network.router("a").apply(wildcardAddress));
        assertThrows(IllegalArgumentException.class, () -> network.cut("a", "mistyped"));
        assertThrows(IllegalArgumentException.class, () -> network.router(ANYONE));
        assertThrows(IllegalArgumentException.class, () -> network.loss("a", "b", Double.NaN));
        assertThrows(IllegalArgumentException.class, () -> network.delay("a", "b", Duration.ofMillis(-1)));
    }

    @Test
    void closeTerminatesAllConnections() throws IOException {
        network.close();
        socketA.assertEndOfStream();
        socketB.assertEndOfStream();
        assertThrows(IllegalStateException.class, network::heal);
    }

    private TestSocket sendPing(RedisServer node) throws IOException {
        TestSocket client = connectViaProxy("a", InetSocketAddress.createUnresolved("127.0.0.1", node.port()));
        client.send("PING\r\n");
        return client;
    }

    private TestSocket connectViaProxy(String party, InetSocketAddress destination) throws IOException {
        return registerForClose(new TestSocket(network.router(party).apply(destination)));
    }

    private TestSocket acceptAfterProbe() throws IOException {
        acceptConnection().assertEndOfStream();
        return acceptConnection();
    }

    private TestSocket acceptConnection() throws IOException {
        listener.setSoTimeout(TestSocket.READ_TIMEOUT_MILLIS);
        return registerForClose(new TestSocket(listener.accept()));
    }

    private TestSocket registerForClose(TestSocket socket) {
        sockets.add(socket);
        return socket;
    }
}
