package io.ringstream.cli.admin;

import static java.util.Objects.requireNonNullElse;

import io.ringstream.RestoreReport;
import io.ringstream.Ringstream;
import io.ringstream.cli.cluster.ClusterCommand;
import io.ringstream.cli.console.ConfirmationOptions;
import io.ringstream.cli.console.JsonObject;
import io.ringstream.cli.console.Table;
import io.ringstream.cli.console.Units;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** The {@code restore} command, which makes servers that were started from backups an independent cluster. */
@Command(
        name = "restore",
        description = "Make servers that were started from RDB or AOF backups an independent cluster, under their new"
                + " addresses. The original servers are not contacted.",
        footer = {"%nExample:", "  ringstream restore --redis redis://x:6379,redis://y:6379,redis://z:6379 --dry-run"})
public final class RestoreCommand extends ClusterCommand {
    private static final int MAX_PRINTED_LOSSES = 20;

    @Mixin
    private ConfirmationOptions confirmation = new ConfirmationOptions();

    @Override
    public void run() {
        Ringstream.Builder builder = clusterOptions.createBuilder();
        RestoreReport plan = builder.planRestore();
        List<String> addresses =
                plan.nodes().stream().map(RestoreReport.Node::address).toList();
        if (confirmation.confirm(addresses, describePlan(plan))) {
            RestoreReport report = builder.restore();
            output.print(toJson(report), out -> printResult(report, out));
        } else {
            output.printLine(toJson(plan), ConfirmationOptions.DRY_RUN_MESSAGE);
        }
    }

    private static List<String> describePlan(RestoreReport plan) {
        List<String> lines = new ArrayList<>();
        lines.add((plan.resumed() ? "This completes the interrupted restore of " : "This restores ")
                + Units.formatCount(plan.recordCount(), "record") + " of cluster " + plan.sourceClusterId()
                + " as a new cluster, with its own id and gossip key.");
        for (RestoreReport.Node node : plan.nodes()) {
            lines.add("  " + node.address() + " has the backup of "
                    + requireNonNullElse(node.originalAddress(), "no node"));
        }
        plan.missingNodes().forEach(address -> lines.add("The backup of " + address + " is missing."));
        plan.warnings().forEach(warning -> lines.add("Warning: " + warning));
        plan.losses().stream().limit(MAX_PRINTED_LOSSES).forEach(loss -> lines.add("Loss: " + loss));
        if (plan.losses().size() > MAX_PRINTED_LOSSES) {
            lines.add(
                    "and so on for " + Units.formatCount(plan.losses().size() - MAX_PRINTED_LOSSES, "more partition"));
        }
        return lines;
    }

    private static void printResult(RestoreReport report, PrintWriter out) {
        out.println(Table.sanitize(
                "Restored " + Units.formatCount(report.recordCount(), "record") + " as cluster " + report.clusterId()));
        if (!report.losses().isEmpty()) {
            out.println("A loss was detected in "
                    + Units.formatCount(report.losses().size(), "partition") + ".");
        }
        out.println("The backups lack what was published or committed after they were taken. 'streams describe' lists"
                + " each partition's last position, and 'streams dismiss-losses' ends these notices.");
    }

    private JsonObject toJson(RestoreReport report) {
        return new JsonObject()
                .put("clusterId", report.clusterId())
                .put("sourceClusterId", report.sourceClusterId())
                .put("resumed", report.resumed())
                .put(
                        "nodes",
                        report.nodes().stream()
                                .map(node -> new JsonObject()
                                        .put("address", node.address())
                                        .put("originalAddress", node.originalAddress()))
                                .toList())
                .put("missingNodes", report.missingNodes())
                .put("records", report.recordCount())
                .put("losses", report.losses())
                .put("warnings", report.warnings())
                .put("dryRun", confirmation.isDryRun());
    }
}
