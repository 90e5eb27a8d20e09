package io.ringstream.cli.admin;

import io.ringstream.RecordStream;
import io.ringstream.Retention;
import io.ringstream.Ringstream;
import io.ringstream.cli.cluster.ClusterCommand;
import io.ringstream.cli.console.ConfirmationOptions;
import io.ringstream.cli.console.JsonObject;
import io.ringstream.cli.console.Units;
import java.time.Duration;
import java.util.List;
import java.util.StringJoiner;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The {@code streams retain} command, which replaces a stream's retention policy. */
@Command(
        name = "retain",
        description = "Replace a stream's retention policy. A running agent enforces it.",
        footer = {
            "%nExamples:",
            "  ringstream streams retain orders --max-age 7d --max-size 2GiB",
            "  ringstream streams retain orders --keep-all"
        })
final class RetainCommand extends ClusterCommand {
    @Parameters(paramLabel = "NAME")
    private String name = "";

    @Option(names = "--max-age", paramLabel = "DURATION", description = "Delete records older than this.")
    private Duration maxAge = Duration.ZERO;

    @Option(names = "--max-records", paramLabel = "N", description = "Delete the oldest records beyond this count.")
    private long maxRecords;

    @Option(
            names = "--max-size",
            paramLabel = "SIZE",
            converter = Units.SizeConverter.class,
            description = "Delete the oldest records beyond this size, measured on one replica.")
    private long maxBytes;

    @Option(names = "--until-handled", description = "Delete a record once every group has handled it.")
    private boolean untilHandled;

    @Option(
            names = "--drop-unhandled",
            description = "Enforce the limits even on records that a group has not handled.")
    private boolean dropsUnhandled;

    @Option(names = "--keep-all", description = "Delete nothing, as in a new stream.")
    private boolean keepAll;

    @Mixin
    private ConfirmationOptions confirmation = new ConfirmationOptions();

    @Override
    public void run() {
        var newRetention = new Retention(maxAge, maxRecords, maxBytes, untilHandled, dropsUnhandled);
        if (keepAll ? !newRetention.equals(Retention.keepAll()) : newRetention.keepsAll()) {
            throw output.createUsageError("Specify either --keep-all, or --until-handled or a limit above zero");
        }
        try (Ringstream client = clusterOptions.connectAsObserver()) {
            RecordStream stream = client.stream(name);
            List<String> plan = List.of(
                    "Stream '" + name + "' currently keeps "
                            + formatRetention(stream.describe().retention()) + ".",
                    "It would keep " + formatRetention(newRetention) + ".");
            boolean confirmed = (keepAll && !confirmation.isDryRun()) || confirmation.confirm(client, plan);
            if (confirmed) {
                stream.retain(newRetention);
            }
            output.printLine(
                    new JsonObject()
                            .put("name", name)
                            .put("retention", toJson(newRetention))
                            .put("dryRun", !confirmed),
                    confirmed
                            ? "Stream '" + name + "' keeps " + formatRetention(newRetention)
                            : ConfirmationOptions.DRY_RUN_MESSAGE);
        }
    }

    static String formatRetention(Retention retention) {
        StringJoiner limits = new StringJoiner(" and ", "at most ", "").setEmptyValue("");
        if (!retention.maxAge().isZero()) {
            limits.add(Units.formatDuration(retention.maxAge()));
        }
        if (retention.maxRecords() > 0) {
            limits.add(Units.formatCount(retention.maxRecords(), "record"));
        }
        if (retention.maxBytes() > 0) {
            limits.add(Units.formatBytes(retention.maxBytes()));
        }
        if (limits.length() == 0) {
            return retention.untilHandled() ? "unhandled records" : "all records";
        }
        if (retention.dropsUnhandled()) {
            return limits + (retention.untilHandled() ? " of unhandled records" : ", handled or not");
        }
        return retention.untilHandled()
                ? "unhandled records, or, if it has no group, " + limits
                : limits + ", and all unhandled records";
    }

    static JsonObject toJson(Retention retention) {
        return new JsonObject()
                .put("maxAgeMillis", retention.maxAge().toMillis())
                .put("maxRecords", retention.maxRecords())
                .put("maxBytes", retention.maxBytes())
                .put("untilHandled", retention.untilHandled())
                .put("dropsUnhandled", retention.dropsUnhandled());
    }
}
