package io.ringstream.cli.admin;

import io.ringstream.RecordStream;
import io.ringstream.Ringstream;
import io.ringstream.StreamInfo;
import io.ringstream.StreamOptions;
import io.ringstream.cli.cluster.ClusterCommand;
import io.ringstream.cli.console.ConfirmationOptions;
import io.ringstream.cli.console.JsonObject;
import io.ringstream.cli.console.Table;
import io.ringstream.cli.console.Units;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The {@code streams} command, whose subcommands manage streams. */
@Command(
        name = "streams",
        description = "Create, list, describe and delete streams, and set their retention.",
        subcommands = {
            StreamsCommand.Create.class,
            StreamsCommand.ListAll.class,
            StreamsCommand.Describe.class,
            RetainCommand.class,
            StreamsCommand.DismissLosses.class,
            StreamsCommand.Delete.class
        })
public final class StreamsCommand {
    @Command(
            name = "create",
            description = "Create a stream. If it exists, the command succeeds only if its options are the same.",
            footer = {"%nExample:", "  ringstream streams create orders --partitions 128 --copies 3"})
    static final class Create extends ClusterCommand {
        @Parameters(paramLabel = "NAME")
        private String name = "";

        @Option(
                names = "--partitions",
                paramLabel = "N",
                description = "From 1 to " + StreamOptions.MAX_PARTITIONS + ". Default: ${DEFAULT-VALUE}.")
        private int partitions = StreamOptions.defaults().partitions();

        @Option(
                names = "--copies",
                paramLabel = "N",
                description = "The replication factor, from 1 to " + StreamOptions.MAX_COPIES
                        + ". Default: ${DEFAULT-VALUE}.")
        private int replicationFactor = StreamOptions.defaults().copies();

        @Option(
                names = "--format",
                paramLabel = "packed|plain",
                description = "Any Redis client can read plain entries. Default: packed, which is faster.")
        private StreamOptions.Format format = StreamOptions.defaults().format();

        @Override
        public void run() {
            var options = new StreamOptions(partitions, replicationFactor, format);
            try (Ringstream client = clusterOptions.connect()) {
                output.printLine(
                        toJson(client.stream(name, options).describe()), "Stream '" + name + "' has " + options);
            }
        }
    }

    @Command(
            name = "list",
            description = "List the streams.",
            footer = {"%nExample:", "  ringstream streams list --json"})
    static final class ListAll extends ClusterCommand {
        @Override
        public void run() {
            try (Ringstream client = clusterOptions.connectAsObserver()) {
                List<StreamInfo> streams = client.streams();
                Table table = new Table("stream", "partitions", "copies", "format", "groups", "retention")
                        .alignRight(1, 2, 4);
                for (StreamInfo stream : streams) {
                    table.addRow(
                            stream.name(),
                            stream.options().partitions(),
                            stream.options().copies(),
                            Units.formatEnum(stream.options().format()),
                            stream.groups().size(),
                            RetainCommand.formatRetention(stream.retention()));
                }
                output.print(
                        new JsonObject()
                                .put(
                                        "streams",
                                        streams.stream()
                                                .map(StreamsCommand::toJson)
                                                .toList()),
                        table::print);
            }
        }
    }

    @Command(
            name = "describe",
            description = "Show a stream's definition, length and groups.",
            footer = {"%nExample:", "  ringstream streams describe orders"})
    static final class Describe extends ClusterCommand {
        @Parameters(paramLabel = "NAME")
        private String name = "";

        @Override
        public void run() {
            try (Ringstream client = clusterOptions.connectAsObserver()) {
                StreamInfo stream = client.stream(name).describe();
                long length = client.stream(name).length();
                Table table = new Table("stream", name)
                        .addRow("records", length)
                        .addRow("partitions", stream.options().partitions())
                        .addRow("copies", stream.options().copies())
                        .addRow("format", Units.formatEnum(stream.options().format()))
                        .addRow("retention", RetainCommand.formatRetention(stream.retention()))
                        .addRow("groups", stream.groups().isEmpty() ? "-" : String.join(", ", stream.groups()));
                List<String> losses = client.stream(name).listLosses();
                losses.forEach(loss -> table.addRow("notice", loss));
                output.print(toJson(stream).put("records", length).put("losses", losses), table::print);
            }
        }
    }

    @Command(
            name = "dismiss-losses",
            description = "Acknowledge and clear a stream's data loss notices.",
            footer = {"%nExample:", "  ringstream streams dismiss-losses orders"})
    static final class DismissLosses extends ClusterCommand {
        @Parameters(paramLabel = "NAME")
        private String name = "";

        @Override
        public void run() {
            try (Ringstream client = clusterOptions.connectAsObserver()) {
                List<String> notices = client.stream(name).dismissLosses();
                output.print(new JsonObject().put("name", name).put("dismissed", notices), out -> {
                    out.println(notices.isEmpty() ? "There are no data loss notices" : "Dismissed:");
                    notices.forEach(notice -> out.println("  " + Table.sanitize(notice)));
                });
            }
        }
    }

    @Command(
            name = "delete",
            description = "Delete a stream with its records and groups.",
            footer = {"%nExample:", "  ringstream streams delete orders --dry-run"})
    static final class Delete extends ClusterCommand {
        @Parameters(paramLabel = "NAME")
        private String name = "";

        @Mixin
        private ConfirmationOptions confirmation = new ConfirmationOptions();

        @Override
        public void run() {
            try (Ringstream client = clusterOptions.connectAsObserver()) {
                RecordStream stream = client.stream(name);
                List<String> groups = stream.describe().groups();
                Long length = BestEffortCount.fetchOrNull(stream::length);
                boolean confirmed = confirmation.confirm(
                        client,
                        List.of("This deletes stream '" + name + "' with "
                                + BestEffortCount.formatCount(length, "record") + " and "
                                + Units.formatCount(groups.size(), "group") + "."));
                if (confirmed) {
                    stream.delete();
                }
                output.printLine(
                        new JsonObject()
                                .put("name", name)
                                .put("records", length)
                                .put("groups", groups)
                                .put("dryRun", !confirmed),
                        confirmed ? "Deleted stream '" + name + "'" : ConfirmationOptions.DRY_RUN_MESSAGE);
            }
        }
    }

    private static JsonObject toJson(StreamInfo stream) {
        return new JsonObject()
                .put("name", stream.name())
                .put("partitions", stream.options().partitions())
                .put("copies", stream.options().copies())
                .put("format", stream.options().format())
                .put("retention", RetainCommand.toJson(stream.retention()))
                .put("groups", stream.groups());
    }
}
