package io.ringstream.internal.consensus;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.concurrent.QuorumResponses;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.rpc.PaxosRpc.PrepareResponse;
import io.ringstream.internal.transport.NodeException;
import io.ringstream.internal.transport.NodeException.Kind;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** One round of single-decree Paxos on the successor of the chosen state {@code base}, whose nodes are the acceptors. */
final class PaxosRound {
    private final PaxosAcceptors acceptors;
    private final ClusterState base;
    private final long ballot;

    PaxosRound(PaxosAcceptors acceptors, ClusterState base) {
        this.acceptors = acceptors;
        this.base = base;
        this.ballot = acceptors.allocateBallot();
    }

    /** Runs both phases for {@code proposal}. Fails with {@code NO_MAJORITY} if no quorum replies to the prepare. */
    CompletableFuture<RoundResult> propose(ClusterState proposal) {
        return QuorumResponses.collectUntil(
                        base.nodes(), node -> acceptors.prepare(node, ballot, base), this::isPrepareDecided)
                .thenCompose(responses -> onPrepareResponses(responses, proposal));
    }

    private boolean isPrepareDecided(QuorumResponses<NodeState, PrepareResponse> responses) {
        return PaxosAcceptors.findRejection(responses, base) != null
                || responses.values().size() >= base.getQuorumSize()
                || isQuorumStateLost(responses);
    }

    private CompletableFuture<RoundResult> onPrepareResponses(
            QuorumResponses<NodeState, PrepareResponse> responses, ClusterState proposal) {
        RoundResult rejection = PaxosAcceptors.findRejection(responses, base);
        if (rejection != null) {
            return completedFuture(rejection);
        }
        if (responses.values().size() < base.getQuorumSize()) {
            return isQuorumStateLost(responses)
                    ? completedFuture(new RoundResult.QuorumStateLost())
                    : failedFuture(createNoQuorumError(responses));
        }
        return runAcceptPhase(
                requireNonNullElse(PaxosAcceptors.findAcceptedProposal(responses, base), proposal),
                responses.values().keySet());
    }

    /** A rejection by one of {@code promisedNodes} ends the phase, so that it does not wait for an unresponsive node. */
    private CompletableFuture<RoundResult> runAcceptPhase(ClusterState proposal, Set<NodeState> promisedNodes) {
        return QuorumResponses.collectUntil(
                        base.nodes(),
                        node -> acceptors.accept(node, ballot, base, proposal),
                        votes -> isChosen(votes)
                                || promisedNodes.stream()
                                        .anyMatch(node -> !votes.values().getOrDefault(node, true)))
                .thenCompose(votes -> isChosen(votes)
                        ? acceptors.broadcastChosen(base, proposal)
                        : completedFuture(new RoundResult.Preempted()));
    }

    private boolean isChosen(QuorumResponses<NodeState, Boolean> votes) {
        return votes.countValues(accepted -> accepted) >= base.getQuorumSize();
    }

    private boolean isQuorumStateLost(QuorumResponses<NodeState, PrepareResponse> responses) {
        long mismatchCount = responses.failures().values().stream()
                .filter(failure -> NodeException.hasKind(failure, Kind.INCARNATION_MISMATCH))
                .count();
        return mismatchCount > base.nodes().size() - base.getQuorumSize();
    }

    private RingstreamException createNoQuorumError(QuorumResponses<NodeState, PrepareResponse> responses) {
        return new RingstreamException(
                Reason.NO_MAJORITY,
                "a change needs " + base.getQuorumSize() + " of the "
                        + base.nodes().size() + " nodes, and "
                        + responses.values().size() + " can vote (" + responses.describeFailures()
                        + "); bring a node back, or remove it with 'nodes remove --force'");
    }
}
