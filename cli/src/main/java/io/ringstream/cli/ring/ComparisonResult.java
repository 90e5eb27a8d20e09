package io.ringstream.cli.ring;

import io.ringstream.ring.Strategy;

/** The result of applying one strategy to a scenario. */
sealed interface ComparisonResult permits StrategyResult, ComparisonResult.NotApplicable {
    Strategy strategy();

    /** The strategy does not support the scenario's resize. */
    record NotApplicable(Strategy strategy, String reason) implements ComparisonResult {}
}
