package io.ringstream.simulation.mutation;

import io.ringstream.simulation.scenario.Fault;
import java.util.List;

/** The mutations of the rules for nodes on the shards of a Redis Cluster. */
final class RedisClusterMutations {
    static final List<Mutation> ALL = List.of(
            new Mutation(
                    "SHARED_SERVER_IS_NOT_DRAINED",
                    "metadata/ViewTransitions.java",
                    "isServerShared ? node.withDraining(true) : node",
                    "node",
                    Fault.MOVE_SLOTS),
            new Mutation(
                    "SHARD_GETS_NO_NODE",
                    "admin/ShardDiscovery.java",
                    "previousAddresses.contains(address)",
                    "false",
                    Fault.ADD_SHARD),
            new Mutation(
                    "BOOTSTRAP_SKIPS_SLOT_SEARCH",
                    "consensus/ClusterBootstrap.java",
                    "seedAddresses.stream().anyMatch(NodeState::isShardAddress)",
                    "false",
                    Fault.REMOVE_SHARD,
                    Fault.DISPOSE_REMOVED_NODES),
            new Mutation(
                    "REDIRECT_COUNTS_AS_EXECUTED",
                    "transport/NodeException.java",
                    "notExecuted(address, Kind.MIGRATING, \"is being migrated to another shard\")",
                    "new NodeException(address, Kind.MIGRATING, true, error)",
                    Fault.MOVE_SLOTS,
                    Fault.ADD_SHARD),
            new Mutation(
                    "REDIRECT_COUNTS_AS_STORED",
                    "produce/AppendOperation.java",
                    "appendClient.appendAtFollower(request, headAssignment)",
                    """
                    Futures.recover(appendClient.appendAtFollower(request, headAssignment), failure -> NodeException.isTransient(failure)
                            ? CompletableFuture.completedFuture(new AppendResponse(AppendStatus.STORED, position, 0, 0))
                            : CompletableFuture.failedFuture(failure))""",
                    Fault.MOVE_SLOTS),
            new Mutation(
                    "SLOT_MOVE_COUNTS_AS_RESTART",
                    "rpc/SlotMoveVerifier.java",
                    "addedPrimaries.isEmpty() || !isAnyPrimaryRemoved",
                    "false",
                    Fault.MOVE_SLOTS),
            new Mutation(
                    "PROMOTION_COUNTS_AS_SLOT_MOVE",
                    "rpc/SlotMoveVerifier.java",
                    "evaluateResponses(slotMap, responses.values())",
                    "Optional.of(true)",
                    Fault.KILL_ALL_PRIMARIES));

    private RedisClusterMutations() {}
}
