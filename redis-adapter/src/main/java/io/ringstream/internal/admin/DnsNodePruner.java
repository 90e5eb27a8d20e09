package io.ringstream.internal.admin;

import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.ViewTransitions;
import io.ringstream.internal.transport.Address;
import io.ringstream.internal.transport.NodeAddress;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Removes nodes that have left a DNS node list. Such a server may restart at another address, as a Kubernetes pod does. Its old
 * address would count towards the quorum size permanently, and a rolling restart would end without a quorum.
 */
final class DnsNodePruner {
    private static final Pattern IP_ADDRESS = Pattern.compile("[\\d.]+|.*:.*");

    private DnsNodePruner() {}

    /** Returns {@code state} without the nodes that are down, have no replica, and are missing from {@code listedAddresses}. */
    static ClusterState pruneUnlistedNodes(ClusterState state, List<String> listedAddresses) {
        ClusterState pruned = state;
        for (NodeState node : state.nodes()) {
            if (!node.up()
                    && !node.draining()
                    && !listedAddresses.contains(node.address())
                    && isFromNodeList(node, listedAddresses)) {
                pruned = removeIfEmpty(pruned, node);
            }
        }
        return pruned;
    }

    /** A node list resolves to IP addresses with one port, so any other address was configured explicitly. */
    private static boolean isFromNodeList(NodeState node, List<String> listedAddresses) {
        return NodeAddress.parse(node.address()) instanceof Address address
                && IP_ADDRESS.matcher(address.host()).matches()
                && listedAddresses.stream()
                        .anyMatch(listed -> Address.parse(listed).port() == address.port());
    }

    /** It leaves {@code removedAddresses} unchanged, so that the address joins again if it is listed again. */
    private static ClusterState removeIfEmpty(ClusterState state, NodeState node) {
        if (state.listUpNodes().stream().allMatch(NodeState::draining)) {
            return state;
        }
        ClusterState decommissioned =
                ViewTransitions.decommissionNode(ViewTransitions.setDraining(state, node.id(), true), node.id());
        if (decommissioned.findNode(node.id()) != null) {
            return state;
        }
        return new ClusterState(
                state.id(),
                state.formatVersion(),
                state.gossipKey(),
                state.version(),
                decommissioned.epoch(),
                decommissioned.nodes(),
                state.removedAddresses(),
                decommissioned.streams(),
                decommissioned.nextId(),
                decommissioned.tombstones());
    }
}
