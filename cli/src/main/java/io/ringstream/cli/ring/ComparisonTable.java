package io.ringstream.cli.ring;

import static java.util.stream.Collectors.joining;

import io.ringstream.cli.console.Table;
import java.io.PrintWriter;
import java.util.List;
import java.util.Locale;

/** Prints a comparison as a table. For a single strategy, it also prints the key count per node. */
final class ComparisonTable {
    private static final int MAX_SUCCESSORS_SHOWN = 4;

    private ComparisonTable() {}

    static void print(Comparison comparison, PrintWriter out) {
        Scenario scenario = comparison.getScenario();
        String failedNodeName = Scenario.formatNodeName(scenario.failedNodeIndex());
        Table table = new Table(
                        "strategy", "moved", "share", "peak/mean", "if " + failedNodeName + " fails, its keys go to")
                .alignRight(1, 2, 3);
        for (ComparisonResult result : comparison.getResults()) {
            switch (result) {
                case StrategyResult strategyResult -> {
                    KeyDistribution distribution = strategyResult.getResizedDistribution();
                    table.addRow(
                            strategyResult.strategy(),
                            formatCount(distribution.getTotalMovedKeyCount()),
                            String.format(Locale.ROOT, "%.1f%%", 100 * distribution.getMovedFraction()),
                            String.format(Locale.ROOT, "%.3f", distribution.getPeakToMeanRatio()),
                            formatSuccessors(
                                    strategyResult,
                                    strategyResult.getInitialDistribution().getKeyCount(scenario.failedNodeIndex())));
                }
                case ComparisonResult.NotApplicable notApplicable ->
                    table.addRow(notApplicable.strategy(), "-", "-", "-", "not applicable: " + notApplicable.reason());
            }
        }
        out.println(comparison.formatTitle());
        out.println();
        table.print(out);
        if (comparison.getResults().size() == 1) {
            out.println();
            buildNodeTable(comparison.getStrategyResults().getFirst(), scenario).print(out);
        }
    }

    private static String formatSuccessors(StrategyResult strategyResult, long failedNodeKeyCount) {
        if (strategyResult.getFailureDistribution().isEmpty()) {
            return "not applicable";
        }
        if (failedNodeKeyCount == 0) {
            return "none: it has no keys";
        }
        List<StrategyResult.Successor> successors = strategyResult.getSuccessors();
        String topSuccessors = successors.stream()
                .limit(MAX_SUCCESSORS_SHOWN)
                .map(successor -> Scenario.formatNodeName(successor.nodeIndex()) + " "
                        + Math.round(100.0 * successor.keyCount() / failedNodeKeyCount) + "%")
                .collect(joining(", "));
        return successors.size() > MAX_SUCCESSORS_SHOWN
                ? topSuccessors + " and " + (successors.size() - MAX_SUCCESSORS_SHOWN) + " more"
                : topSuccessors;
    }

    private static Table buildNodeTable(StrategyResult strategyResult, Scenario scenario) {
        Table table = new Table("node", "before", "after").alignRight(1, 2);
        for (int node = 0; node < scenario.getMaxNodeCount(); node++) {
            table.addRow(
                    Scenario.formatNodeName(node),
                    node < scenario.initialNodeCount()
                            ? formatCount(
                                    strategyResult.getInitialDistribution().getKeyCount(node))
                            : "-",
                    node < scenario.finalNodeCount()
                            ? formatCount(
                                    strategyResult.getResizedDistribution().getKeyCount(node))
                            : "-");
        }
        return table;
    }

    private static String formatCount(long keyCount) {
        return String.format(Locale.ROOT, "%,d", keyCount);
    }
}
