package io.ringstream.internal.lease;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.rpc.LeaseId;
import io.ringstream.internal.rpc.LeaseRequest;
import io.ringstream.internal.rpc.LeaseRequest.Action;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Three leases on one chain, which are bound to the session {@code sessionId} before each test. */
class LeaseSessionTest {
    private final LeaseFixture fixture = new LeaseFixture(3);
    private final FakeLeaseClient client = fixture.client;
    private long sessionId;

    @BeforeEach
    void bindLeases() {
        fixture.acquireAll();
        sessionId = client.listSessionIds().getFirst();
        assertEquals(List.of(0L, 0L, 0L, sessionId, sessionId, sessionId), listNamedSessionIds());
        client.clearRequests();
    }

    @Test
    void idleLeasesAreRenewedByTheirSessionAlone() {
        fixture.advanceTime(10_000);

        assertEquals(List.of(), client.requests);
        assertEquals(List.of(sessionId), client.listSessionIds());
        assertEquals(20, client.sessionRequests.size());
        assertLeaseIsCurrent(0);
        assertLeaseIsCurrent(2);
    }

    @Test
    void refusedSessionIsReplacedAndItsLeasesAreBoundAgain() {
        client.refusedSessionIds.add(sessionId);

        fixture.advanceTime(3000);

        long nextSessionId = client.listSessionIds().getLast();
        assertEquals(List.of(sessionId, nextSessionId), client.listSessionIds());
        assertEquals(List.of(nextSessionId, nextSessionId, nextSessionId), listNamedSessionIds());
        assertLeaseIsCurrent(0);
    }

    @Test
    void renewalDoesNotCountForALeaseWhoseBindingHasNoResponse() {
        client.refusedSessionIds.add(sessionId);
        client.roundTripMillis = 2000;
        long deadlineMillis = fixture.getWorker(0).deadlineMillis;

        fixture.advanceTime(1900);

        assertTrue(client.sessionRequests.size() > 3);
        assertEquals(deadlineMillis, fixture.getWorker(0).deadlineMillis);
    }

    @Test
    void leaseThatEndsWithoutAReleaseEndsItsSession() {
        fixture.getLease(0).abandon("a test");

        fixture.advanceTime(3000);

        assertFalse(client.listSessionIds().contains(sessionId));
        assertEquals(List.of(Action.COMMIT, Action.COMMIT), client.listActions());
        assertLeaseIsCurrent(1);
    }

    @Test
    void releaseKeepsTheSessionOfTheOtherLeases() {
        releaseLease(0);

        fixture.advanceTime(3000);

        assertEquals(List.of(sessionId), client.listSessionIds());
        assertEquals(List.of(Action.RELEASE), client.listActions());
    }

    @Test
    void sessionWithoutLeasesIsNotRenewed() {
        List.of(0, 1, 2).forEach(this::releaseLease);

        fixture.advanceTime(3000);

        assertEquals(List.of(), client.sessionRequests);
    }

    @Test
    void leaseWhoseChainChangesMovesToTheSessionOfItsNewChain() {
        client.movedChains.put(fixture.getLease(0).getPartition(), FakeLeaseClient.OTHER_CHAIN);
        fixture.manager.onClusterChange();

        fixture.advanceTime(100);

        assertFalse(client.listSessionIds().contains(sessionId));
        List<Long> namedSessionIds = listNamedSessionIds();
        assertNotEquals(namedSessionIds.get(0), namedSessionIds.get(1));
        assertEquals(namedSessionIds.get(1), namedSessionIds.get(2));
    }

    @Test
    void sessionIsNotRenewedForAChangedChainEvenWithoutANotification() {
        client.movedChains.put(fixture.getLease(0).getPartition(), FakeLeaseClient.OTHER_CHAIN);

        fixture.advanceTime(1000);

        assertFalse(client.listSessionIds().contains(sessionId));
    }

    @Test
    void leaseWhoseCommitsFailIsNoLongerRenewed() {
        client.responder = _ -> {
            throw new RingstreamException(Reason.DENIED, "the script is denied");
        };
        fixture.getWorker(0).completeThrough(9);

        fixture.advanceTime(3500);

        assertTrue(fixture.getWorker(0).deadlineMillis < fixture.loop.nowMillis());
        client.clearRequests();
        fixture.advanceTime(1000);
        assertFalse(client.listSessionIds().contains(sessionId));
    }

    @Test
    void leaseWhoseCommitNeverEndsIsNoLongerRenewed() {
        client.roundTripMillis = 60_000;
        fixture.getWorker(0).completeThrough(9);

        fixture.advanceTime(6000);

        assertTrue(fixture.getWorker(0).deadlineMillis < fixture.loop.nowMillis());
    }

    @Test
    void reassignmentShortensTheRenewalIntervalForFiveSeconds() {
        fixture.getLease(1).setAssigned(false);

        fixture.advanceTime(4000);
        assertEquals(40, client.sessionRequests.size(), 1);
        assertEquals(
                List.of(new LeaseId(fixture.getLease(1).getPartition(), LeaseFixture.GROUP_ID)),
                client.sessionRequests.getLast().revocableLeases());

        fixture.advanceTime(1500);
        client.clearRequests();
        fixture.advanceTime(4000);
        assertEquals(8, client.sessionRequests.size());
    }

    @Test
    void importLeaseIsRenewedByTheSameSessionUntilItIsClosedWithoutARelease() {
        ImportLease importLease = fixture.manager.createImportLease(
                fixture.getLease(0).getPartition(), "agent/import", request -> request.get());
        var acquired = importLease.acquire();
        fixture.advanceTime(5000);
        assertFalse(acquired.join());
        assertEquals(List.of(0L, sessionId), listNamedSessionIds());

        client.clearRequests();
        assertTrue(importLease.close(false).isDone());
        fixture.advanceTime(3000);

        assertFalse(client.listSessionIds().contains(sessionId));
        assertTrue(
                client.requests.stream().allMatch(request -> request.requester().equals(LeaseFixture.OWNER_ID)));
    }

    private void releaseLease(int partition) {
        fixture.getLease(partition).close();
        fixture.getLease(partition).onWorkerStopped();
    }

    private List<Long> listNamedSessionIds() {
        return client.requests.stream().map(LeaseRequest::sessionId).toList();
    }

    private void assertLeaseIsCurrent(int partition) {
        long remainingMillis = fixture.getWorker(partition).deadlineMillis - fixture.loop.nowMillis();
        assertTrue(remainingMillis >= 1800 && remainingMillis <= 2400, () -> remainingMillis + " ms remain");
    }
}
