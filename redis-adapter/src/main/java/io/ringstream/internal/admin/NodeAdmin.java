package io.ringstream.internal.admin;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.ringstream.DrainProgress;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.Partition;
import io.ringstream.internal.metadata.Replica;
import io.ringstream.internal.metadata.SealedSegment;
import io.ringstream.internal.metadata.ViewTransitions;
import io.ringstream.internal.rpc.BootstrapClient;
import io.ringstream.internal.rpc.NodeClient;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Adds, drains and force-removes nodes. */
public final class NodeAdmin {
    private final ClusterStateStore stateStore;
    private final BootstrapClient bootstrapClient;
    private final NodeClient nodeClient;
    private final HealthMessages healthMessages;
    private final NodeJoiner joiner;
    private final ViewChangeWaiter waiter;

    NodeAdmin(
            ClusterStateStore stateStore,
            BootstrapClient bootstrapClient,
            NodeClient nodeClient,
            HealthMessages healthMessages,
            NodeJoiner joiner,
            ViewChangeWaiter waiter) {
        this.stateStore = stateStore;
        this.bootstrapClient = bootstrapClient;
        this.nodeClient = nodeClient;
        this.healthMessages = healthMessages;
        this.joiner = joiner;
        this.waiter = waiter;
    }

    /**
     * Adds a server to the view. If it is already a node, this sets its weight and zone and cancels its drain.
     *
     * @param address the server
     * @param weight its share of the partitions, relative to the other nodes
     * @param zone its failure domain, or empty
     * @return completes once the node accepts writes; fails if the server is unreachable or unsuitable
     */
    public CompletableFuture<Void> addNode(String address, int weight, String zone) {
        requireNotOnRedisCluster("add a shard to it and move slots there");
        return joiner.addNode(address, weight, zone);
    }

    /**
     * Adds a server from the client's configuration to the view, unless it is a node or has been removed.
     *
     * @param address the server
     * @param isInNodeList whether a node list resolves to {@code address}; the server may then be a node that moved with its data
     * @return completes also if the server cannot join, which is logged
     */
    public CompletableFuture<Void> joinConfiguredServer(String address, boolean isInNodeList) {
        return joiner.joinConfiguredServer(address, isInNodeList);
    }

    /**
     * Marks a node as draining. The agents then move its replicas and decommission it.
     *
     * @param address any address of the node
     * @return the node's id; fails with {@link Reason#NOT_FOUND} if the server is not a node
     */
    public CompletableFuture<Integer> startDrain(String address) {
        requireNotOnRedisCluster("move all slots away from the shard");
        return resolveNode(address)
                .thenCompose(node -> stateStore
                        .update(current -> ViewTransitions.setDraining(current, node.id(), true))
                        .thenApply(_ -> node.id()));
    }

    /**
     * Reports what remains on a draining node.
     *
     * @param nodeId the result of {@link #startDrain}
     * @return empty once the node is decommissioned; fails with {@link Reason#CONFLICT} if the drain was canceled
     */
    public CompletableFuture<Optional<DrainProgress>> fetchDrainProgress(int nodeId) {
        return stateStore
                .refresh()
                .thenApply(state ->
                        Optional.ofNullable(state.findNode(nodeId)).map(node -> computeDrainProgress(state, node)));
    }

    /** {@return the node failures that may be blocking a drain, as one message} */
    public String describeNodeProblems() {
        return healthMessages.describeNodeProblems(stateStore.getState());
    }

    /**
     * Lists what {@link #forceRemoveNodes} could lose.
     *
     * @param addresses any address of each node
     * @return one message for each segment without a verified replica on another node, and one if the nodes are a quorum
     */
    public CompletableFuture<List<String>> listForceRemovalLosses(List<String> addresses) {
        return resolveAddresses(addresses).thenApply(viewAddresses -> listLosses(stateStore.getState(), viewAddresses));
    }

    /**
     * Removes permanently failed nodes from the view, without a drain.
     *
     * @param addresses any address of each node
     * @return completes once the partitions have moved or that wait times out; fails with {@link Reason#CONFLICT} if one of the
     *     nodes is reachable
     */
    public CompletableFuture<Void> forceRemoveNodes(List<String> addresses) {
        return resolveAddresses(addresses)
                .thenCompose(viewAddresses ->
                        requireUnreachable(viewAddresses).thenCompose(_ -> stateStore.forceRemoveNodes(viewAddresses)))
                .thenCompose(_ -> Futures.recover(waiter.awaitSeals(), _ -> Futures.completedVoid()));
    }

    private void requireNotOnRedisCluster(String advice) {
        if (stateStore.getState().isOnRedisCluster()) {
            throw new RingstreamException(
                    Reason.CONFLICT,
                    "the nodes follow the shards of their Redis Cluster; " + advice
                            + ", for example with 'redis-cli --cluster rebalance'");
        }
    }

    private static DrainProgress computeDrainProgress(ClusterState state, NodeState node) {
        if (!node.draining()) {
            throw new RingstreamException(Reason.CONFLICT, node.address() + " was added again while it was draining");
        }
        List<Partition> remaining = state.getPartitionsById().values().stream()
                .filter(partition -> partition.hasReplicaOn(node.id()))
                .toList();
        long remainingBytes = remaining.stream()
                .flatMap(partition -> partition.sealedSegments().stream())
                .filter(segment -> segment.replicas().stream().anyMatch(replica -> replica.nodeId() == node.id()))
                .mapToLong(SealedSegment::bytes)
                .sum();
        return new DrainProgress(remaining.size(), remainingBytes);
    }

    private static List<String> listLosses(ClusterState state, Set<String> removedAddresses) {
        Predicate<Replica> isRemoved = replica ->
                removedAddresses.contains(state.getNode(replica.nodeId()).address());
        Predicate<List<Replica>> isLost = replicas ->
                replicas.stream().anyMatch(isRemoved) && replicas.stream().allMatch(isRemoved.or(Replica::unverified));
        List<String> losses = new ArrayList<>();
        state.getPartitionsById().forEach((partitionId, partition) -> {
            for (SealedSegment segment : partition.sealedSegments()) {
                if (isLost.test(segment.replicas())) {
                    losses.add(partitionId + ": offsets " + (segment.baseOffset() + 1) + " to "
                            + segment.end().offset());
                }
            }
            if (isLost.test(partition.activeSegment().chain())) {
                losses.add(partitionId + ": every record after offset "
                        + partition.activeSegment().base().offset() + ", and its groups' positions");
            }
        });
        if (removedAddresses.size() >= state.getQuorumSize() && state.countPartitions() > 0) {
            losses.add(
                    "any partition: the newer records, if it moved to these nodes in a view that the other nodes never received");
        }
        return losses;
    }

    private CompletableFuture<Void> requireUnreachable(Set<String> viewAddresses) {
        return Futures.collectSuccesses(
                        viewAddresses,
                        address -> nodeClient.checkNode(
                                requireNonNull(stateStore.getState().findNodeByAddress(address))))
                .thenAccept(reachable -> {
                    if (!reachable.isEmpty()) {
                        throw new RingstreamException(
                                Reason.CONFLICT,
                                String.join(", ", reachable.keySet())
                                        + " is still reachable; remove it without force, which keeps its data");
                    }
                });
    }

    /** The sorted addresses under which the view lists the nodes at {@code addresses}. */
    private CompletableFuture<Set<String>> resolveAddresses(List<String> addresses) {
        return Futures.collectAll(addresses.stream().map(this::resolveNode).toList())
                .thenApply(
                        nodes -> nodes.stream().map(NodeState::address).collect(Collectors.toCollection(TreeSet::new)));
    }

    private CompletableFuture<NodeState> resolveNode(String address) {
        return stateStore.refresh().thenCompose(state -> {
            NodeState node = state.findNodeByAddress(address);
            return node != null ? completedFuture(node) : resolveAlias(state, address);
        });
    }

    private CompletableFuture<NodeState> resolveAlias(ClusterState state, String alias) {
        CompletableFuture<Optional<NodeState>> match = bootstrapClient
                .describeNode(alias, /* includeState= */ false)
                .thenApply(server ->
                        state.nodes().stream().filter(server::hasIncarnationOf).findFirst());
        return Futures.recover(match, _ -> completedFuture(Optional.empty()))
                .thenApply(node -> node.orElseThrow(() -> new RingstreamException(
                        Reason.NOT_FOUND,
                        alias + " is not a node; the nodes are " + String.join(", ", state.listAddresses()))));
    }
}
