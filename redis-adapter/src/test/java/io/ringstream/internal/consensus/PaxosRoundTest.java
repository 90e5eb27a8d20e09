package io.ringstream.internal.consensus;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;

import com.google.protobuf.ByteString;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.StateCodec;
import io.ringstream.internal.metadata.TestStates;
import io.ringstream.internal.metadata.ViewTransitions;
import io.ringstream.internal.rpc.PaxosRpc.PrepareResponse;
import io.ringstream.internal.transport.NodeException;
import io.ringstream.internal.transport.NodeException.Kind;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class PaxosRoundTest {
    private final ClusterState base = TestStates.createState(3);
    private final ClusterState proposal = createEviction(3);
    private final FakePaxosRpc rpc = new FakePaxosRpc(base.version());
    private final PaxosAcceptors acceptors = new PaxosAcceptors(rpc);

    @Test
    void quorumChoosesProposalWithoutUnresponsiveNode() {
        rpc.unresponsiveNodeIds.add(3);

        assertEquals(new RoundResult.Chosen(proposal), runRound().resultNow());
        assertEquals(List.of("1 learns 11", "2 learns 11"), rpc.learnCalls);
    }

    @Test
    void acceptedProposalWithHighestBallotReplacesOwnProposal() {
        rpc.prepareResults.put(1, createPromise(8, base.version(), createEviction(1)));
        rpc.prepareResults.put(2, createPromise(7, base.version(), createEviction(2)));

        assertEquals(new RoundResult.Chosen(createEviction(1)), runRound().resultNow());
    }

    @Test
    void acceptedProposalForEarlierBaseIsIgnored() {
        rpc.prepareResults.put(1, createPromise(8, base.version() - 1, base));

        assertEquals(new RoundResult.Chosen(proposal), runRound().resultNow());
    }

    @Test
    void rejectedPrepareRaisesNextBallot() {
        rpc.prepareResults.put(1, createResponse(false, 40, base.version()));

        assertEquals(new RoundResult.Preempted(), runRound().resultNow());
        assertEquals(41, acceptors.allocateBallot());
    }

    @Test
    void rejectedAcceptEndsRoundWithoutUnresponsiveNode() {
        rpc.rejectingNodeIds.add(2);
        rpc.unresponsiveNodeIds.add(3);

        assertEquals(new RoundResult.Preempted(), runRound().resultNow());
        assertEquals(List.of(), rpc.learnCalls);
    }

    @Test
    void nodeWithNewerStateReportsStaleBase() {
        rpc.prepareResults.put(2, createResponse(true, 1, base.version() + 1));

        assertEquals(new RoundResult.StaleBase("node2:6379"), runRound().resultNow());
    }

    @Test
    void nodeWithOlderStateLearnsBaseFirst() {
        rpc.prepareResults.put(2, createResponse(true, 1, base.version() - 1));

        assertEquals(new RoundResult.Chosen(proposal), runRound().resultNow());
        assertEquals("2 learns 10", rpc.learnCalls.getFirst());
    }

    @Test
    void minorityCannotCompleteRound() {
        rpc.unresponsiveNodeIds.addAll(Set.of(2, 3));

        assertFalse(runRound().isDone());
    }

    @Test
    void restartedMajorityRequiresRecovery() {
        rpc.prepareResults.put(1, createFailure(Kind.INCARNATION_MISMATCH));
        rpc.prepareResults.put(2, createFailure(Kind.INCARNATION_MISMATCH));
        rpc.unresponsiveNodeIds.add(3);

        assertEquals(new RoundResult.QuorumStateLost(), runRound().resultNow());
    }

    @Test
    void unreachableNodeDoesNotCountAsRestarted() {
        rpc.prepareResults.put(1, createFailure(Kind.INCARNATION_MISMATCH));
        rpc.prepareResults.put(2, createFailure(Kind.CONNECTION_REFUSED));

        RingstreamException failure =
                assertInstanceOf(RingstreamException.class, runRound().exceptionNow());

        assertEquals(Reason.NO_MAJORITY, failure.reason());
    }

    private CompletableFuture<RoundResult> runRound() {
        return new PaxosRound(acceptors, base).propose(proposal);
    }

    private ClusterState createEviction(int nodeId) {
        return ViewTransitions.evictNode(base.withVersion(base.version() + 1), base.getNode(nodeId));
    }

    private CompletableFuture<PrepareResponse> createPromise(
            long acceptedBallot, long acceptedBaseVersion, ClusterState accepted) {
        return completedFuture(new PrepareResponse(
                true,
                acceptedBallot + 1,
                base.version(),
                acceptedBallot,
                acceptedBaseVersion,
                ByteString.copyFrom(StateCodec.encode(accepted))));
    }

    private static CompletableFuture<PrepareResponse> createResponse(
            boolean promised, long highestBallot, long stateVersion) {
        return completedFuture(new PrepareResponse(promised, highestBallot, stateVersion, 0, 0, ByteString.EMPTY));
    }

    private static CompletableFuture<PrepareResponse> createFailure(Kind kind) {
        return failedFuture(NodeException.notExecuted("node:6379", kind, "failed"));
    }
}
