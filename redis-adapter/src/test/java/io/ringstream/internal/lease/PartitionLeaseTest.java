package io.ringstream.internal.lease;

import static io.ringstream.internal.rpc.LeaseRequest.Action.ACQUIRE;
import static io.ringstream.internal.rpc.LeaseRequest.Action.ACQUIRE_RESTARTING_NOTICE;
import static io.ringstream.internal.rpc.LeaseRequest.Action.COMMIT;
import static io.ringstream.internal.rpc.LeaseRequest.Action.COMMIT_KEEPING_CRASH_COUNT;
import static io.ringstream.internal.rpc.LeaseRequest.Action.RELEASE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.internal.lease.PartitionWorker.StopReason;
import io.ringstream.internal.rpc.LeaseId;
import io.ringstream.internal.rpc.LeaseResponse.Denied;
import io.ringstream.internal.rpc.LeaseResponse.Fenced;
import java.util.List;
import org.junit.jupiter.api.Test;

class PartitionLeaseTest {
    private final LeaseFixture fixture = new LeaseFixture(1);
    private final FakeLeaseClient client = fixture.client;
    private final PartitionLease lease = fixture.getLease(0);

    @Test
    void assignedLeaseIsAcquiredAtOnceAndStartsItsWorker() {
        long requestMillis = fixture.loop.nowMillis();
        lease.setAssigned(true);
        assertEquals(LeaseState.ACQUIRING, lease.getState());

        fixture.advanceTime(5);

        assertEquals(LeaseState.OWNED, lease.getState());
        assertTrue(fixture.getWorker(0).started);
        assertEquals(requestMillis + 2400, fixture.getWorker(0).deadlineMillis);
    }

    @Test
    void deniedAcquisitionIsRepeatedUntilItIsGranted() {
        client.responder = _ -> new Denied(null, false);
        lease.setAssigned(true);
        fixture.advanceTime(1000);
        assertFalse(lease.hasWorker());

        client.responder = client::grantRequest;
        fixture.advanceTime(110);

        assertEquals(LeaseState.OWNED, lease.getState());
    }

    @Test
    void requestsRestartTheNoticePeriodOnlyShortlyAfterAnOutage() {
        client.responder = _ -> new Denied(null, false);
        lease.setAssigned(true);
        fixture.advanceTime(2000);
        assertEquals(ACQUIRE, client.listActions().getLast());

        client.followerAvailable = false;
        fixture.advanceTime(300);
        client.followerAvailable = true;
        client.clearRequests();
        fixture.advanceTime(1900);
        assertEquals(
                List.of(ACQUIRE_RESTARTING_NOTICE),
                client.listActions().stream().distinct().toList());

        fixture.advanceTime(400);
        assertEquals(ACQUIRE, client.listActions().getLast());
    }

    @Test
    void unassignedLeaseIsRequestedOnlyWithTheTakeoverDelay() {
        fixture.advanceTime(1500);
        assertEquals(List.of(), client.requests);

        fixture.advanceTime(600);

        assertEquals(1500, client.requests.getFirst().takeoverDelayMillis());
        assertEquals(LeaseState.OWNED, lease.getState());
    }

    @Test
    void progressIsCommittedOnce() {
        acquireLease().completeThrough(9);

        fixture.advanceTime(1000);

        assertEquals(List.of(COMMIT), client.listActions());
        assertEquals(FakeLeaseClient.TOKEN, client.requests.getFirst().token());
        assertEquals(fixture.getWorker(0).progress, lease.getCommitStatus().committed());
        assertFalse(lease.getCommitStatus().pending());
    }

    @Test
    void revokedLeaseIsRenewedUntilItsWorkerStopsAndIsReleasedWithTheFinalPosition() {
        FakeWorker worker = acquireLease();
        requestRevocation();
        lease.setAssigned(false);
        fixture.advanceTime(110);
        assertEquals(List.of(StopReason.REBALANCE), worker.stopReasons);

        fixture.advanceTime(5000);
        assertEquals(LeaseState.REVOKING, lease.getState());
        assertTrue(worker.deadlineMillis > fixture.loop.nowMillis());

        worker.completeThrough(9);
        lease.onWorkerStopped();
        assertEquals(LeaseState.RELEASING, lease.getState());
        fixture.advanceTime(5);

        assertEquals(List.of(RELEASE), client.listActions());
        assertArrayEquals(worker.progress.encode(), client.requests.getFirst().encodedPosition());
        assertEquals(LeaseState.UNOWNED, lease.getState());
        assertTrue(worker.closed);
    }

    @Test
    void unassignedLeaseIsKeptUntilItIsRequested() {
        acquireLease();
        lease.setAssigned(false);

        fixture.advanceTime(10_000);
        assertEquals(LeaseState.OWNED, lease.getState());

        requestRevocation();
        fixture.advanceTime(510);
        assertEquals(LeaseState.REVOKING, lease.getState());
    }

    @Test
    void assignedLeaseIgnoresARevocationRequest() {
        acquireLease().completeThrough(9);
        requestRevocation();

        fixture.advanceTime(2000);

        assertEquals(LeaseState.OWNED, lease.getState());
    }

    @Test
    void deniedCommitLosesTheLeaseWithoutARelease() {
        FakeWorker worker = acquireLease();
        client.responder = _ -> new Denied(null, false);
        worker.completeThrough(9);

        fixture.advanceTime(1000);
        assertEquals(LeaseState.LOST, lease.getState());
        assertEquals(List.of(StopReason.LEASE_LOST), worker.stopReasons);
        lease.onWorkerStopped();

        assertEquals(LeaseState.UNOWNED, lease.getState());
        assertEquals(List.of(COMMIT), client.listActions());
        assertTrue(worker.closed);
    }

    @Test
    void responseToAnEarlierOwnershipIsIgnored() {
        acquireLease().completeThrough(9);
        client.roundTripMillis = 1000;
        fixture.advanceTime(110);
        lease.markLost("a test");
        lease.onWorkerStopped();
        client.roundTripMillis = 1;
        fixture.advanceTime(300);

        client.responder = _ -> new Denied(null, false);
        fixture.advanceTime(1000);

        assertEquals(LeaseState.OWNED, lease.getState());
    }

    @Test
    void fencedReleaseIsRepeated() {
        acquireLease();
        client.responder = _ -> new Fenced();
        lease.close();
        lease.onWorkerStopped();
        fixture.advanceTime(200);
        assertEquals(LeaseState.RELEASING, lease.getState());

        client.responder = client::grantRequest;
        fixture.advanceTime(5000);

        assertEquals(LeaseState.UNOWNED, lease.getState());
        assertEquals(List.of(RELEASE), client.listActions().stream().distinct().toList());
    }

    @Test
    void leaseThatIsGrantedAfterCloseIsRevoked() {
        lease.setAssigned(true);
        lease.close();

        fixture.advanceTime(5);

        assertEquals(List.of(StopReason.CLOSE), fixture.getWorker(0).stopReasons);
    }

    @Test
    void leaseThatIsGrantedAfterAbandonIsLeftToExpire() {
        lease.setAssigned(true);
        lease.abandon("a test");

        fixture.advanceTime(1000);

        assertNull(fixture.getWorker(0));
        assertEquals(List.of(ACQUIRE_RESTARTING_NOTICE), client.listActions());
        assertEquals(List.of(), client.sessionRequests);
    }

    @Test
    void crashCountIsKeptUntilTheCrashDetectionWindowEnds() {
        client.crashCount = 1;
        fixture.acquireAll();
        fixture.advanceTime(2000);
        assertEquals(List.of(ACQUIRE_RESTARTING_NOTICE, COMMIT_KEEPING_CRASH_COUNT), client.listActions());

        fixture.getWorker(0).inCrashDetectionWindow = false;
        fixture.advanceTime(2000);

        assertEquals(List.of(ACQUIRE_RESTARTING_NOTICE, COMMIT_KEEPING_CRASH_COUNT, COMMIT), client.listActions());
    }

    @Test
    void progressIsSavedAtTheHeadWhileAFollowerIsDownAndNothingIsRenewed() {
        FakeWorker worker = acquireLease();
        long deadlineMillis = worker.deadlineMillis;
        client.followerAvailable = false;
        worker.completeThrough(9);

        fixture.advanceTime(3000);

        assertEquals(1, client.headOnlyRequests.size());
        assertArrayEquals(
                worker.progress.encode(), client.headOnlyRequests.getFirst().encodedPosition());
        assertEquals(List.of(), client.sessionRequests);
        assertEquals(deadlineMillis, worker.deadlineMillis);
        assertEquals("the follower is down", lease.getCommitStatus().problem());
    }

    @Test
    void isolatedRecordIsNotAnnouncedAtTheHeadAlone() {
        FakeWorker worker = acquireLease();
        client.followerAvailable = false;
        worker.isolating = true;
        worker.completeThrough(9);

        fixture.advanceTime(1000);

        assertEquals(List.of(), client.headOnlyRequests);
    }

    @Test
    void abortReleasesTheLeaseAndDelaysTheNextAcquisition() {
        FakeWorker worker = acquireLease();

        lease.abort("an internal failure");
        lease.onWorkerStopped();
        fixture.advanceTime(900);

        assertTrue(worker.frozen);
        assertEquals(List.of(RELEASE), client.listActions());
        assertEquals("stream 'orders' partition 0 is released after an internal failure", lease.getFailureProblem());
        fixture.advanceTime(300);
        assertEquals(LeaseState.OWNED, lease.getState());
        assertNull(lease.getFailureProblem());
    }

    @Test
    void repeatedAbortsEndTheOwnershipWithoutTheWorker() {
        FakeWorker worker = acquireLease();

        lease.abort("a first failure");
        assertEquals(LeaseState.REVOKING, lease.getState());
        lease.abort("a second failure");
        assertEquals(LeaseState.LOST, lease.getState());
        lease.abort("a third failure");

        assertEquals(LeaseState.UNOWNED, lease.getState());
        assertTrue(worker.closed);
    }

    @Test
    void illegalTransitionIsRejected() {
        acquireLease();

        assertThrows(IllegalStateException.class, lease::onWorkerStopped);
    }

    private FakeWorker acquireLease() {
        fixture.acquireAll();
        client.clearRequests();
        return fixture.getWorker(0);
    }

    private void requestRevocation() {
        client.revocationRequests.add(new LeaseId(lease.getPartition(), LeaseFixture.GROUP_ID));
    }
}
