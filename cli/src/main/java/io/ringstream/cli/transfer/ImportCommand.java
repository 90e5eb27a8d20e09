package io.ringstream.cli.transfer;

import io.ringstream.ImportReport;
import io.ringstream.RedisStream;
import io.ringstream.Ringstream;
import io.ringstream.cli.cluster.ClusterCommand;
import io.ringstream.cli.console.JsonObject;
import io.ringstream.cli.console.ProgressBar;
import io.ringstream.cli.console.Table;
import io.ringstream.cli.console.Units;
import java.io.PrintWriter;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The {@code import} command, which copies a Redis stream and its consumer groups into the cluster. */
@Command(
        name = "import",
        description = "Copy an ordinary Redis stream, with its groups. Run it again to import new entries.",
        footer = {"%nExample:", "  ringstream import orders --source redis://old:6379 --key-field customer"})
public final class ImportCommand extends ClusterCommand {
    /** The highest supported record size limit, because the source has already accepted these entries. */
    private static final int MAX_RECORD_BYTES = 64 << 20;

    @Parameters(paramLabel = "STREAM", description = "Created with the default options if it does not exist.")
    private String stream = "";

    @Option(
            names = "--source",
            paramLabel = "URI",
            description =
                    "The source server, Redis Cluster member or Sentinel group, with its own credentials. Default:"
                            + " RINGSTREAM_SOURCE. Its Sentinels get RINGSTREAM_SOURCE_SENTINEL_USER and RINGSTREAM_SOURCE_SENTINEL_PASSWORD.")
    private @Nullable String source;

    @Option(names = "--source-stream", paramLabel = "NAME", description = "The stream on the source. Default: STREAM.")
    private @Nullable String sourceStream;

    @Option(
            names = "--key-field",
            required = true,
            paramLabel = "NAME",
            description = "The field whose value becomes each record's key.")
    private String keyField = "";

    @Option(names = "--no-groups", description = "Copy only the entries.")
    private boolean noGroups;

    @Override
    public void run() {
        String uri =
                source != null ? source : output.getTerminal().environment().getOrDefault("RINGSTREAM_SOURCE", "");
        if (uri.isBlank()) {
            throw output.createUsageError("Specify the source server with --source or RINGSTREAM_SOURCE");
        }
        var redisSource = new RedisStream(
                uri,
                Objects.requireNonNullElse(sourceStream, stream),
                keyField,
                clusterOptions.readCredentials("RINGSTREAM_SOURCE_SENTINEL"));
        ImportReport report;
        try (Ringstream client = clusterOptions
                        .createBuilder()
                        .maxRecordBytes(MAX_RECORD_BYTES)
                        .bufferBytes(MAX_RECORD_BYTES)
                        .connect();
                ProgressBar bar = output.createProgressBar("Importing")) {
            report = client.stream(stream)
                    .importFrom(redisSource, !noGroups, progress -> bar.update(progress.done(), progress.total()));
        }
        output.print(toJson(report), out -> printReport(report, out));
    }

    private static JsonObject toJson(ImportReport report) {
        return new JsonObject()
                .put("added", report.added())
                .put("withoutKey", report.withoutKey())
                .put("outrun", report.outrun())
                .put(
                        "groups",
                        report.groups().stream()
                                .map(group -> new JsonObject()
                                        .put("name", group.name())
                                        .put("placed", group.placed())
                                        .put("pending", group.pending()))
                                .toList());
    }

    private void printReport(ImportReport report, PrintWriter out) {
        out.println("Added " + Units.formatCount(report.added(), "record") + ".");
        if (report.withoutKey() > 0) {
            out.println(Table.sanitize("The field '" + keyField + "' is missing from " + report.withoutKey()
                    + " of them, which were imported with an empty key."));
        }
        for (ImportReport.Group group : report.groups()) {
            out.println(Table.sanitize("Group '" + group.name() + "' "
                    + (group.placed()
                            ? "has the source's position, with " + group.pending() + " pending."
                            : "has had a subscription in this cluster, and keeps its own position.")));
        }
    }
}
