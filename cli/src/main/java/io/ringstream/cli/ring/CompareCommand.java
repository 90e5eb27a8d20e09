package io.ringstream.cli.ring;

import io.ringstream.cli.console.CommandException;
import io.ringstream.cli.console.FileErrors;
import io.ringstream.cli.console.OutputOptions;
import io.ringstream.ring.Placement;
import io.ringstream.ring.Strategy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The {@code ring compare} command, which compares placement strategies on the same keys. */
@Command(
        name = "compare",
        sortOptions = false,
        description = "Show how each strategy redistributes keys when the node count changes, and when a node fails.",
        footer = {
            "%nExamples:",
            "  ringstream ring compare --nodes 5 --to 6",
            "  ringstream ring compare --keys customers.txt --svg rings.svg"
        })
final class CompareCommand implements Runnable {
    @Option(names = "--strategy", paramLabel = "NAME", description = "One of ${COMPLETION-CANDIDATES}. Default: all.")
    private @Nullable Strategy strategy;

    @Option(names = "--nodes", paramLabel = "N", description = "Start with node1 to nodeN. Default: ${DEFAULT-VALUE}.")
    private int initialNodeCount = 5;

    @Option(
            names = "--to",
            paramLabel = "N",
            description = "Change to this many nodes; a lower count removes the last nodes. Default: one more.")
    private @Nullable Integer finalNodeCount;

    @Option(
            names = "--fail",
            paramLabel = "N",
            description = "The number of the starting node whose failure is shown. Default: the last.")
    private @Nullable Integer failedNodeNumber;

    @Option(
            names = "--keys",
            paramLabel = "A..B|FILE",
            description = "A range of integers, or a UTF-8 file with one key per line. Default: ${DEFAULT-VALUE}.")
    private String keys = "1..1000000";

    @Option(names = "--svg", paramLabel = "FILE", description = "Also write the rings and key distributions as SVG.")
    private @Nullable Path svgFile;

    @Mixin
    private OutputOptions output = new OutputOptions();

    @Override
    public void run() {
        Scenario scenario = new Scenario(
                requireInRange("--nodes", initialNodeCount, Placement.MAX_NODES),
                requireInRange(
                        "--to", finalNodeCount == null ? initialNodeCount + 1 : finalNodeCount, Placement.MAX_NODES),
                requireInRange(
                                "--fail",
                                failedNodeNumber == null ? initialNodeCount : failedNodeNumber,
                                initialNodeCount)
                        - 1);
        KeySource source = parseKeySource();
        Comparison comparison =
                new Comparison(scenario, strategy == null ? List.of(Strategy.values()) : List.of(strategy));
        if (strategy != null
                && comparison.getResults().getFirst() instanceof ComparisonResult.NotApplicable notApplicable) {
            throw output.createUsageError(notApplicable.reason());
        }
        source.forEach(comparison::addKey);
        if (svgFile != null) {
            writeSvg(comparison, svgFile);
        }
        output.print(json -> ComparisonJson.write(comparison, json), out -> ComparisonTable.print(comparison, out));
    }

    private int requireInRange(String option, int value, int max) {
        if (value < 1 || value > max) {
            throw output.createUsageError(option + " must be from 1 to " + max + ", not " + value);
        }
        return value;
    }

    private KeySource parseKeySource() {
        try {
            return KeySource.parse(keys);
        } catch (IllegalArgumentException e) {
            throw output.createUsageError("--keys " + keys + ": " + e.getMessage());
        }
    }

    private static void writeSvg(Comparison comparison, Path file) {
        try {
            Files.writeString(file, ComparisonSvg.render(comparison));
        } catch (IOException e) {
            throw new CommandException("Cannot write the SVG image to " + file + ": " + FileErrors.describeCause(e), e);
        }
    }
}
