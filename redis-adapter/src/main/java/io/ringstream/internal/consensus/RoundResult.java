package io.ringstream.internal.consensus;

import io.ringstream.internal.metadata.ClusterState;

/** The result of a round that tries to choose the successor of a base state. */
sealed interface RoundResult {
    /** {@code state} succeeds the base. It may be another proposer's value. */
    record Chosen(ClusterState state) implements RoundResult {}

    /** The node at {@code address} has learned a newer state than the base. */
    record StaleBase(String address) implements RoundResult {}

    /** The round was not completed, usually because another proposer has a higher ballot. It can be retried. */
    record Preempted() implements RoundResult {}

    /** The acceptors that still have their Paxos state cannot form a quorum, so a {@link RecoveryRound} must follow. */
    record QuorumStateLost() implements RoundResult {}
}
