package io.ringstream.cli.ring;

import io.ringstream.ring.Strategy;
import io.ringstream.ring.UnsupportedChangeException;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** The results of several strategies for the same scenario and keys. */
final class Comparison {
    private final Scenario scenario;
    private final List<ComparisonResult> results;
    /** The elements of {@code results} whose strategy supports the scenario. */
    private final List<StrategyResult> strategyResults;

    private long keyCount;

    Comparison(Scenario scenario, List<Strategy> strategies) {
        this.scenario = scenario;
        results = strategies.stream()
                .map(strategy -> applyStrategy(strategy, scenario))
                .toList();
        strategyResults = results.stream()
                .flatMap(result -> switch (result) {
                    case StrategyResult strategyResult -> Stream.of(strategyResult);
                    case ComparisonResult.NotApplicable _ -> Stream.<StrategyResult>empty();
                })
                .toList();
    }

    private static ComparisonResult applyStrategy(Strategy strategy, Scenario scenario) {
        try {
            return new StrategyResult(strategy, scenario);
        } catch (UnsupportedChangeException e) {
            return new ComparisonResult.NotApplicable(strategy, String.valueOf(e.getMessage()));
        }
    }

    void addKey(String key) {
        keyCount++;
        for (StrategyResult strategyResult : strategyResults) {
            strategyResult.addKey(key);
        }
    }

    Scenario getScenario() {
        return scenario;
    }

    List<ComparisonResult> getResults() {
        return results;
    }

    List<StrategyResult> getStrategyResults() {
        return strategyResults;
    }

    long getKeyCount() {
        return keyCount;
    }

    String formatTitle() {
        return String.format(
                Locale.ROOT,
                "%,d %s, from %d to %d nodes. Even loads need %.1f%% to move.",
                keyCount,
                keyCount == 1 ? "key" : "keys",
                scenario.initialNodeCount(),
                scenario.finalNodeCount(),
                100 * scenario.computeMinMovedFraction());
    }
}
