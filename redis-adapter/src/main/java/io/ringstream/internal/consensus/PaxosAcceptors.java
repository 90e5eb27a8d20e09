package io.ringstream.internal.consensus;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.concurrent.QuorumResponses;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.StateCodec;
import io.ringstream.internal.rpc.PaxosRpc;
import io.ringstream.internal.rpc.PaxosRpc.PrepareResponse;
import java.util.Comparator;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A proposer's access to the acceptors: its ballot counter, and the steps that both kinds of round share. */
final class PaxosAcceptors {
    private final PaxosRpc rpc;
    private long highestBallot;

    PaxosAcceptors(PaxosRpc rpc) {
        this.rpc = rpc;
    }

    /** Returns a ballot above all that this proposer has seen. An acceptor promises a ballot once, so ties need no proposer id. */
    long allocateBallot() {
        return ++highestBallot;
    }

    /**
     * Sends a prepare. A node that has not learned {@code base} then learns it, because accepting a successor overwrites
     * the node's accepted proposal, which may be its only record of {@code base}.
     */
    CompletableFuture<PrepareResponse> prepare(NodeState node, long ballot, ClusterState base) {
        return rpc.prepare(node, ballot).thenCompose(response -> {
            highestBallot = Math.max(highestBallot, response.highestBallot());
            return response.stateVersion() < base.version()
                    ? rpc.learn(node, base).thenApply(_ -> response)
                    : completedFuture(response);
        });
    }

    CompletableFuture<Boolean> accept(NodeState node, long ballot, ClusterState base, ClusterState proposal) {
        return rpc.accept(node, ballot, base.version(), proposal);
    }

    CompletableFuture<Void> learn(NodeState node, ClusterState chosen) {
        return rpc.learn(node, chosen);
    }

    /**
     * Sends {@code chosen} to its nodes, and to the nodes of {@code base} that it removes. Waits until a quorum of its
     * nodes has stored it, so that every later quorum read finds it, or else until all have replied or failed.
     */
    CompletableFuture<RoundResult> broadcastChosen(ClusterState base, ClusterState chosen) {
        base.nodes().stream()
                .filter(node -> chosen.findNode(node.id()) == null)
                .forEach(node -> Futures.ignoreResult(rpc.learn(node, chosen)));
        return QuorumResponses.collectUntil(
                        chosen.nodes(),
                        node -> rpc.learn(node, chosen),
                        responses -> responses.values().size() >= chosen.getQuorumSize())
                .thenApply(_ -> new RoundResult.Chosen(chosen));
    }

    /** Returns the result of a round on {@code base} that one of {@code responses} rejects, or null if none does. */
    static @Nullable RoundResult findRejection(
            QuorumResponses<NodeState, PrepareResponse> responses, ClusterState base) {
        for (Map.Entry<NodeState, PrepareResponse> response : responses.values().entrySet()) {
            if (response.getValue().stateVersion() > base.version()) {
                return new RoundResult.StaleBase(response.getKey().address());
            }
        }
        return responses.countValues(response -> !response.promised()) > 0 ? new RoundResult.Preempted() : null;
    }

    /** Returns the accepted successor of {@code base} with the highest ballot, which may have been chosen, or null. */
    static @Nullable ClusterState findAcceptedProposal(
            QuorumResponses<NodeState, PrepareResponse> responses, ClusterState base) {
        return responses.values().values().stream()
                .filter(response -> response.promised() && response.acceptedBaseVersion() == base.version())
                .max(Comparator.comparingLong(PrepareResponse::acceptedBallot))
                .map(response -> StateCodec.decode(response.acceptedValue().toByteArray()))
                .orElse(null);
    }
}
