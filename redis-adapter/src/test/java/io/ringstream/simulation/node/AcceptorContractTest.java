package io.ringstream.simulation.node;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.rpc.CopyEntriesRpc;
import io.ringstream.internal.transport.NodeException.Kind;
import io.ringstream.internal.transport.Script;
import io.ringstream.internal.transport.ScriptCall;
import io.ringstream.internal.transport.ScriptReply;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The Paxos acceptor scripts. */
class AcceptorContractTest extends NodeContract {

    @Test
    void outOfMemoryNodeRejectsEntriesAndStillVotes() {
        node.exhaustMemory();

        assertRejected(
                Kind.OUT_OF_MEMORY,
                CopyEntriesRpc.createReplicationCall(
                        KEYS, PARTITION, SEGMENT_ID, SEGMENT_ID, Position.START, createEntries(0, 1)));
        assertTrue(runScript(createPrepareCall(1)).readBoolean());
    }

    @Test
    void acceptorKeepsPromiseAndReturnsExactAcceptedValue() {
        byte[] value = {0, -1, ' ', '\n', -128};
        runScript(new ScriptCall(Script.LEARN)
                .addKey(KEYS.getStateKey())
                .addArgument(SEGMENT_ID)
                .addArgument("base"));

        assertTrue(runScript(createPrepareCall(5)).readBoolean());
        assertFalse(runScript(createPrepareCall(5)).readBoolean());
        assertFalse(runScript(createAcceptCall(4, value)).readBoolean());
        assertTrue(runScript(createAcceptCall(5, value)).readBoolean());

        ScriptReply promise = runScript(createPrepareCall(6));
        assertEquals(
                List.of(1L, 6L, SEGMENT_ID, 5L, SEGMENT_ID),
                List.of(
                        promise.readLong(),
                        promise.readLong(),
                        promise.readLong(),
                        promise.readLong(),
                        promise.readLong()));
        assertArrayEquals(value, promise.readBytes());
    }

    private static ScriptCall createAcceptCall(long ballot, byte[] value) {
        return new ScriptCall(Script.ACCEPT)
                .addKey(KEYS.getStateKey())
                .addArgument(ballot)
                .addArgument(SEGMENT_ID)
                .addArgument(value);
    }
}
