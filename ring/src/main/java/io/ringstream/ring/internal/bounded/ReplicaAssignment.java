package io.ringstream.ring.internal.bounded;

/**
 * The replica nodes of every partition. The nodes of a chain are always distinct and span as many zones as possible.
 */
final class ReplicaAssignment {
    /** {@code chains[partition]} holds node indexes. */
    final int[][] chains;

    /** In every chain, the elements before this index are fixed. */
    final int firstMovableIndex;

    private final ZoneIndex zones;

    /** Starts each chain with its {@code fixedReplicas}, and fills it with the nearest nodes, ignoring the quotas. */
    ReplicaAssignment(long[][] distances, ZoneIndex zones, int chainLength, int[][] fixedReplicas) {
        this.zones = zones;
        firstMovableIndex = fixedReplicas[0].length;
        chains = new int[distances.length][chainLength];
        for (int partition = 0; partition < chains.length; partition++) {
            System.arraycopy(fixedReplicas[partition], 0, chains[partition], 0, firstMovableIndex);
            fillWithNearestNodes(chains[partition], distances[partition]);
        }
    }

    private void fillWithNearestNodes(int[] chain, long[] distances) {
        int remainingZoneRepeats = chain.length - zones.getZoneCount();
        for (int index = firstMovableIndex; index < chain.length; index++) {
            int nearestNode = -1;
            for (int node = 0; node < distances.length; node++) {
                if ((nearestNode < 0 || distances[node] < distances[nearestNode])
                        && indexOf(node, chain, index) < 0
                        && (remainingZoneRepeats > 0 || countInSameZone(node, chain, index) == 0)) {
                    nearestNode = node;
                }
            }
            if (countInSameZone(nearestNode, chain, index) > 0) {
                remainingZoneRepeats--;
            }
            chain[index] = nearestNode;
        }
    }

    /** Returns whether replacing {@code oldNode} by {@code newNode} keeps the nodes distinct and loses no zone. */
    boolean canReplace(int partition, int oldNode, int newNode) {
        int[] chain = chains[partition];
        return indexOf(newNode, chain, chain.length) < 0
                && (zones.getZone(oldNode) == zones.getZone(newNode)
                        || countInSameZone(newNode, chain, chain.length) == 0
                        || countInSameZone(oldNode, chain, chain.length) > 1);
    }

    /** Returns the index of {@code node} among the first {@code length} elements of {@code chain}, or -1. */
    static int indexOf(int node, int[] chain, int length) {
        for (int index = 0; index < length; index++) {
            if (chain[index] == node) {
                return index;
            }
        }
        return -1;
    }

    private int countInSameZone(int node, int[] chain, int length) {
        int count = 0;
        for (int index = 0; index < length; index++) {
            if (zones.getZone(chain[index]) == zones.getZone(node)) {
                count++;
            }
        }
        return count;
    }
}
