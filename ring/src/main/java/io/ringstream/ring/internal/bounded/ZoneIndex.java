package io.ringstream.ring.internal.bounded;

import java.util.HashMap;
import java.util.Map;

/** Maps each node to a zone index. A node with an empty zone name gets an index of its own. */
final class ZoneIndex {
    private final int[] zoneByNode;
    private final int zoneCount;

    ZoneIndex(String[] zoneNames) {
        zoneByNode = new int[zoneNames.length];
        Map<String, Integer> indexByName = new HashMap<>();
        int nextIndex = 0;
        for (int node = 0; node < zoneNames.length; node++) {
            Integer existingIndex =
                    zoneNames[node].isEmpty() ? null : indexByName.putIfAbsent(zoneNames[node], nextIndex);
            zoneByNode[node] = existingIndex == null ? nextIndex++ : existingIndex;
        }
        zoneCount = nextIndex;
    }

    int getZone(int node) {
        return zoneByNode[node];
    }

    int getZoneCount() {
        return zoneCount;
    }

    /** Returns, for each zone, the sum of {@code nodeValues} over the zone's nodes. */
    int[] sumByZone(int[] nodeValues) {
        int[] zoneSums = new int[zoneCount];
        for (int node = 0; node < nodeValues.length; node++) {
            zoneSums[zoneByNode[node]] += nodeValues[node];
        }
        return zoneSums;
    }
}
