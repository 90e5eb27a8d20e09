package io.ringstream.cli.ring;

import io.ringstream.ring.Placement;
import java.util.Arrays;

/** The key count per node under one placement, and how many of those keys were initially on another node. */
final class KeyDistribution {
    private final Placement placement;
    private final long[] keyCounts;
    private final long[] movedKeyCounts;

    KeyDistribution(Placement placement, Scenario scenario) {
        this.placement = placement;
        keyCounts = new long[scenario.getMaxNodeCount()];
        movedKeyCounts = new long[scenario.getMaxNodeCount()];
    }

    int locateKey(String key) {
        return Scenario.parseNodeIndex(placement.nodeFor(key));
    }

    void addKey(int nodeIndex, int initialNode) {
        keyCounts[nodeIndex]++;
        if (nodeIndex != initialNode) {
            movedKeyCounts[nodeIndex]++;
        }
    }

    Placement getPlacement() {
        return placement;
    }

    long getKeyCount(int nodeIndex) {
        return keyCounts[nodeIndex];
    }

    long getMovedKeyCount(int nodeIndex) {
        return movedKeyCounts[nodeIndex];
    }

    long getTotalMovedKeyCount() {
        return Arrays.stream(movedKeyCounts).sum();
    }

    double getMovedFraction() {
        return (double) getTotalMovedKeyCount() / getTotalKeyCount();
    }

    long getMaxKeyCount() {
        return Arrays.stream(keyCounts).max().orElseThrow();
    }

    double getMeanKeyCount() {
        return (double) getTotalKeyCount() / placement.nodes().size();
    }

    double getPeakToMeanRatio() {
        return (double) (getMaxKeyCount() * placement.nodes().size()) / getTotalKeyCount();
    }

    private long getTotalKeyCount() {
        return Arrays.stream(keyCounts).sum();
    }
}
