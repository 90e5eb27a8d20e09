package io.ringstream.simulation.node;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.internal.rpc.Lease;
import io.ringstream.internal.transport.Script;
import io.ringstream.internal.transport.ScriptCall;
import io.ringstream.internal.transport.ScriptReply;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Leases, sessions and their fencing. */
class LeaseContractTest extends NodeContract {

    private static final long SESSION_ID = Long.MAX_VALUE;

    @Test
    void fenceRejectsWritesAndLeaseRequests() {
        runScript(createFenceCall(SEGMENT_ID + 1));

        assertFalse(runScript(createCopyCall(0, 1)).readBoolean());
        assertEquals(1, runScript(createLeaseCall("acquire", "a", 1, 0)).readLong());
    }

    @Test
    void onlyTheLeaseOwnerCanCommit() {
        ScriptReply granted = runScript(createLeaseCall("acquire", "a", 1, 0));
        assertEquals(List.of(0L, 0L), List.of(granted.readLong(), granted.readLong()));
        Lease acquired = Lease.parse(granted.readBytes());
        assertEquals(SEGMENT_ID, acquired.segmentId());

        assertEquals(2, runScript(createLeaseCall("acquire", "b", 1, 0)).readLong());
        assertEquals(
                0,
                runScript(createLeaseCall("release", "a", 2, acquired.token())).readLong());
        assertEquals(0, runScript(createLeaseCall("acquire", "b", 2, 0)).readLong());
        assertEquals(
                2,
                runScript(createLeaseCall("commit", "a", 3, acquired.token())).readLong());
    }

    @Test
    void leaseLastsAsLongAsItsSession() {
        long expiry = runScript(createSessionCall(true, 600_000)).readLong();
        long token = acquireAndBindLease();

        assertEquals(2, runScript(createLeaseCall("acquire", "b", 1, 0, 0, 0)).readLong());
        assertEquals(expiry, readStoredLease().expiryMillis());
        assertTrue(runScript(createSessionCall(false, 600_000)).readLong() >= expiry);
        assertEquals(0, runScript(createLeaseCall("release", "a", 3, token)).readLong());
        assertEquals(0, runScript(createLeaseCall("acquire", "b", 2, 0)).readLong());
    }

    @Test
    void fenceRejectsSessionRenewalAndKeepsExpiry() {
        long expiry = runScript(createSessionCall(true, 600_000)).readLong();
        acquireAndBindLease();

        runScript(createFenceCall(SEGMENT_ID));

        assertEquals(0, runScript(createSessionCall(false, 600_000)).readLong());
        assertEquals(expiry, readStoredLease().expiryMillis());
    }

    @Test
    void expiredOrUnknownSessionIsNotRenewed() {
        assertEquals(0, runScript(createSessionCall(false, 600_000)).readLong());
        assertTrue(runScript(createSessionCall(true, 0)).readLong() > 0);
        assertEquals(0, runScript(createSessionCall(false, 600_000)).readLong());
    }

    @Test
    void sessionFromBeforeAClockStepBackIsNotRenewed() {
        runScript(createSessionCall(true, 600_000));
        assertEquals(0, runScript(createSessionCall(false, 300_000)).readLong());
    }

    @Test
    void sessionThatLosesALeaseToAHigherTokenIsNotRenewed() {
        runScript(createSessionCall(true, 600_000));
        long token = acquireAndBindLease();
        assertEquals(0, runScript(createLeaseCall("commit", "b", 1, token + 1)).readLong());
        assertEquals(0, runScript(createSessionCall(false, 600_000)).readLong());
    }

    @Test
    void unreleasedLeaseIsAcquiredAfterSessionExpires() {
        runScript(createSessionCall(true, 600_000));
        long token = acquireAndBindLease();
        assertEquals(2, runScript(createLeaseCall("acquire", "b", 1, 0, 0, 0)).readLong());

        // Opening the session again with a duration of 0 replaces waiting for its expiry.
        runScript(createSessionCall(true, 0));

        assertEquals(0, runScript(createLeaseCall("acquire", "b", 2, 0, 0, 0)).readLong());
        Lease successor = readStoredLease();
        assertEquals("b", successor.owner());
        assertEquals(1, successor.crashCount());
        assertTrue(successor.token() > token);
        assertEquals(0, runScript(createSessionCall(false, 600_000)).readLong());
        assertEquals(2, runScript(createLeaseCall("commit", "a", 3, token)).readLong());
    }

    @Test
    void firstRequestForAnExpiredLeaseStartsANoticePeriodInWhichItsOwnerCanCommit() {
        runScript(createSessionCall(true, 0));
        long token = acquireAndBindLease();

        ScriptReply denied = runScript(createLeaseCall("acquire", "b", 1, 0));

        assertEquals(List.of(2L, 1L), List.of(denied.readLong(), denied.readLong()));
        assertEquals(2, runScript(createLeaseCall("acquire", "b", 2, 0)).readLong());
        assertEquals(0, runScript(createLeaseCall("commit", "a", 3, token)).readLong());
    }

    @Test
    void onlyARequesterThatReportsAnOutageStartsANoticePeriodAfterARecentRequest() {
        runScript(createSessionCall(true, 600_000));
        acquireAndBindLease();
        assertEquals(2, runScript(createLeaseCall("acquire", "b", 1, 0, 0, 0)).readLong());
        long expiry = readStoredLease().expiryMillis();

        assertEquals(
                2,
                runScript(createLeaseCall("acquire", "b", 2, 0, 1_200_000, 0)).readLong());
        assertEquals(expiry, readStoredLease().expiryMillis());
        assertEquals(
                2,
                runScript(createLeaseCall("acquire_restarting_notice", "b", 3, 0, 1_200_000, 0))
                        .readLong());
        assertTrue(readStoredLease().expiryMillis() >= expiry + 600_000);
    }

    @Test
    void sessionRenewalReportsARevocationRequest() {
        runScript(createSessionCall(true, 600_000));
        acquireAndBindLease();
        assertFalse(isRevocationRequested());

        assertEquals(2, runScript(createLeaseCall("acquire", "b", 1, 0, 0, 0)).readLong());

        assertTrue(isRevocationRequested());
    }

    private boolean isRevocationRequested() {
        ScriptReply reply = runScript(createSessionCall(false, 600_000, 1)
                .addKey(KEYS.getGroupsKey(PARTITION))
                .addArgument(1));
        assertNotEquals(0, reply.readLong());
        return reply.readBoolean();
    }

    /** Returns the token of a lease whose own expiry has passed, so that only its session extends it. */
    private long acquireAndBindLease() {
        ScriptReply granted = runScript(createLeaseCall("acquire", "a", 1, 0));
        assertEquals(List.of(0L, 0L), List.of(granted.readLong(), granted.readLong()));
        long token = Lease.parse(granted.readBytes()).token();
        assertEquals(
                0,
                runScript(createLeaseCall("commit", "a", 2, token, 0, SESSION_ID))
                        .readLong());
        return token;
    }

    private Lease readStoredLease() {
        ScriptReply status = runScript(createFenceCall(0));
        assertEquals(
                List.of(1L, 0L, 0L, 0L, 1L, 1L),
                Stream.generate(status::readLong).limit(6).toList());
        return Lease.parse(status.readBytes());
    }

    private static ScriptCall createSessionCall(boolean opening, long durationMillis) {
        return createSessionCall(opening, durationMillis, 0);
    }

    private static ScriptCall createSessionCall(boolean opening, long durationMillis, int revocableLeaseCount) {
        return new ScriptCall(Script.RENEW_SESSION)
                .addKey(KEYS.getSessionsKey())
                .addArgument(durationMillis)
                .addArgument(SESSION_ID)
                .addArgument(opening ? 1 : 0)
                .addArgument(0)
                .addArgument(revocableLeaseCount);
    }

    private static ScriptCall createLeaseCall(String action, String requester, long sequence, long token) {
        return createLeaseCall(action, requester, sequence, token, 600_000, 0);
    }

    /** The notice period equals {@code durationMillis}. */
    private static ScriptCall createLeaseCall(
            String action, String requester, long sequence, long token, long durationMillis, long sessionId) {
        return new ScriptCall(Script.LEASE)
                .addKey(KEYS.getSessionsKey())
                .addArgument(durationMillis)
                .addArgument(durationMillis)
                .addKey(KEYS.getMetaKey(PARTITION))
                .addKey(KEYS.getGroupsKey(PARTITION))
                .addArgument(SEGMENT_ID)
                .addArgument(1)
                .addArgument(action)
                .addArgument(requester)
                .addArgument(sequence)
                .addArgument(token)
                .addArgument(0)
                .addArgument(sessionId)
                .addArgument("");
    }
}
