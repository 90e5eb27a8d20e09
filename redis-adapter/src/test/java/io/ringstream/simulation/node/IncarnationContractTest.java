package io.ringstream.simulation.node;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.rpc.ConditionalFetchRpc;
import io.ringstream.internal.rpc.FetchRpc;
import io.ringstream.internal.rpc.NodeInfo;
import io.ringstream.internal.transport.NodeException;
import io.ringstream.internal.transport.NodeException.Kind;
import io.ringstream.internal.transport.RedisTransport;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** Node initialization and the incarnation check. */
class IncarnationContractTest extends NodeContract {

    @Test
    void initializationPersistsUntilFlush() {
        assertEquals(incarnation, node.runOnLoop(() -> node.getClient().initializeNode(node.getAddress(), "c1", 2)));
        assertThrows(
                CompletionException.class,
                () -> node.runOnLoop(() -> node.getClient().initializeNode(node.getAddress(), "c2", 2)));

        node.flush();

        assertRejected(Kind.INCARNATION_MISMATCH, createPrepareCall(1));
        assertFalse(node.runOnLoop(() -> node.getClient().describeNode(node.getAddress(), false))
                .isInitialized());
    }

    @Test
    void delayedBootstrapDoesNotInitializeFlushedNode() {
        node.flush();
        NodeInfo outdatedInfo = new NodeInfo(node.getAddress(), 1, "", "", "", "", 0, 0, 0, null, true, true, false);

        assertThrows(
                CompletionException.class,
                () -> node.runOnLoop(
                        () -> node.getClient().initializeFirstNode(outdatedInfo, "other-cluster", new byte[] {1})));

        assertFalse(node.runOnLoop(() -> node.getClient().describeNode(node.getAddress(), false))
                .isInitialized());
    }

    @Test
    void restartKeepsDataAndChangesIncarnation() {
        copyEntries(0, 2);

        node.kill();
        assertRejected(Kind.CONNECTION_REFUSED, createPrepareCall(1));
        node.restart();

        assertRejected(Kind.INCARNATION_MISMATCH, createPrepareCall(1));
        assertNotEquals(incarnation, node.runOnLoop(() -> node.getClient().initializeNode(node.getAddress(), "c1", 2)));
        assertEquals(List.of(1L, 2L), listOffsets(readRange(0, 9, 10, MAX_READ_BYTES)));
    }

    @Test
    void readsFromAnotherServerProcessAreRejected() {
        copyEntries(0, 2);
        RedisTransport transport = node.getClient().transport();
        String address = node.getAddress();
        List<Function<String, CompletableFuture<?>>> reads = List.of(
                runId -> transport.readRange(
                        address, runId, REPLICA_KEY, Position.START, Position.END, 10, MAX_READ_BYTES),
                runId -> transport.readReverseRange(
                        address, runId, REPLICA_KEY, Position.START, Position.END, 10, MAX_READ_BYTES),
                runId -> transport.readStreams(
                        address, runId, Map.of(REPLICA_KEY, Position.START), 10, MAX_READ_BYTES, 20));

        for (var read : reads) {
            assertAcceptsOnly(incarnation.substring(incarnation.indexOf(':') + 1), "other", read);
        }
    }

    @Test
    void fetchScriptsReturnEntriesOnlyFromExpectedIncarnation() {
        copyEntries(0, 2);
        var fetchRpc = new FetchRpc(node.getClient().transport(), KEYS);
        var conditionalRpc = new ConditionalFetchRpc(node.getClient().transport(), KEYS);
        FetchRpc.ReplicaKeys keys = fetchRpc.encodeKeys(PARTITION, SEGMENT_ID);
        var fullRequests = List.of(new FetchRpc.ReplicaRequest(keys, Position.START, FetchRpc.ALWAYS_INLINE));
        var conditionalRequests = List.of(new ConditionalFetchRpc.ReplicaRequest(keys, Position.START, 0));
        String laterIncarnation = "9" + incarnation;

        assertAcceptsOnly(
                incarnation,
                laterIncarnation,
                expected -> fetchRpc.fetch(
                        node.getAddress(),
                        new FetchRpc.Request(expected, fullRequests, false, Position.END, 10, 10, MAX_READ_BYTES)));
        assertAcceptsOnly(
                incarnation,
                laterIncarnation,
                expected -> conditionalRpc.fetchBeforeLongPoll(
                        new NodeState(1, node.getAddress(), expected, true, false, 1, ""),
                        conditionalRequests,
                        10,
                        MAX_READ_BYTES));
    }

    private void assertAcceptsOnly(String accepted, String rejected, Function<String, CompletableFuture<?>> read) {
        node.runOnLoop(() -> Futures.toVoid(read.apply(accepted)));
        CompletionException failure = assertThrows(
                CompletionException.class, () -> node.runOnLoop(() -> Futures.toVoid(read.apply(rejected))));
        assertTrue(NodeException.hasKind((NodeException) failure.getCause(), Kind.INCARNATION_MISMATCH));
    }
}
