package io.ringstream.ring;

import java.util.Arrays;
import java.util.List;

/** Maps a key to the head of its partition's chain in a {@link PartitionTable} with one replica. */
final class BoundedLoadPlacement implements HashedPlacement {
    /**
     * With this many partitions, rounding a quota up adds at most 1.2% to the load of one of 100 equal nodes, and
     * {@code heads} still fits in the CPU cache.
     */
    private static final int PARTITION_COUNT = 8192;

    private final List<Node> nodes;
    private final Node[] heads = new Node[PARTITION_COUNT];

    BoundedLoadPlacement(List<Node> nodes) {
        this.nodes = NodeValidator.validateAndSort(nodes);
        PartitionTable table = PartitionTable.build(nodes, PARTITION_COUNT, 1, 0);
        Arrays.setAll(heads, partition -> table.chain(partition).getFirst());
    }

    @Override
    public Node nodeAt(long hash) {
        return heads[KeyHash.partition(hash, PARTITION_COUNT)];
    }

    @Override
    public List<Node> nodes() {
        return nodes;
    }

    @Override
    public Placement withNodes(List<Node> nodes) {
        return new BoundedLoadPlacement(nodes);
    }
}
