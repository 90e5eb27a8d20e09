package io.ringstream.cli.admin;

import io.ringstream.Group;
import io.ringstream.Ringstream;
import io.ringstream.Start;
import io.ringstream.StreamActivity;
import io.ringstream.cli.cluster.ClusterCommand;
import io.ringstream.cli.console.ConfirmationOptions;
import io.ringstream.cli.console.JsonObject;
import io.ringstream.cli.console.Table;
import io.ringstream.cli.console.Units;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The {@code groups} command, whose subcommands manage consumer groups. */
@Command(
        name = "groups",
        description = "List, describe, create, reset, redrive and delete consumer groups.",
        subcommands = {
            GroupsCommand.ListAll.class,
            GroupsCommand.Describe.class,
            GroupsCommand.Create.class,
            GroupsCommand.Reset.class,
            GroupsCommand.Redrive.class,
            GroupsCommand.Delete.class
        })
public final class GroupsCommand {
    /** The base class of subcommands that operate on one group. */
    abstract static class GroupSubcommand extends ClusterCommand {
        @Parameters(index = "0", paramLabel = "STREAM")
        String stream = "";

        @Parameters(index = "1", paramLabel = "GROUP")
        String groupName = "";

        abstract void runOnGroup(Ringstream client, Group group);

        @Override
        public final void run() {
            try (Ringstream client = clusterOptions.connectAsObserver()) {
                runOnGroup(client, client.stream(stream).group(groupName));
            }
        }

        JsonObject createJsonResult() {
            return new JsonObject().put("stream", stream).put("name", groupName);
        }

        String formatGroupName() {
            return "group '" + groupName + "' of stream '" + stream + "'";
        }
    }

    @Command(
            name = "list",
            description = "List groups with their lag.",
            footer = {"%nExample:", "  ringstream groups list orders"})
    static final class ListAll extends ClusterCommand {
        @Parameters(paramLabel = "STREAM", arity = "0..1", description = "Default: every stream.")
        private @Nullable String streamFilter;

        @Override
        public void run() {
            try (Ringstream client = clusterOptions.connectAsObserver()) {
                String selectedStream = streamFilter == null
                        ? null
                        : client.stream(streamFilter).describe().name();
                List<JsonObject> groups = new ArrayList<>();
                Table table = new Table("stream", "group", "lag", "holders", "stalls").alignRight(2, 3, 4);
                for (StreamActivity stream : client.activity()) {
                    if (selectedStream != null && !selectedStream.equals(stream.name())) {
                        continue;
                    }
                    for (StreamActivity.Group group : stream.groups()) {
                        table.addRow(
                                stream.name(),
                                group.name(),
                                Objects.toString(group.lag(), "unknown"),
                                group.consumers(),
                                group.stalls());
                        groups.add(new JsonObject()
                                .put("stream", stream.name())
                                .put("name", group.name())
                                .put("lag", group.lag())
                                .put("holders", group.consumers())
                                .put("stalled", group.stalls()));
                    }
                }
                output.print(new JsonObject().put("groups", groups), table::print);
            }
        }
    }

    @Command(
            name = "describe",
            description = "Show a group's lag, its partition owners, and the records that fail repeatedly.",
            footer = {"%nExample:", "  ringstream groups describe orders billing"})
    static final class Describe extends GroupSubcommand {
        @Override
        void runOnGroup(Ringstream client, Group group) {
            var report = new GroupReport(
                    group.describe(),
                    group.deadLetterCount(),
                    group.deadLetters().name());
            output.print(report.toJson(), report::print);
        }
    }

    @Command(
            name = "create",
            description = "Create a group before its consumers start, so that retention keeps its unhandled records.",
            footer = {"%nExample:", "  ringstream groups create orders billing --start end"})
    static final class Create extends GroupSubcommand {
        @Option(
                names = "--start",
                paramLabel = "POSITION",
                description = "One of " + Units.POSITION_FORMATS + ". Default: beginning.")
        private Start start = Start.BEGINNING;

        @Override
        void runOnGroup(Ringstream client, Group group) {
            group.startAt(start).create();
            long lag = group.describe().lag();
            output.printLine(
                    createJsonResult().put("lag", lag),
                    "The " + formatGroupName() + " has " + Units.formatCount(lag, "record") + " to handle");
        }
    }

    @Command(
            name = "reset",
            description = "Reset a group's position, to replay or skip records. Its consumers can keep running.",
            footer = {
                "%nExamples:",
                "  ringstream groups reset orders billing --to 2h --dry-run",
                "  ringstream groups reset orders billing --to beginning --yes"
            })
    static final class Reset extends GroupSubcommand {
        @Option(
                names = "--to",
                required = true,
                paramLabel = "POSITION",
                description = "One of " + Units.POSITION_FORMATS + ".")
        private Start position = Start.BEGINNING;

        @Mixin
        private ConfirmationOptions confirmation = new ConfirmationOptions();

        @Override
        void runOnGroup(Ringstream client, Group group) {
            long previousLag = group.describe().lag();
            long plannedLag = group.lagFrom(position);
            boolean confirmed = confirmation.confirm(
                    client,
                    List.of("This resets " + formatGroupName() + " from a lag of " + previousLag + " to "
                            + Units.formatCount(plannedLag, "record") + "."));
            long newLag = confirmed ? group.reset(position) : plannedLag;
            output.printLine(
                    createJsonResult()
                            .put("lagBefore", previousLag)
                            .put("lag", newLag)
                            .put("dryRun", !confirmed),
                    confirmed
                            ? "The " + formatGroupName() + " has " + Units.formatCount(newLag, "record") + " to handle"
                            : ConfirmationOptions.DRY_RUN_MESSAGE);
        }
    }

    @Command(
            name = "redrive",
            description = "Redeliver a group's dead-letter records to that group only.",
            footer = {"%nExample:", "  ringstream groups redrive orders billing"})
    static final class Redrive extends GroupSubcommand {
        @Mixin
        private ConfirmationOptions confirmation = new ConfirmationOptions();

        @Override
        void runOnGroup(Ringstream client, Group group) {
            long deadLetterCount = group.deadLetterCount();
            boolean confirmed = (deadLetterCount == 0 && !confirmation.isDryRun())
                    || confirmation.confirm(
                            client,
                            List.of("This redelivers " + Units.formatCount(deadLetterCount, "dead-letter record")
                                    + " to " + formatGroupName() + "."));
            long redrivenCount = confirmed && deadLetterCount > 0 ? group.redrive() : deadLetterCount;
            output.printLine(
                    createJsonResult().put("records", redrivenCount).put("dryRun", !confirmed),
                    confirmed
                            ? "Redelivered " + Units.formatCount(redrivenCount, "dead-letter record") + " to "
                                    + formatGroupName()
                            : ConfirmationOptions.DRY_RUN_MESSAGE);
        }
    }

    @Command(
            name = "delete",
            description = "Delete a group, and stop its consumers. Its dead-letter stream is kept.",
            footer = {"%nExample:", "  ringstream groups delete orders billing --dry-run"})
    static final class Delete extends GroupSubcommand {
        @Mixin
        private ConfirmationOptions confirmation = new ConfirmationOptions();

        @Override
        void runOnGroup(Ringstream client, Group group) {
            Long lag = BestEffortCount.fetchOrNull(() -> group.describe().lag());
            boolean confirmed = confirmation.confirm(
                    client,
                    List.of("This deletes " + formatGroupName() + ", which has "
                            + BestEffortCount.formatCount(lag, "record") + " to handle."));
            if (confirmed) {
                group.delete();
            }
            output.printLine(
                    createJsonResult().put("lag", lag).put("dryRun", !confirmed),
                    confirmed ? "Deleted " + formatGroupName() : ConfirmationOptions.DRY_RUN_MESSAGE);
        }
    }
}
