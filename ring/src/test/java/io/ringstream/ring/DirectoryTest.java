package io.ringstream.ring;

import static io.ringstream.ring.TestNodes.createNodes;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class DirectoryTest {
    private static final KeyRange KEYS = new KeyRange(20_000);

    private static List<String> getSlotOwners(Directory directory) {
        long slotWidth = Long.divideUnsigned(-1, Directory.SLOT_COUNT) + 1;
        return IntStream.range(0, Directory.SLOT_COUNT)
                .mapToObj(slot -> directory.nodeAt(slot * slotWidth).id())
                .toList();
    }

    private static double computeExactQuota(Node node, List<Node> nodes) {
        return (double) Directory.SLOT_COUNT
                * node.weight()
                / nodes.stream().mapToInt(Node::weight).sum();
    }

    /** Returns the minimum number of moved slots, by exhaustive search over all roundings of the quotas. */
    private static int computeMinimumMoves(List<String> owners, List<Node> nodes) {
        int[] ownedCounts = nodes.stream()
                .mapToInt(node -> Collections.frequency(owners, node.id()))
                .toArray();
        int maxRetained = 0;
        for (int roundUpMask = 0; roundUpMask < 1 << nodes.size(); roundUpMask++) {
            int total = 0;
            int retained = 0;
            for (int i = 0; i < nodes.size(); i++) {
                double exactQuota = computeExactQuota(nodes.get(i), nodes);
                int quota = (int) ((roundUpMask >> i & 1) == 0 ? Math.floor(exactQuota) : Math.ceil(exactQuota));
                total += quota;
                retained += Math.min(quota, ownedCounts[i]);
            }
            maxRetained = Math.max(maxRetained, total == Directory.SLOT_COUNT ? retained : 0);
        }
        return Directory.SLOT_COUNT - maxRetained;
    }

    @Test
    void randomChangesRebalanceWithMinimumMoves() {
        Random random = new Random(1);
        Directory directory = Directory.of(createNodes(1));
        for (int step = 0; step < 150; step++) {
            List<Node> nodes = new ArrayList<>(directory.nodes());
            if (nodes.size() == 8 || (nodes.size() > 1 && random.nextBoolean())) {
                nodes.remove(random.nextInt(nodes.size()));
            }
            switch (random.nextInt(3)) {
                case 0 -> nodes.set(0, nodes.get(0).withWeight(1 + random.nextInt(5)));
                default -> nodes.add(Node.of("added" + step).withWeight(1 + random.nextInt(3)));
            }
            List<String> before = getSlotOwners(directory);
            directory = directory.withNodes(nodes);
            List<String> after = getSlotOwners(directory);
            nodes.forEach(node ->
                    assertEquals(computeExactQuota(node, nodes), Collections.frequency(after, node.id()), 0.999));
            assertEquals(
                    computeMinimumMoves(before, nodes),
                    IntStream.range(0, Directory.SLOT_COUNT)
                            .filter(slot -> !before.get(slot).equals(after.get(slot)))
                            .count());
        }
    }

    @Test
    void addingOrRemovingNodeMovesOnlyItsKeys() {
        Directory fiveNodes = Directory.of(createNodes(5));
        Directory sixNodes = fiveNodes.with(Node.of("added"));
        assertEquals(
                Set.of("added"), KEYS.countMovedByTarget(fiveNodes, sixNodes).keySet());
        assertEquals(
                Set.of("added"),
                KEYS.countMovedBySource(sixNodes, sixNodes.without("added")).keySet());
    }

    @Test
    void deserializedDirectoryBehavesLikeOriginal() {
        Directory original = Directory.of(createNodes(5)).without("node2").with(new Node("düğüm", 1000, "東"));
        Directory copy = Directory.fromBytes(original.toBytes());
        assertEquals(original.nodes(), copy.nodes());
        assertEquals(getSlotOwners(original), getSlotOwners(copy));
        assertArrayEquals(
                original.without("node4").toBytes(), copy.without("node4").toBytes());
    }

    @Test
    void rejectsCorruptOrTruncatedBytes() {
        byte[] validBytes = Directory.of(createNodes(3)).toBytes();
        for (int offset = 0; offset < validBytes.length; offset += offset < 80 ? 1 : 97) {
            byte[] corruptBytes = validBytes.clone();
            corruptBytes[offset] ^= 1;
            for (byte[] bytes : List.of(corruptBytes, Arrays.copyOf(validBytes, offset))) {
                Exception exception = assertThrows(IllegalArgumentException.class, () -> Directory.fromBytes(bytes));
                assertTrue(exception.getMessage().startsWith("Invalid serialized directory"), exception.getMessage());
            }
        }
    }

    @Test
    void rejectsInvalidFieldsWithValidChecksum() {
        byte[] validBytes = Directory.of(createNodes(3)).toBytes();
        int checksumOffset = validBytes.length - Long.BYTES;
        // The offsets corrupt the node count, an id length, a weight and a slot's node index.
        for (int offset : new int[] {4, 5, 6, 9, 15, checksumOffset - 1}) {
            byte[] bytes = validBytes.clone();
            bytes[offset] = 0x7F;
            ByteBuffer.wrap(bytes).putLong(checksumOffset, KeyHash.of(Arrays.copyOf(bytes, checksumOffset)));
            assertThrows(IllegalArgumentException.class, () -> Directory.fromBytes(bytes));
        }
    }
}
