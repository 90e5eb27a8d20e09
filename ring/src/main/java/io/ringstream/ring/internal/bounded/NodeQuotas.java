package io.ringstream.ring.internal.bounded;

/**
 * Each node's quota of replicas, rounded down ({@code minimumCounts}) and up ({@code maximumCounts}). Quotas are
 * proportional to the weights, except where a constraint on chains limits a node or zone; the difference is then
 * distributed over the others. The arithmetic is exact.
 */
final class NodeQuotas {
    final int[] minimumCounts;
    final int[] maximumCounts;

    NodeQuotas(int[] weights, ZoneIndex zones, int partitionCount, int chainLength) {
        minimumCounts = new int[weights.length];
        maximumCounts = new int[weights.length];
        int[] zoneWeights = zones.sumByZone(weights);
        // A pinned zone or a saturated node holds exactly one replica of every partition.
        boolean[] pinnedZones = new boolean[zones.getZoneCount()];
        boolean[] saturatedNodes = new boolean[weights.length];
        Rate rate;
        if (zones.getZoneCount() >= chainLength) {
            rate = distributeByWeight(zoneWeights, chainLength, pinnedZones);
        } else {
            int replicas = chainLength;
            int previousReplicas;
            do {
                previousReplicas = replicas;
                int[] unpinnedWeights = new int[weights.length];
                for (int node = 0; node < weights.length; node++) {
                    unpinnedWeights[node] = pinnedZones[zones.getZone(node)] ? 0 : weights[node];
                    saturatedNodes[node] = false;
                }
                rate = distributeByWeight(unpinnedWeights, replicas, saturatedNodes);
                for (int zone = 0; zone < pinnedZones.length; zone++) {
                    if (!pinnedZones[zone] && rate.replicas * zoneWeights[zone] < rate.weight) {
                        pinnedZones[zone] = true;
                        replicas--;
                    }
                }
            } while (replicas < previousReplicas);
        }
        for (int node = 0; node < weights.length; node++) {
            int zone = zones.getZone(node);
            Rate nodeRate = pinnedZones[zone]
                    ? new Rate(1, zoneWeights[zone])
                    : saturatedNodes[node] ? new Rate(1, weights[node]) : rate;
            long numerator = nodeRate.replicas * partitionCount * weights[node];
            minimumCounts[node] = (int) (numerator / nodeRate.weight);
            maximumCounts[node] = (int) Math.ceilDiv(numerator, nodeRate.weight);
        }
    }

    /** A ratio: {@code replicas} replicas of every partition per {@code weight} units of weight. */
    private record Rate(long replicas, long weight) {}

    /**
     * Distributes {@code replicas} in proportion to {@code weights}, with at most one per element. Sets {@code capped}
     * for the elements that reach this limit, and returns the rate of the others.
     */
    private static Rate distributeByWeight(int[] weights, int replicas, boolean[] capped) {
        long remainingReplicas = replicas;
        long remainingWeight = 0;
        for (int weight : weights) {
            remainingWeight += weight;
        }
        for (boolean changed = true; changed; ) {
            changed = false;
            for (int index = 0; index < weights.length; index++) {
                if (!capped[index] && remainingReplicas * weights[index] > remainingWeight) {
                    capped[index] = true;
                    remainingReplicas--;
                    remainingWeight -= weights[index];
                    changed = true;
                }
            }
        }
        return new Rate(remainingReplicas, remainingWeight);
    }
}
