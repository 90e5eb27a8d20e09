package io.ringstream.cli.doctor;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.ringstream.Finding;
import io.ringstream.Finding.Level;
import io.ringstream.cli.cluster.ClusterCommand;
import io.ringstream.cli.console.CommandException;
import io.ringstream.cli.console.JsonObject;
import io.ringstream.cli.console.Table;
import io.ringstream.cli.console.Units;
import java.io.PrintWriter;
import java.util.LinkedHashMap;
import java.util.List;
import picocli.CommandLine.Command;

/** The {@code doctor} command, which prints each diagnostic finding with its fix. */
@Command(
        name = "doctor",
        description = "Check the servers, the cluster and the agents, and print a fix for each problem. It is"
                + " read-only, and exits with 1 if it finds an error.",
        footer = {"%nExample:", "  ringstream doctor --redis redis://a:6379,redis://b:6379,redis://c:6379"})
public final class DoctorCommand extends ClusterCommand {
    @Override
    public void run() {
        List<Finding> findings = clusterOptions.createBuilder().diagnose();
        long errorCount = countFindings(findings, Level.ERROR);
        output.print(
                new JsonObject()
                        .put("errors", errorCount)
                        .put("warnings", countFindings(findings, Level.WARNING))
                        .put(
                                "findings",
                                findings.stream().map(DoctorCommand::toJson).toList()),
                out -> printFindings(findings, out));
        if (errorCount > 0) {
            throw new CommandException(
                    "Found " + Units.formatCount(errorCount, "error") + "; each is listed with its fix");
        }
    }

    private static JsonObject toJson(Finding finding) {
        return new JsonObject()
                .put("check", finding.check())
                .put("level", finding.level())
                .put("message", finding.message())
                .put("fix", finding.fix().isEmpty() ? null : finding.fix());
    }

    /** Groups findings by check, level and fix, so that each fix is printed once. */
    private static void printFindings(List<Finding> findings, PrintWriter out) {
        Table table = new Table("check", "result", "finding");
        findings.stream()
                .collect(groupingBy(
                        finding -> new Finding(finding.check(), finding.level(), "", finding.fix()),
                        LinkedHashMap::new,
                        toList()))
                .forEach((groupKey, group) -> {
                    group.forEach(finding -> table.addRow(
                            Units.formatEnum(finding.check()), Units.formatEnum(finding.level()), finding.message()));
                    if (!groupKey.fix().isEmpty()) {
                        table.addRow("", "", "Fix: " + groupKey.fix());
                    }
                });
        table.print(out);
        out.println("\n" + Units.formatCount(countFindings(findings, Level.ERROR), "error") + ", "
                + Units.formatCount(countFindings(findings, Level.WARNING), "warning"));
    }

    private static long countFindings(List<Finding> findings, Level level) {
        return findings.stream().filter(finding -> finding.level() == level).count();
    }
}
