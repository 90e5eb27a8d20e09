package io.ringstream.simulation.node;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.internal.transport.EntryPage;
import io.ringstream.internal.transport.RedisTransport;
import io.ringstream.internal.transport.Script;
import io.ringstream.internal.transport.ScriptCall;
import io.ringstream.internal.transport.ScriptReply;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Copying, reading and trimming the entries of a replica. */
class ReplicaContractTest extends NodeContract {

    @Test
    void copySkipsExistingEntriesAndRejectsGap() {
        assertEquals(toPosition(3), copyEntries(0, 3));
        assertEquals(toPosition(5), copyEntries(1, 5));
        assertEquals(toPosition(5), copyEntries(7, 9));

        assertEquals(List.of(1L, 2L, 3L, 4L, 5L), listOffsets(readRange(0, 9, 10, MAX_READ_BYTES)));
    }

    @Test
    void rangeExcludesStartAndReportsTruncation() {
        copyEntries(0, 5);

        assertEquals(List.of(3L, 4L), listOffsets(readRange(2, 4, 10, MAX_READ_BYTES)));
        assertFalse(readRange(2, 4, 10, MAX_READ_BYTES).truncated());
        assertTrue(readRange(2, 4, 2, MAX_READ_BYTES).truncated());
        assertEquals(List.of(1L), listOffsets(readRange(0, 5, 10, 1)));
        assertTrue(readRange(0, 5, 10, 1).truncated());
        assertEquals(EntryPage.EMPTY, readRange(5, 9, 10, MAX_READ_BYTES));
        assertEquals(
                List.of(4L, 3L),
                listOffsets(node.runOnLoop(() -> node.getClient()
                        .transport()
                        .readReverseRange(
                                node.getAddress(),
                                RedisTransport.ANY_RUN_ID,
                                REPLICA_KEY,
                                toPosition(1),
                                toPosition(4),
                                2,
                                MAX_READ_BYTES))));
    }

    @Test
    void blockingReadReturnsNextEntryOrTimesOut() {
        copyEntries(0, 1);
        assertEquals(Map.of(), node.runOnLoop(() -> readBlocking(1, 20)));

        Map<String, EntryPage> pages = node.runOnLoop(() -> readBlocking(1, 30_000)
                .thenCombine(
                        node.getClient().loop().sleep(20).thenCompose(_ -> sendScript(createCopyCall(1, 2))),
                        (read, _) -> read));

        assertEquals(List.of(2L), listOffsets(pages.get(REPLICA_KEY)));
    }

    @Test
    void trimDeletesExactlyUpToLogStart() {
        copyEntries(0, 250);

        runScript(new ScriptCall(Script.TRIM)
                .addKey(KEYS.getMetaKey(PARTITION))
                .addKey(REPLICA_KEY)
                .addKey(KEYS.getSizeIndexKey(PARTITION, SEGMENT_ID))
                .addArgument(SEGMENT_ID)
                .addArgument(toPosition(248)));

        assertEquals(List.of(249L, 250L), listOffsets(readRange(0, 250, 10, MAX_READ_BYTES)));
        ScriptReply status = runScript(createFenceCall(0));
        assertTrue(status.readBoolean());
        assertEquals(toPosition(250), status.readPosition());
    }

    private CompletableFuture<Map<String, EntryPage>> readBlocking(long offset, long blockMillis) {
        return node.getClient()
                .transport()
                .readStreams(
                        node.getAddress(),
                        RedisTransport.ANY_RUN_ID,
                        Map.of(REPLICA_KEY, toPosition(offset), "other", toPosition(0)),
                        10,
                        MAX_READ_BYTES,
                        blockMillis);
    }
}
