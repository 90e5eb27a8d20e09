package io.ringstream.internal.metadata;

import static java.util.Objects.requireNonNull;

import io.ringstream.StreamOptions;
import io.ringstream.ring.KeyHash;
import io.ringstream.ring.Node;
import io.ringstream.ring.PartitionTable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Computes the chain that the ring assigns to each partition in one view. Not thread-safe. */
public final class ChainPlacement {
    private final List<Node> ringNodes = new ArrayList<>();
    private final Map<String, Integer> nodeIdsByAddress = new HashMap<>();
    private final Map<String, PartitionTable> tablesByStream = new HashMap<>();

    /** Uses the nodes of {@code state} that are up. Draining nodes are used only if all of those are draining. */
    public ChainPlacement(ClusterState state) {
        List<NodeState> upNodes = state.listUpNodes();
        List<NodeState> eligibleNodes =
                upNodes.stream().filter(node -> !node.draining()).toList();
        for (NodeState node : eligibleNodes.isEmpty() ? selectOneNodePerServer(upNodes) : eligibleNodes) {
            ringNodes.add(new Node(node.address(), node.weight(), node.zone()));
            nodeIdsByAddress.put(node.address(), node.id());
        }
    }

    /**
     * Returns the node ids of a partition's chain, head first.
     *
     * @param streamName the stream's name, which seeds the placement
     * @param options the stream's partition count and replication factor
     * @param partitionIndex the partition's index
     */
    public List<Integer> computeChain(String streamName, StreamOptions options, int partitionIndex) {
        PartitionTable table = tablesByStream.computeIfAbsent(
                streamName,
                name -> PartitionTable.build(ringNodes, options.partitions(), options.copies(), KeyHash.of(name)));
        return table.chain(partitionIndex).stream()
                .map(node -> requireNonNull(nodeIdsByAddress.get(node.id())))
                .toList();
    }

    /** Returns a hexadecimal checksum of the placement of a stream with the default options, for comparing agents' views. */
    public String computeChecksum() {
        StreamOptions options = StreamOptions.defaults();
        return HexFormat.of()
                .toHexDigits(PartitionTable.build(ringNodes, options.partitions(), options.copies(), 0)
                        .checksum());
    }

    /** After a slot move, draining nodes can share a server. */
    private static Collection<NodeState> selectOneNodePerServer(List<NodeState> nodes) {
        Map<String, NodeState> nodesByServer = new LinkedHashMap<>();
        nodes.forEach(node -> nodesByServer.putIfAbsent(node.isShard() ? node.getRunId() : node.address(), node));
        return nodesByServer.values();
    }
}
