package io.ringstream.internal.consensus;

import io.ringstream.RingstreamException;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.Replica;
import io.ringstream.internal.rpc.NodeFailure;
import io.ringstream.internal.rpc.NodeHealthTracker;
import io.ringstream.internal.transport.NodeException;
import io.ringstream.internal.transport.NodeException.Kind;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Explains, for error messages and health, why replicas are unreachable or the view cannot change. Confined to the event loop. */
public final class OutageDescriber {
    private final ClusterStateStore stateStore;
    private final NodeHealthTracker healthTracker;

    /**
     * @param stateStore reports the loss of the quorum
     * @param healthTracker reports each node's failure
     */
    public OutageDescriber(ClusterStateStore stateStore, NodeHealthTracker healthTracker) {
        this.stateStore = stateStore;
        this.healthTracker = healthTracker;
    }

    /**
     * {@return what the operator has to do, if this client reaches too few nodes to change the view}
     *
     * @param state the state whose nodes are counted
     */
    public Optional<String> describeMissingQuorum(ClusterState state) {
        // The fault is then more likely in this client's network, which is no reason to remove nodes.
        if (state.nodes().stream()
                .map(healthTracker::getFailure)
                .allMatch(failure -> failure != null && NodeException.hasKind(failure.cause(), Kind.NO_RESPONSE))) {
            return Optional.of("no node answers, so check this client's network first");
        }
        long voterCount = state.nodes().stream()
                .filter(node -> healthTracker.getFailure(node) == null)
                .count();
        if (voterCount == 0 && state.nodes().size() == 1) {
            return Optional.of(
                    "it is the only node; bring it back or, if its data is gone, start an empty server at its address");
        }
        return voterCount >= state.getQuorumSize()
                ? Optional.empty()
                : Optional.of("there is no majority: a failover needs " + state.getQuorumSize() + " of the "
                        + state.nodes().size() + " nodes, and " + voterCount
                        + " can vote; bring a node back, or remove it with 'nodes remove --force'");
    }

    /**
     * {@return why an operation cannot use {@code replicas}}
     *
     * @param state the state that lists the replicas
     * @param replicas the replicas that an operation needs
     */
    public String describeUnavailability(ClusterState state, List<Replica> replicas) {
        RingstreamException quorumFailure = stateStore.getQuorumFailure();
        if (quorumFailure != null) {
            return String.valueOf(quorumFailure.getMessage());
        }
        String failures = replicas.stream()
                .map(replica -> state.getNode(replica.nodeId()))
                .filter(node -> !healthTracker.isUsable(node))
                .map(this::describeFailure)
                .collect(Collectors.joining("; "));
        return failures.isEmpty() ? "it is changing nodes" : failures;
    }

    private String describeFailure(NodeState node) {
        NodeFailure failure = healthTracker.getFailure(node);
        return failure == null
                ? node.address() + " is down"
                : String.valueOf(failure.cause().getMessage());
    }
}
