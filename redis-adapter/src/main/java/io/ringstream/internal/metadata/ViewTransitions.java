package io.ringstream.internal.metadata;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The state transitions that change the view, which is the list of nodes. Each takes a {@code state} whose {@code version}
 * is already the next one, and returns the updated state. A changed view starts a new epoch, in which every active
 * segment whose chain differs from the new placement is sealing. All transitions but a recovery are idempotent.
 */
public final class ViewTransitions {
    /** The limit on the size of a view. */
    public static final int MAX_NODES = 512;

    private static final int MAX_REMOVED_ADDRESSES = 1024;

    private ViewTransitions() {}

    /**
     * Returns the first state of the cluster {@code clusterId}, with a node at each of {@code addresses}.
     *
     * @throws RingstreamException with {@code CONFLICT} for more than {@link #MAX_NODES} addresses
     */
    public static ClusterState createInitialState(String clusterId, ByteString gossipKey, List<String> addresses) {
        checkNodeCount(addresses.size());
        List<NodeState> nodes = new ArrayList<>();
        for (String address : addresses) {
            nodes.add(new NodeState(nodes.size() + 1, address, "", true, false, 1, ""));
        }
        return new ClusterState(
                clusterId,
                StateCodec.FORMAT_VERSION,
                gossipKey,
                1,
                0,
                List.copyOf(nodes),
                List.of(),
                Map.of(),
                nodes.size() + 1,
                List.of());
    }

    /** Returns the node that has {@code address} or the run id of {@code incarnation}, or null if there is none. */
    public static @Nullable NodeState findNodeForServer(ClusterState state, String address, String incarnation) {
        return state.nodes().stream()
                .filter(node -> hasSameLocation(node.address(), address) || incarnation.endsWith(":" + node.getRunId()))
                .findFirst()
                .orElse(null);
    }

    /**
     * Returns a member of {@code nodes} other than {@code node} that has {@code runId}, or null if there is none. With
     * two addresses for one server, one replica and one vote would count twice. A shard has no duplicates: see {@link #drainIfServerIsShared}.
     */
    public static @Nullable NodeState findDuplicateNode(List<NodeState> nodes, NodeState node, String runId) {
        return nodes.stream()
                .filter(other -> !node.isShard()
                        && other.id() != node.id()
                        && other.getRunId().equals(runId))
                .findFirst()
                .orElse(null);
    }

    /** Returns the error text that follows an address which resolves to the same server as {@code otherAddress}. */
    public static String describeDuplicateAddress(String otherAddress) {
        return "now leads to the same server as " + otherAddress + "; correct the name, or remove one of the two nodes";
    }

    /**
     * Adds a node with these attributes, unless the view has its address or its server.
     *
     * @throws RingstreamException with {@code CONFLICT} if the view has {@link #MAX_NODES} nodes
     */
    public static ClusterState addNode(
            ClusterState state, String address, String incarnation, int weight, String zone) {
        if (findNodeForServer(state, address, incarnation) != null) {
            return state;
        }
        checkNodeCount(state.nodes().size() + 1);
        var newNode = new NodeState(state.nextId(), address, incarnation, true, false, weight, zone);
        List<NodeState> nodes =
                Stream.concat(state.nodes().stream(), Stream.of(newNode)).toList();
        List<String> removedAddresses = state.removedAddresses().stream()
                .filter(removed -> !removed.equals(address))
                .toList();
        return startEpoch(state.incrementNextId(), nodes, removedAddresses);
    }

    /** Sets the {@code weight} and {@code zone} of the node {@code nodeId}, and cancels its drain. */
    public static ClusterState updateNode(ClusterState state, int nodeId, int weight, String zone) {
        NodeState node = state.getNode(nodeId);
        return replaceNode(
                state, new NodeState(nodeId, node.address(), node.incarnation(), node.up(), false, weight, zone));
    }

    /**
     * Marks {@code node} as down, which takes it out of all chains. Does nothing if the node has changed since the caller
     * read it, or if fewer than a quorum would remain up. A cluster of two nodes therefore keeps both replicas.
     */
    public static ClusterState evictNode(ClusterState state, NodeState node) {
        return state.nodes().contains(node) && state.listUpNodes().size() > state.getQuorumSize()
                ? replaceNode(state, node.asEvicted())
                : state;
    }

    /**
     * Marks {@code node} as up, unless it has changed since the caller read it. If {@code incarnation} is new, all of the
     * node's replicas become unverified, except as {@link #markMovedReplicas} says.
     *
     * @throws RingstreamException with {@code CONFLICT} if {@code incarnation} belongs to the server of another node
     */
    public static ClusterState admitNode(ClusterState state, NodeState node, String incarnation) {
        if (!state.nodes().contains(node)) {
            return state;
        }
        NodeState admitted = drainIfServerIsShared(node.asAdmitted(incarnation), state.nodes());
        NodeState duplicate = findDuplicateNode(state.nodes(), node, admitted.getRunId());
        if (duplicate != null) {
            throw new RingstreamException(
                    Reason.CONFLICT, node.address() + " " + describeDuplicateAddress(duplicate.address()));
        }
        if (incarnation.equals(node.incarnation())) {
            return replaceNode(state, admitted);
        }
        Set<Integer> nodeIds = Set.of(node.id());
        return replaceNode(
                Incarnations.isSuccessor(incarnation, node.incarnation())
                        ? markMovedReplicas(state, nodeIds)
                        : markReplicasUnverified(state, nodeIds),
                admitted);
    }

    /**
     * Force-removes some nodes and admits all others at once.
     *
     * @param addressesToRemove the nodes to remove, as {@link #forceRemoveNodes} does
     * @param incarnationsByAddress the current incarnation of every other node
     */
    public static ClusterState recoverCluster(
            ClusterState state, Set<String> addressesToRemove, Map<String, String> incarnationsByAddress) {
        ClusterState recovered = forceRemoveNodes(state, addressesToRemove);
        List<NodeState> nodes = new ArrayList<>();
        Set<Integer> movedNodeIds = new HashSet<>();
        Set<Integer> restartedNodeIds = new HashSet<>();
        for (NodeState node : recovered.nodes()) {
            String incarnation = requireNonNull(incarnationsByAddress.get(node.address()));
            nodes.add(drainIfServerIsShared(node.asAdmitted(incarnation), nodes));
            if (Incarnations.isSuccessor(incarnation, node.incarnation())) {
                movedNodeIds.add(node.id());
            } else if (!incarnation.equals(node.incarnation())) {
                restartedNodeIds.add(node.id());
            }
        }
        int lostVoteCount = state.nodes().size() - nodes.size() + restartedNodeIds.size();
        if (lostVoteCount >= state.getQuorumSize()) {
            recovered = markPossibleDataLoss(recovered, restartedNodeIds);
        }
        return startEpoch(
                markMovedReplicas(markReplicasUnverified(recovered, restartedNodeIds), movedNodeIds),
                nodes,
                recovered.removedAddresses());
    }

    /**
     * Starts or cancels the drain of the node {@code nodeId}, if the view has it.
     *
     * @throws RingstreamException with {@code CONFLICT} if every other node is down or draining
     */
    public static ClusterState setDraining(ClusterState state, int nodeId, boolean draining) {
        NodeState node = state.findNode(nodeId);
        if (node == null || node.draining() == draining) {
            return state;
        }
        if (draining && state.listUpNodes().stream().allMatch(other -> other.id() == nodeId || other.draining())) {
            throw new RingstreamException(
                    Reason.CONFLICT,
                    node.address() + " is the last node that can take data; add another before removing it");
        }
        return replaceNode(state, drainIfServerIsShared(node.withDraining(draining), state.nodes()));
    }

    /** Removes the node {@code nodeId} if it is draining, has no replicas, and a quorum of the other nodes is up. */
    public static ClusterState decommissionNode(ClusterState state, int nodeId) {
        NodeState node = state.findNode(nodeId);
        long otherUpNodeCount = state.listUpNodes().stream()
                .filter(other -> other.id() != nodeId)
                .count();
        if (node == null
                || !node.draining()
                || otherUpNodeCount <= (state.nodes().size() - 1) / 2) {
            return state;
        }
        boolean hasReplicas =
                state.getPartitionsById().values().stream().anyMatch(partition -> partition.hasReplicaOn(nodeId));
        return hasReplicas ? state : forceRemoveNodes(state, Set.of(node.address()));
    }

    /**
     * Removes the nodes at {@code addresses} and their replicas. If all remaining nodes are draining, their drains are
     * canceled, and if all are down, they are admitted.
     *
     * @throws RingstreamException with {@code CONFLICT} if no node would remain
     */
    public static ClusterState forceRemoveNodes(ClusterState state, Set<String> addresses) {
        List<NodeState> nodes = state.nodes().stream()
                .filter(node -> !addresses.contains(node.address()))
                .toList();
        if (nodes.size() == state.nodes().size()) {
            return state;
        }
        if (nodes.isEmpty()) {
            throw new RingstreamException(Reason.CONFLICT, "that would leave no node to take data; add another first");
        }
        // These two cases cannot be rejected: adding a node first may need the quorum that this removal restores.
        if (nodes.stream().allMatch(NodeState::draining)) {
            List<NodeState> undrained = new ArrayList<>();
            nodes.forEach(node -> undrained.add(drainIfServerIsShared(node.withDraining(false), undrained)));
            nodes = undrained;
        }
        if (nodes.stream().noneMatch(NodeState::up)) {
            nodes = nodes.stream()
                    .map(node -> node.asAdmitted(node.incarnation()))
                    .toList();
        }
        Set<Integer> remainingNodeIds = nodes.stream().map(NodeState::id).collect(Collectors.toSet());
        ClusterState withoutReplicas =
                state.mapPartitions((_, partition) -> partition.mapReplicas(replicas -> replicas.stream()
                        .filter(replica -> remainingNodeIds.contains(replica.nodeId()))
                        .toList()));
        List<String> removed = new ArrayList<>(state.removedAddresses());
        state.listAddresses().stream().filter(addresses::contains).forEach(removed::add);
        return startEpoch(
                withoutReplicas,
                nodes,
                removed.subList(Math.max(0, removed.size() - MAX_REMOVED_ADDRESSES), removed.size()));
    }

    /** Marks every replica on the nodes {@code nodeIds} as unverified, which starts a seal of their active segments. */
    public static ClusterState markReplicasUnverified(ClusterState state, Set<Integer> nodeIds) {
        return state.mapPartitions(
                (_, partition) -> partition.markUnverified(replica -> nodeIds.contains(replica.nodeId())));
    }

    /**
     * Marks the replicas on {@code movedNodeIds}, which a lossless slot move has taken to other servers, as unverified. In an active
     * segment with no other verified replica that is up, they stay verified, so that its seal compares them and reports no loss.
     * That segment is sealed too, because its leases have times from the previous server's clock.
     */
    private static ClusterState markMovedReplicas(ClusterState state, Set<Integer> movedNodeIds) {
        Predicate<Replica> hasMoved = replica -> movedNodeIds.contains(replica.nodeId());
        return state.mapPartitions((_, partition) -> {
            List<Replica> chain = partition.activeSegment().chain();
            boolean hasOtherVerifiedReplica = chain.stream()
                    .anyMatch(replica -> !hasMoved.test(replica)
                            && !replica.unverified()
                            && state.getNode(replica.nodeId()).up());
            Partition marked = partition.markUnverified(hasMoved);
            return hasOtherVerifiedReplica || chain.stream().noneMatch(hasMoved)
                    ? marked
                    : marked.withActiveSegment(partition.activeSegment().startSealing(chain));
        });
    }

    /**
     * A quorum that has lost its votes may have chosen later states, in which a partition moved to another chain and
     * accepted more records. A partition whose whole chain has restarted needs no marker here: its seal adds one.
     */
    private static ClusterState markPossibleDataLoss(ClusterState state, Set<Integer> restartedNodeIds) {
        return state.mapPartitions((_, partition) ->
                restartedNodeIds.containsAll(partition.activeSegment().listNodeIds())
                        ? partition
                        : partition.withPossibleDataLoss(state.version(), partition.getSealedEnd()));
    }

    /**
     * A slot can move to a server that already has a node. The second node then drains, so that no chain has two replicas on one
     * server, while its replicas remain a source for repair.
     */
    private static NodeState drainIfServerIsShared(NodeState node, List<NodeState> nodes) {
        boolean isServerShared = node.isShard()
                && nodes.stream()
                        .anyMatch(other -> other.id() != node.id()
                                && !other.draining()
                                && other.getRunId().equals(node.getRunId()));
        return isServerShared ? node.withDraining(true) : node;
    }

    /** Two addresses of a Redis Cluster name the same node if they have the same slot, whichever members they name. */
    private static boolean hasSameLocation(String address, String otherAddress) {
        return NodeState.isShardAddress(address)
                ? otherAddress.endsWith(address.substring(address.indexOf('#')))
                : address.equals(otherAddress);
    }

    private static ClusterState replaceNode(ClusterState state, NodeState replacement) {
        List<NodeState> nodes = state.nodes().stream()
                .map(node -> node.id() == replacement.id() ? replacement : node)
                .toList();
        return nodes.equals(state.nodes()) ? state : startEpoch(state, nodes, state.removedAddresses());
    }

    private static ClusterState startEpoch(ClusterState state, List<NodeState> nodes, List<String> removedAddresses) {
        ClusterState next = state.withNextEpoch(List.copyOf(nodes), List.copyOf(removedAddresses));
        var placement = new ChainPlacement(next);
        return next.mapPartitions((id, partition) -> {
            List<Integer> chain =
                    placement.computeChain(id.stream(), next.getStream(id).options(), id.index());
            return partition.activeSegment().listNodeIds().equals(chain) ? partition : partition.startSealing();
        });
    }

    private static void checkNodeCount(int nodeCount) {
        if (nodeCount > MAX_NODES) {
            throw new RingstreamException(Reason.CONFLICT, "a cluster holds at most " + MAX_NODES + " nodes");
        }
    }
}
