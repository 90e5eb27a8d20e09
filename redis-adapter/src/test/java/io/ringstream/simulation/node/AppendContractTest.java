package io.ringstream.simulation.node;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.rpc.RedisKeys;
import io.ringstream.internal.transport.ByteSlice;
import io.ringstream.internal.transport.EntryPage;
import io.ringstream.internal.transport.NodeException.Kind;
import io.ringstream.internal.transport.RedisTransport;
import io.ringstream.internal.transport.Script;
import io.ringstream.internal.transport.ScriptCall;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Inline and staged appends on a follower, and their notifications. */
class AppendContractTest extends NodeContract {

    @Test
    void stagedEntriesAreStoredOnlyIfScriptAccepts() {
        copyEntries(0, 1);

        assertEquals(
                0,
                runScript(createStagedAppendCall(2, ByteSlice.of(new byte[9]))).readLong());
        assertEquals(
                0,
                runScript(createStagedAppendCall(2, ByteSlice.of(new byte[9]))).readLong(),
                "duplicate batch");
        assertEquals(
                2,
                runScript(createStagedAppendCall(4, ByteSlice.of(new byte[9]))).readLong(),
                "offset gap");
        runScript(createFenceCall(SEGMENT_ID + 1));
        assertEquals(
                1,
                runScript(createStagedAppendCall(3, ByteSlice.of(new byte[9]))).readLong(),
                "fenced segment");

        assertEquals(List.of(1L, 2L), listOffsets(readRange(0, 9, 10, MAX_READ_BYTES)));
        assertTrue(runScript(createFenceCall(0)).readBoolean());
    }

    @Test
    void followerRejectsBatchWithDifferentPredecessor() {
        copyEntries(0, 1);

        assertEquals(
                7,
                runScript(createInlineAppendCall(2, 2, 0, TIMESTAMP_MILLIS + 1, 1))
                        .readLong(),
                "different timestamp");
        assertEquals(
                7,
                runScript(createInlineAppendCall(2, 2, 0, TIMESTAMP_MILLIS, 99)).readLong(),
                "different batch id");
        assertEquals(
                0,
                runScript(createInlineAppendCall(2, 2, 0, TIMESTAMP_MILLIS, 1)).readLong());
    }

    @Test
    void followerTreatsOnlySameBatchAsDuplicate() {
        copyEntries(0, 2);

        assertEquals(
                0,
                runScript(createInlineAppendCall(2, 2, 0, TIMESTAMP_MILLIS, 1)).readLong());
        assertEquals(
                6,
                runScript(createInlineAppendCall(2, 99, 0, TIMESTAMP_MILLIS, 1)).readLong());
    }

    @Test
    void replicaMissingAcknowledgedRecordsRejectsAllProducers() {
        copyEntries(0, 1);

        assertEquals(
                7,
                runScript(createInlineAppendCall(4, 4, 3, TIMESTAMP_MILLIS, 3)).readLong());
        assertEquals(
                7,
                runScript(createInlineAppendCall(2, 2, 0, TIMESTAMP_MILLIS, 1)).readLong());
    }

    @Test
    void incarnationMismatchOrOutOfMemoryRejectsEntireTransaction() {
        copyEntries(0, 1);
        String currentIncarnation = incarnation;
        incarnation = "another";
        assertRejected(Kind.INCARNATION_MISMATCH, createStagedAppendCall(2, ByteSlice.of(new byte[9])));
        incarnation = currentIncarnation;
        node.exhaustMemory();
        assertRejected(Kind.OUT_OF_MEMORY, createStagedAppendCall(2, ByteSlice.of(new byte[9])));

        assertOnlyFirstEntryIsStored();
    }

    @Test
    void tailNotifiesOnlyAfterNotificationsAreEnabled() {
        copyEntries(0, 1);
        runScript(createStagedAppendCall(2, ByteSlice.of(new byte[9])));
        assertEquals(List.of(), readNotifications());

        ScriptCall enableCall = new ScriptCall(Script.ENABLE_NOTIFICATIONS)
                .addKey(KEYS.getNotificationStreamKey())
                .addKey(KEYS.getNotificationsEnabledKey());
        assertEquals("0-1", runScript(enableCall).readString());
        runScript(createStagedAppendCall(3, ByteSlice.of(new byte[9])));

        assertEquals(List.of("", REPLICA_KEY), readNotifications());
        assertEquals("0-2", runScript(enableCall).readString());

        runScript(new ScriptCall(Script.LIST_REPLICAS)
                .addKey(KEYS.getNotificationStreamKey())
                .addKey(KEYS.getNotificationsEnabledKey())
                .addArgument(0));
        assertEquals(2, readNotifications().size());
    }

    /** Returns an inline append of one record, as a follower receives it. */
    private static ScriptCall createInlineAppendCall(
            long offset, long batchId, long acknowledgedOffset, long previousMillis, long previousBatchId) {
        return new ScriptCall(Script.APPEND_INLINE)
                .addKey(KEYS.getNotificationStreamKey())
                .addArgument("w1")
                .addKey(KEYS.getMetaKey(PARTITION))
                .addKey(REPLICA_KEY)
                .addKey(KEYS.getSizeIndexKey(PARTITION, SEGMENT_ID))
                .addArgument(RedisKeys.getReplicaStateField(SEGMENT_ID))
                .addPackedNumbers(
                        SEGMENT_ID,
                        0,
                        offset,
                        TIMESTAMP_MILLIS,
                        offset,
                        1,
                        1,
                        2,
                        1,
                        batchId,
                        acknowledgedOffset,
                        previousMillis,
                        previousBatchId,
                        2)
                .addArgument("b")
                .addArgument("v");
    }

    private List<String> readNotifications() {
        return node
                .runOnLoop(() -> node.getClient()
                        .transport()
                        .readStreams(
                                node.getAddress(),
                                RedisTransport.ANY_RUN_ID,
                                Map.of(KEYS.getNotificationStreamKey(), Position.START),
                                10,
                                MAX_READ_BYTES,
                                0))
                .getOrDefault(KEYS.getNotificationStreamKey(), EntryPage.EMPTY)
                .entries()
                .stream()
                .map(notification -> new String(notification.fieldsAndValues().getFirst(), UTF_8))
                .toList();
    }
}
