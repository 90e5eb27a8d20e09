package io.ringstream.internal.consensus;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.concurrent.QuorumResponses;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.StreamTransitions;
import io.ringstream.internal.metadata.ViewTransitions;
import io.ringstream.internal.rpc.BootstrapClient;
import io.ringstream.internal.rpc.NodeInfo;
import io.ringstream.internal.rpc.PaxosRpc.PrepareResponse;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * A Paxos round whose quorum is every node, in its current incarnation. It runs when the nodes that still have their Paxos
 * state are no majority, and to complete a cluster's creation. A value that a majority once accepted is then on some node
 * or on none, so continuing from the newest value of all nodes discards nothing that still exists.
 */
final class RecoveryRound {
    private static final long VERSIONS_PER_MILLISECOND = 1000;
    private static final long MIN_VERSION_INCREMENT = 1_000_000;

    private final BootstrapClient bootstrapClient;
    private final PaxosAcceptors acceptors;
    private final RandomGenerator random;
    private final ClusterState base;
    private final Set<String> addressesToRemove;
    private final Map<String, String> incarnationsByAddress = new LinkedHashMap<>();

    /** The states that the nodes store. Those from old snapshots name deleted streams whose keys exist again. */
    private final List<ClusterState> storedStates = new ArrayList<>();

    private long maxNodeClockMillis;

    /** @param addressesToRemove the nodes that are being force-removed, which do not take part */
    RecoveryRound(
            BootstrapClient bootstrapClient,
            PaxosAcceptors acceptors,
            RandomGenerator random,
            ClusterState base,
            Set<String> addressesToRemove) {
        this.bootstrapClient = bootstrapClient;
        this.acceptors = acceptors;
        this.random = random;
        this.base = base;
        this.addressesToRemove = addressesToRemove;
    }

    /** Runs the round. Fails with {@code NO_MAJORITY} if a node fails before the accept phase. */
    CompletableFuture<RoundResult> run() {
        return initializeNodes(base).thenCompose(_ -> runPreparePhase());
    }

    private CompletableFuture<Void> initializeNodes(ClusterState state) {
        return QuorumResponses.collectAll(listUninitializedAddresses(state), this::initializeNode)
                .thenAccept(incarnations -> {
                    requireAllResponses(incarnations);
                    incarnations.values().forEach(this::recordIncarnation);
                });
    }

    private List<String> listUninitializedAddresses(ClusterState state) {
        return state.listAddresses().stream()
                .filter(address -> !addressesToRemove.contains(address) && !incarnationsByAddress.containsKey(address))
                .toList();
    }

    /** Returns the incarnation of the server at {@code address}. */
    private CompletableFuture<String> initializeNode(String address) {
        return bootstrapClient
                .initializeNode(address, base.id(), base.formatVersion())
                .thenCompose(incarnation -> bootstrapClient
                        .describeNode(address, true)
                        .thenCompose(server -> onNodeInitialized(server, incarnation))
                        .thenApply(_ -> incarnation));
    }

    /**
     * A wiped node learns {@code base} before the round is known to succeed. If another node is permanently lost, the
     * operator's client needs to find a state in order to force-remove that node.
     */
    private CompletableFuture<Void> onNodeInitialized(NodeInfo server, String incarnation) {
        ClusterState storedState = server.state();
        if (storedState != null) {
            storedStates.add(storedState);
        }
        maxNodeClockMillis = Math.max(maxNodeClockMillis, server.clockMillis());
        return server.stateVersion() >= base.version()
                ? Futures.completedVoid()
                : acceptors.learn(createVoter(server.address(), incarnation), base);
    }

    private void recordIncarnation(String address, String incarnation) {
        incarnationsByAddress.forEach((otherAddress, otherIncarnation) -> {
            if (otherIncarnation.equals(incarnation)) {
                throw new RingstreamException(
                        Reason.NO_MAJORITY, address + " " + ViewTransitions.describeDuplicateAddress(otherAddress));
            }
        });
        incarnationsByAddress.put(address, incarnation);
    }

    private CompletableFuture<RoundResult> runPreparePhase() {
        long ballot = acceptors.allocateBallot();
        return QuorumResponses.collectAll(listVoters(), node -> acceptors.prepare(node, ballot, base))
                .thenCompose(responses -> onPrepareResponses(responses, ballot));
    }

    private CompletableFuture<RoundResult> onPrepareResponses(
            QuorumResponses<NodeState, PrepareResponse> responses, long ballot) {
        RoundResult rejection = PaxosAcceptors.findRejection(responses, base);
        if (rejection != null) {
            return completedFuture(rejection);
        }
        requireAllResponses(responses);
        ClusterState accepted = PaxosAcceptors.findAcceptedProposal(responses, base);
        if (accepted != null && !listUninitializedAddresses(accepted).isEmpty()) {
            // The accepted proposal adds nodes, which have to take part too.
            return initializeNodes(accepted).thenCompose(_ -> runPreparePhase());
        }
        return runAcceptPhase(selectProposal(accepted), ballot);
    }

    private ClusterState selectProposal(@Nullable ClusterState accepted) {
        // A quorum of its nodes can still vote, so clients may be using it, and no other value may be chosen.
        if (accepted != null && hasQuorumOfCurrentIncarnations(accepted)) {
            return accepted;
        }
        // A proposal whose nodes are all being removed would leave an empty view.
        return createRecoveredState(
                accepted == null || addressesToRemove.containsAll(accepted.listAddresses()) ? base : accepted);
    }

    private CompletableFuture<RoundResult> runAcceptPhase(ClusterState proposal, long ballot) {
        List<NodeState> voters = listVoters();
        return QuorumResponses.collectAll(voters, node -> acceptors.accept(node, ballot, base, proposal))
                .thenCompose(votes -> votes.countValues(accepted -> accepted) == voters.size()
                        ? acceptors.broadcastChosen(base, proposal)
                        : completedFuture(new RoundResult.Preempted()));
    }

    private ClusterState createRecoveredState(ClusterState newest) {
        ClusterState state = newest.withVersion(
                newest.isInitial() ? newest.version() + 1 : computeRecoveryVersion(newest.version()));
        for (ClusterState storedState : storedStates) {
            state = StreamTransitions.restoreTombstones(state, storedState);
        }
        return ViewTransitions.recoverCluster(state, addressesToRemove, incarnationsByAddress);
    }

    /**
     * Returns a version above those that every node has lost but a client may still have. These include the result of an
     * earlier recovery from {@code version}, so a fixed increment is not enough. The version is derived from the nodes'
     * wall clocks, and is random if those are behind {@code version}.
     */
    private long computeRecoveryVersion(long version) {
        long clockVersion = VERSIONS_PER_MILLISECOND * maxNodeClockMillis;
        return clockVersion > version
                ? clockVersion
                : version + MIN_VERSION_INCREMENT + random.nextLong(MIN_VERSION_INCREMENT);
    }

    private boolean hasQuorumOfCurrentIncarnations(ClusterState state) {
        long currentCount = state.nodes().stream()
                .filter(node -> node.incarnation().equals(incarnationsByAddress.get(node.address())))
                .count();
        return currentCount >= state.getQuorumSize();
    }

    private List<NodeState> listVoters() {
        return incarnationsByAddress.entrySet().stream()
                .map(entry -> createVoter(entry.getKey(), entry.getValue()))
                .toList();
    }

    /** No node of a view has the id 0, so a failed call to a voter does not affect the tracked health of any node. */
    private static NodeState createVoter(String address, String incarnation) {
        return new NodeState(0, address, incarnation, true, false, 1, "");
    }

    private void requireAllResponses(QuorumResponses<?, ?> responses) {
        if (!responses.failures().isEmpty()) {
            throw new RingstreamException(
                    Reason.NO_MAJORITY,
                    (base.isInitial() ? "creating the cluster" : "with no majority intact, recovery")
                            + " needs every node (" + responses.describeFailures()
                            + "); bring it back, or remove it with 'nodes remove --force'");
        }
    }
}
