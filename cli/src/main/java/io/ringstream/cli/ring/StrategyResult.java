package io.ringstream.cli.ring;

import io.ringstream.ring.Placement;
import io.ringstream.ring.Strategy;
import io.ringstream.ring.UnsupportedChangeException;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One strategy's key distributions: initially, after the resize, and after the failure. */
final class StrategyResult implements ComparisonResult {
    private final Strategy strategy;
    private final int failedNodeIndex;
    private final KeyDistribution initialDistribution;
    private final KeyDistribution resizedDistribution;
    private final @Nullable KeyDistribution failureDistribution;
    private final long[] reassignedKeyCounts;

    /** A node that receives {@code keyCount} of the failed node's keys. */
    record Successor(int nodeIndex, long keyCount) {}

    StrategyResult(Strategy strategy, Scenario scenario) {
        this.strategy = strategy;
        failedNodeIndex = scenario.failedNodeIndex();
        Placement initialPlacement = strategy.place(Scenario.createNodes(scenario.initialNodeCount()));
        initialDistribution = new KeyDistribution(initialPlacement, scenario);
        resizedDistribution = new KeyDistribution(
                initialPlacement.withNodes(Scenario.createNodes(scenario.finalNodeCount())), scenario);
        failureDistribution = createFailureDistribution(initialPlacement, scenario);
        reassignedKeyCounts = new long[scenario.initialNodeCount()];
    }

    private static @Nullable KeyDistribution createFailureDistribution(Placement initialPlacement, Scenario scenario) {
        try {
            return scenario.initialNodeCount() == 1
                    ? null
                    : new KeyDistribution(
                            initialPlacement.without(Scenario.formatNodeName(scenario.failedNodeIndex())), scenario);
        } catch (UnsupportedChangeException e) {
            return null;
        }
    }

    void addKey(String key) {
        int initialNode = initialDistribution.locateKey(key);
        initialDistribution.addKey(initialNode, initialNode);
        resizedDistribution.addKey(resizedDistribution.locateKey(key), initialNode);
        if (failureDistribution != null) {
            int newNode = failureDistribution.locateKey(key);
            failureDistribution.addKey(newNode, initialNode);
            if (initialNode == failedNodeIndex) {
                reassignedKeyCounts[newNode]++;
            }
        }
    }

    @Override
    public Strategy strategy() {
        return strategy;
    }

    KeyDistribution getInitialDistribution() {
        return initialDistribution;
    }

    KeyDistribution getResizedDistribution() {
        return resizedDistribution;
    }

    /** Returns empty if no node would remain, or if the strategy does not support removing a single node. */
    Optional<KeyDistribution> getFailureDistribution() {
        return Optional.ofNullable(failureDistribution);
    }

    /** Returns the successors in descending order of key count. */
    List<Successor> getSuccessors() {
        return IntStream.range(0, reassignedKeyCounts.length)
                .filter(node -> reassignedKeyCounts[node] > 0)
                .mapToObj(node -> new Successor(node, reassignedKeyCounts[node]))
                .sorted(Comparator.comparingLong(Successor::keyCount).reversed())
                .toList();
    }
}
