package io.ringstream.simulation.node;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.rpc.CopyEntriesRpc;
import io.ringstream.internal.rpc.RedisKeys;
import io.ringstream.internal.transport.ByteSlice;
import io.ringstream.internal.transport.EntryPage;
import io.ringstream.internal.transport.NodeException;
import io.ringstream.internal.transport.NodeException.Kind;
import io.ringstream.internal.transport.RedisTransport;
import io.ringstream.internal.transport.Script;
import io.ringstream.internal.transport.ScriptCall;
import io.ringstream.internal.transport.ScriptReply;
import io.ringstream.internal.transport.StreamEntry;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** Initializes one node for each test, and builds and runs script calls on it. */
abstract class NodeTestBase {

    static final RedisKeys KEYS = new RedisKeys("contract");
    static final PartitionId PARTITION = new PartitionId("commandes-été", 7, 0);
    static final long SEGMENT_ID = 1_800_000_000_000_005L;
    static final String REPLICA_KEY = KEYS.getReplicaKey(PARTITION, SEGMENT_ID);
    static final long TIMESTAMP_MILLIS = 1_800_000_000_123L;
    static final int MAX_READ_BYTES = 1 << 20;
    String incarnation;
    NodeFixture node;

    abstract NodeFixture createFixture();

    @BeforeEach
    void initializeNode() {
        node = createFixture();
        incarnation = node.runOnLoop(() -> node.getClient().initializeNode(node.getAddress(), "c1", 2));
    }

    @AfterEach
    void closeNode() {
        node.close();
    }

    void assertOnlyFirstEntryIsStored() {
        assertEquals(List.of(1L), listOffsets(readRange(0, 9, 10, MAX_READ_BYTES)));
        ScriptReply status = runScript(createFenceCall(0));
        assertTrue(status.readBoolean());
        assertEquals(toPosition(1), status.readPosition());
    }

    /** Returns a staged append of one record, as a follower receives it. */
    static ScriptCall createStagedAppendCall(long offset, ByteSlice value) {
        return new ScriptCall(Script.APPEND_STAGED)
                .addKey(KEYS.getNotificationStreamKey())
                .addArgument("w1")
                .addKey(KEYS.getMetaKey(PARTITION))
                .addKey(REPLICA_KEY)
                .addKey(KEYS.getSizeIndexKey(PARTITION, SEGMENT_ID))
                .addKey(KEYS.getStagingKey(PARTITION, SEGMENT_ID))
                .addArgument(RedisKeys.getReplicaStateField(SEGMENT_ID))
                .addPackedNumbers(
                        SEGMENT_ID,
                        0,
                        offset,
                        TIMESTAMP_MILLIS,
                        offset,
                        1,
                        1,
                        value.length(),
                        1,
                        offset,
                        0,
                        TIMESTAMP_MILLIS,
                        offset - 1,
                        0)
                .addStagedEntries(
                        KEYS.getStagingKey(PARTITION, SEGMENT_ID).getBytes(UTF_8),
                        REPLICA_KEY.getBytes(UTF_8),
                        TIMESTAMP_MILLIS + "-*",
                        List.of(List.of(ByteSlice.of(new byte[] {'b'}), value)));
    }

    void assertRejected(Kind kind, ScriptCall call) {
        NodeException failure = runExpectingFailure(call);
        // The first call after a crash may fail only because its connection was closed.
        NodeException finalFailure =
                NodeException.hasKind(failure, Kind.NO_RESPONSE) ? runExpectingFailure(call) : failure;
        assertTrue(NodeException.hasKind(finalFailure, kind), finalFailure::getMessage);
        assertFalse(NodeException.mayHaveExecuted(finalFailure));
    }

    NodeException runExpectingFailure(ScriptCall call) {
        return (NodeException)
                assertThrows(CompletionException.class, () -> runScript(call)).getCause();
    }

    ScriptReply runScript(ScriptCall call) {
        return node.runOnLoop(() -> sendScript(call));
    }

    CompletableFuture<ScriptReply> sendScript(ScriptCall call) {
        return node.getClient()
                .transport()
                .evalScript(node.getAddress(), call.withMarker(KEYS.getMarkerKey(), "c1 " + incarnation));
    }

    Position copyEntries(long after, long upTo) {
        // The first call for a replica only registers it.
        runScript(createCopyCall(0, 0));
        ScriptReply reply = runScript(createCopyCall(after, upTo));
        assertTrue(reply.readBoolean());
        return reply.readPosition();
    }

    EntryPage readRange(long after, long upTo, int maxEntries, int maxBytes) {
        return node.runOnLoop(() -> node.getClient()
                .transport()
                .readRange(
                        node.getAddress(),
                        RedisTransport.ANY_RUN_ID,
                        REPLICA_KEY,
                        toPosition(after),
                        toPosition(upTo),
                        maxEntries,
                        maxBytes));
    }

    static ScriptCall createCopyCall(long after, long upTo) {
        return CopyEntriesRpc.createGapFillCall(
                KEYS, PARTITION, SEGMENT_ID, toPosition(after), createEntries(after, upTo), upTo);
    }

    static ScriptCall createPrepareCall(long ballot) {
        return new ScriptCall(Script.PREPARE).addKey(KEYS.getStateKey()).addArgument(ballot);
    }

    static ScriptCall createFenceCall(long fence) {
        return new ScriptCall(Script.FENCE_AND_DESCRIBE)
                .addKey(KEYS.getSessionsKey())
                .addArgument(fence)
                .addKey(KEYS.getMetaKey(PARTITION))
                .addKey(KEYS.getGroupsKey(PARTITION))
                .addKey(REPLICA_KEY)
                .addKey(KEYS.getStagingKey(PARTITION, SEGMENT_ID))
                .addArgument(SEGMENT_ID)
                .addArgument(0)
                .addArgument(1);
    }

    static List<StreamEntry> createEntries(long after, long upTo) {
        return LongStream.rangeClosed(after + 1, upTo)
                .mapToObj(offset ->
                        new StreamEntry(toPosition(offset), List.of(new byte[] {'f'}, new byte[] {(byte) offset})))
                .toList();
    }

    static Position toPosition(long offset) {
        return offset == 0 ? Position.START : new Position(TIMESTAMP_MILLIS, offset);
    }

    static List<Long> listOffsets(EntryPage page) {
        return page.entries().stream().map(entry -> entry.id().offset()).toList();
    }
}
