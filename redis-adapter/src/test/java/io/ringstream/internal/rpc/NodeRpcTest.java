package io.ringstream.internal.rpc;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.transport.NodeException;
import io.ringstream.internal.transport.Script;
import io.ringstream.internal.transport.lettuce.ConnectionConfig;
import io.ringstream.internal.transport.lettuce.ConnectionFactory;
import io.ringstream.internal.transport.lettuce.LettuceTransport;
import io.ringstream.testkit.RedisServer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class NodeRpcTest {
    private static final RedisKeys KEYS = new RedisKeys("shop");
    private static final String CLUSTER_ID = "c1";

    private static RedisServer server;
    private static ConnectionFactory connectionFactory;
    private static NodeRpc rpc;
    private String incarnation;

    @BeforeAll
    static void connect() {
        server = RedisServer.start();
        connectionFactory = new ConnectionFactory(
                new ConnectionConfig(() -> null, false, null, null, UnaryOperator.identity(), 10_000));
        rpc = new NodeRpc(new LettuceTransport(connectionFactory), KEYS);
    }

    @AfterAll
    static void disconnect() {
        connectionFactory.close();
        server.close();
    }

    @BeforeEach
    void initializeNode() {
        server.call("FLUSHALL");
        incarnation = callOnLoop(() -> rpc.describeNode(server.address(), false)
                .thenCompose(info -> rpc.initializeNode(info, CLUSTER_ID, 2, "")));
    }

    @Test
    void decommissionKeepsClusterIdAndDeletesAgentRegistry() {
        server.call("HSET", KEYS.getAgentsKey(), "agent", "registration");

        callOnLoop(() -> rpc.decommissionNode(server.address(), CLUSTER_ID, incarnation));

        NodeInfo info = callOnLoop(() -> rpc.describeNode(server.address(), false));
        assertEquals(CLUSTER_ID, info.clusterId());
        assertEquals(NodeInfo.REMOVED_INCARNATION, info.incarnation());
        assertEquals("0", server.call("EXISTS", KEYS.getAgentsKey()));
    }

    @Test
    void decommissionOfAnotherIncarnationIsRejected() {
        NodeException failure = captureFailure(() -> rpc.decommissionNode(server.address(), CLUSTER_ID, "stale"));

        assertTrue(NodeException.hasKind(failure, NodeException.Kind.INCARNATION_MISMATCH), failure::getMessage);
        assertEquals(
                incarnation,
                callOnLoop(() -> rpc.describeNode(server.address(), false)).incarnation());
    }

    @Test
    void scriptErrorNamesFileAndLine() {
        server.call("SET", KEYS.getCanaryKey(), "not a hash");
        long precedingLineCount = Script.readSource(Script.class, "write_canary")
                .lines()
                .takeWhile(line -> !line.contains("'HMGET'"))
                .count();

        String message = captureFailure(() -> rpc.writeCanary(server.address(), CLUSTER_ID, incarnation))
                .getMessage();

        assertTrue(message.contains("write_canary.lua:" + (precedingLineCount + 1) + "."), message);
    }

    private static NodeException captureFailure(Supplier<CompletableFuture<Void>> call) {
        return assertInstanceOf(
                NodeException.class,
                assertThrows(CompletionException.class, () -> callOnLoop(call)).getCause());
    }

    private static <T> T callOnLoop(Supplier<CompletableFuture<T>> call) {
        return Futures.completedVoid()
                .thenComposeAsync(_ -> call.get(), connectionFactory.getLoop())
                .join();
    }
}
