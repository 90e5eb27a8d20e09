package io.ringstream.internal.consensus;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.protobuf.ByteString;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.StateCodec;
import io.ringstream.internal.metadata.TestStates;
import io.ringstream.internal.metadata.ViewTransitions;
import io.ringstream.internal.rpc.BootstrapClient;
import io.ringstream.internal.rpc.PaxosRpc.PrepareResponse;
import io.ringstream.internal.rpc.RedisKeys;
import io.ringstream.internal.transport.NodeException;
import io.ringstream.internal.transport.NodeException.Kind;
import io.ringstream.simulation.runtime.EventScheduler;
import io.ringstream.simulation.runtime.SimulatedLoop;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

class StateProposerTest {
    private final ClusterState base = TestStates.createState(5);
    private final EventScheduler scheduler = new EventScheduler(1, _ -> {});
    private final SimulatedLoop loop = new SimulatedLoop(scheduler);
    private final FakePaxosRpc rpc = new FakePaxosRpc(base.version());
    private final StateCache cache = new StateCache(base);
    private final StateProposer proposer = createProposer();

    @Test
    void everyListenerReceivesTheUpdateAfterTheCacheListeners() {
        List<String> calls = new ArrayList<>();
        proposer.addListener((previous, current) -> calls.add("first " + previous.version() + " " + current.version()));
        proposer.addListener((_, _) -> calls.add("second"));
        cache.addListener((_, _) -> calls.add("cache"));

        assertFalse(runUpdate(createEviction(1)).resultNow().getNode(1).up());

        assertEquals(List.of("cache", "first 10 11", "second"), calls);
    }

    @Test
    void unchangedStateIsNotProposed() {
        assertEquals(base, runUpdate(state -> state).resultNow());
        assertEquals(List.of(), rpc.learnCalls);
    }

    @Test
    void updateIsAppliedAgainAfterAnotherProposalIsChosen() {
        ClusterState other = createEviction(2).apply(base.withVersion(base.version() + 1));
        rpc.prepareResults.put(
                1,
                completedFuture(new PrepareResponse(
                        true, 2, base.version(), 1, base.version(), ByteString.copyFrom(StateCodec.encode(other)))));

        ClusterState result = runUpdate(createEviction(1)).resultNow();

        assertEquals(base.version() + 2, result.version());
        assertEquals(
                List.of(3, 4, 5),
                result.listUpNodes().stream().map(NodeState::id).toList());
        assertEquals(result, cache.getState());
    }

    @Test
    void quorumFailureIsReportedUntilARoundCompletes() {
        for (int nodeId = 1; nodeId <= base.getQuorumSize(); nodeId++) {
            rpc.prepareResults.put(
                    nodeId, failedFuture(NodeException.notExecuted("node:6379", Kind.CONNECTION_REFUSED, "failed")));
        }
        assertEquals(runUpdate(createEviction(1)).exceptionNow(), proposer.getQuorumFailure());

        rpc.prepareResults.clear();
        assertFalse(runUpdate(createEviction(1)).resultNow().getNode(1).up());

        assertNull(proposer.getQuorumFailure());
    }

    @Test
    void repeatedPreemptionFailsTheUpdate() {
        rpc.rejectingNodeIds.addAll(Set.of(1, 2, 3));

        RingstreamException failure = assertInstanceOf(
                RingstreamException.class, runUpdate(createEviction(1)).exceptionNow());

        assertEquals(Reason.UNREACHABLE, failure.reason());
    }

    /** The client has no transport, because only a refresh or a recovery would use it. */
    private StateProposer createProposer() {
        var bootstrapClient = new BootstrapClient(loop, null, new RedisKeys("test"));
        return new StateProposer(
                loop,
                bootstrapClient,
                new PaxosAcceptors(rpc),
                cache,
                new StateRefresher(loop, bootstrapClient, rpc, cache));
    }

    private UnaryOperator<ClusterState> createEviction(int nodeId) {
        return state -> ViewTransitions.evictNode(state, base.getNode(nodeId));
    }

    private CompletableFuture<ClusterState> runUpdate(UnaryOperator<ClusterState> transition) {
        CompletableFuture<ClusterState> result = proposer.submit(new StateProposer.Update(transition, Set.of()));
        assertTrue(scheduler.runUntil(result::isDone, 60_000));
        return result;
    }
}
