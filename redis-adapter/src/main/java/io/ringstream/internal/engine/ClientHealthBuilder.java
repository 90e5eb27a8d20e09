package io.ringstream.internal.engine;

import io.ringstream.ClientHealth;
import io.ringstream.ClientHealth.State;
import io.ringstream.Stall;
import io.ringstream.internal.metadata.ChainPlacement;
import io.ringstream.internal.metadata.ClusterState;
import java.util.ArrayList;
import java.util.List;

/** Combines the problems that a client's components report into its {@link ClientHealth}. */
final class ClientHealthBuilder {
    private final ClusterState clusterState;
    private final long bufferedBytes;
    private final List<String> problems = new ArrayList<>();
    private final List<ClientHealth.Subscriber> subscriptions = new ArrayList<>();

    ClientHealthBuilder(ClusterState clusterState, long bufferedBytes) {
        this.clusterState = clusterState;
        this.bufferedBytes = bufferedBytes;
    }

    ClientHealthBuilder addProblems(List<String> newProblems) {
        problems.addAll(newProblems);
        return this;
    }

    /** Adds the subscriptions. The first problem and the first stall of each also become problems of the client. */
    ClientHealthBuilder addSubscriptions(List<ClientHealth.Subscriber> newSubscriptions) {
        for (ClientHealth.Subscriber subscription : newSubscriptions) {
            subscriptions.add(subscription);
            String subject = "group '" + subscription.group() + "' of stream '" + subscription.stream() + "'";
            if (!subscription.problems().isEmpty()) {
                problems.add(subject + " waits: " + subscription.problems().getFirst());
            }
            if (!subscription.stalls().isEmpty()) {
                Stall stall = subscription.stalls().getFirst();
                problems.add(subject + " is stalled on record " + stall.record() + " after " + stall.attempts()
                        + " attempts: " + stall.cause());
            }
        }
        return this;
    }

    ClientHealth build(int agentCount, int usableNodeCount) {
        State stateWithUsableNode = problems.isEmpty() ? State.UP : State.DEGRADED;
        return new ClientHealth(
                usableNodeCount == 0 ? State.DOWN : stateWithUsableNode,
                clusterState.epoch(),
                new ChainPlacement(clusterState).computeChecksum(),
                agentCount,
                clusterState.nodes().size(),
                usableNodeCount,
                bufferedBytes,
                List.copyOf(subscriptions),
                List.copyOf(problems));
    }
}
