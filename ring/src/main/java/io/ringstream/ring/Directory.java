package io.ringstream.ring;

import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * A placement that stores the owner of each of 8,192 slots. A change of nodes moves the fewest slots that restore the
 * balance.
 *
 * <p>The table depends on the sequence of changes, so one process must apply the changes and distribute the result with
 * {@link #toBytes}.
 */
public final class Directory implements HashedPlacement {
    static final int SLOT_COUNT = 8192;

    private static final int UNASSIGNED = -1;

    private final List<Node> nodes;

    /** {@code owners[slot]} is an index into {@code nodes}. */
    private final int[] owners;

    Directory(List<Node> nodes, int[] owners) {
        this.nodes = nodes;
        this.owners = owners;
    }

    /**
     * Creates an initial, balanced directory.
     *
     * @param nodes the nodes, in any order
     * @return a directory in which each node owns slots in proportion to its weight
     * @throws IllegalArgumentException if {@code nodes} is empty, has more than {@link #MAX_NODES} elements, or
     *     contains a duplicate id
     */
    public static Directory of(List<Node> nodes) {
        int[] owners = new int[SLOT_COUNT];
        Arrays.fill(owners, UNASSIGNED);
        return rebalance(NodeValidator.validateAndSort(nodes), owners);
    }

    /**
     * Deserializes a directory.
     *
     * @param bytes the result of {@link #toBytes}
     * @return a directory with the same nodes and slot owners as the serialized one
     * @throws IllegalArgumentException if {@code bytes} has another format, is truncated or is corrupt
     */
    public static Directory fromBytes(byte[] bytes) {
        return DirectoryFormat.read(bytes);
    }

    /**
     * Serializes this directory.
     *
     * @return a new array that {@link #fromBytes} accepts
     */
    public byte[] toBytes() {
        return DirectoryFormat.write(nodes, owners);
    }

    @Override
    public Node nodeAt(long hash) {
        return nodes.get(owners[KeyHash.partition(hash, SLOT_COUNT)]);
    }

    @Override
    public List<Node> nodes() {
        return nodes;
    }

    @Override
    public Directory withNodes(List<Node> nodes) {
        List<Node> newNodes = NodeValidator.validateAndSort(nodes);
        Map<String, Integer> indexById = new HashMap<>();
        newNodes.forEach(node -> indexById.put(node.id(), indexById.size()));
        int[] retainedOwners = Arrays.stream(owners)
                .map(owner -> indexById.getOrDefault(this.nodes.get(owner).id(), UNASSIGNED))
                .toArray();
        return rebalance(newNodes, retainedOwners);
    }

    @Override
    public Directory with(Node node) {
        return (Directory) HashedPlacement.super.with(node);
    }

    @Override
    public Directory without(String id) {
        return (Directory) HashedPlacement.super.without(id);
    }

    private static Directory rebalance(List<Node> nodes, int[] owners) {
        int[] remainingQuotas = computeQuotas(nodes, owners);
        for (int slot = 0; slot < SLOT_COUNT; slot++) {
            if (owners[slot] != UNASSIGNED && remainingQuotas[owners[slot]]-- <= 0) {
                owners[slot] = UNASSIGNED;
            }
        }
        int receiver = 0;
        for (int slot = 0; slot < SLOT_COUNT; slot++) {
            if (owners[slot] == UNASSIGNED) {
                while (remainingQuotas[receiver] <= 0) {
                    receiver++;
                }
                remainingQuotas[receiver]--;
                owners[slot] = receiver;
            }
        }
        return new Directory(nodes, owners);
    }

    /**
     * Returns each node's slot count in proportion to its weight. Quotas are rounded up first for nodes that can then
     * keep a slot, and next for nodes that receive slots in any case.
     */
    private static int[] computeQuotas(List<Node> nodes, int[] owners) {
        int[] ownedCounts = new int[nodes.size()];
        Arrays.stream(owners).filter(owner -> owner != UNASSIGNED).forEach(owner -> ownedCounts[owner]++);
        int totalWeight = nodes.stream().mapToInt(Node::weight).sum();
        int[] quotas = nodes.stream()
                .mapToInt(node -> SLOT_COUNT * node.weight() / totalWeight)
                .toArray();
        List<Integer> roundedUp = IntStream.range(0, quotas.length)
                .filter(node -> SLOT_COUNT * nodes.get(node).weight() % totalWeight != 0)
                .boxed()
                .sorted(Comparator.comparingInt(
                        node -> ownedCounts[node] > quotas[node] ? 0 : ownedCounts[node] < quotas[node] ? 1 : 2))
                .limit(SLOT_COUNT - Arrays.stream(quotas).sum())
                .toList();
        roundedUp.forEach(node -> quotas[node]++);
        return quotas;
    }
}
