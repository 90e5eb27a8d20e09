package io.ringstream.cli.admin;

import io.ringstream.ClusterStatus;
import io.ringstream.DrainProgress;
import io.ringstream.Ringstream;
import io.ringstream.cli.cluster.ClusterCommand;
import io.ringstream.cli.console.ConfirmationOptions;
import io.ringstream.cli.console.JsonObject;
import io.ringstream.cli.console.ProgressBar;
import io.ringstream.cli.console.Units;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The {@code nodes} command, whose subcommands add and remove nodes. */
@Command(
        name = "nodes",
        description = "Add and remove nodes while the cluster runs.",
        subcommands = {NodesCommand.Add.class, NodesCommand.Remove.class})
public final class NodesCommand {
    @Command(
            name = "add",
            description = "Add a server and wait until it accepts writes, or change an existing node's weight or zone.",
            footer = {"%nExample:", "  ringstream nodes add redis://d:6379 --weight 2 --zone eu-1b"})
    static final class Add extends ClusterCommand {
        @Parameters(paramLabel = "URI")
        private String uri = "";

        @Option(
                names = "--weight",
                paramLabel = "N",
                description = "The node's relative weight, from 1 to 1000. Default: 1.")
        private @Nullable Integer weight;

        @Option(
                names = "--zone",
                paramLabel = "NAME",
                description = "Replicas are placed in different zones if possible.")
        private @Nullable String zone;

        @Override
        public void run() {
            try (Ringstream client = clusterOptions.connectToExisting()) {
                String address = client.nodes().address(uri);
                // An omitted option keeps the existing node's value.
                ClusterStatus.Node existingNode = client.status().nodes().stream()
                        .filter(node -> node.address().equals(address))
                        .findFirst()
                        .orElse(null);
                int newWeight = weight != null ? weight : existingNode != null ? existingNode.weight() : 1;
                String newZone = zone != null ? zone : existingNode != null ? existingNode.zone() : "";
                client.nodes().add(uri, newWeight, newZone);
                output.printLine(
                        new JsonObject()
                                .put("address", address)
                                .put("weight", newWeight)
                                .put("zone", newZone),
                        address + " accepts writes, with weight " + newWeight
                                + (newZone.isEmpty() ? "" : " in zone " + newZone));
            }
        }
    }

    @Command(
            name = "remove",
            description = "Move a node's data to the other nodes, and wait until it can be shut down.",
            footer = {
                "%nExamples:",
                "  ringstream nodes remove redis://a:6379",
                "  ringstream nodes remove redis://b:6379 redis://c:6379 --force --dry-run"
            })
    static final class Remove extends ClusterCommand {
        @Parameters(paramLabel = "URI", arity = "1..*")
        private List<String> uris = new ArrayList<>();

        @Option(
                names = "--force",
                description = "Remove permanently failed nodes. Records with no other replica are lost.")
        private boolean force;

        @Mixin
        private ConfirmationOptions confirmation = new ConfirmationOptions();

        @Override
        public void run() {
            List<String> addresses;
            List<String> losses;
            boolean confirmed;
            // The plan is computed as an observer, because connecting as an agent could already change the view.
            try (Ringstream observer = clusterOptions.connectAsObserver()) {
                addresses =
                        uris.stream().map(observer.nodes()::address).distinct().toList();
                List<String> potentialLosses = observer.nodes().costOfGivingUp(uris);
                losses = force ? potentialLosses : List.of();
                int remainingNodeCount = observer.status().nodes().size() - addresses.size();
                if (remainingNodeCount == 1 || remainingNodeCount == 2) {
                    output.getErr()
                            .println("ringstream: The removal leaves "
                                    + (remainingNodeCount == 1
                                            ? "one node, and therefore one replica of each record"
                                            : "two nodes, which are unavailable while either is down"));
                }
                confirmed = force
                        ? confirmation.confirm(observer, describeForcedRemoval(String.join(", ", addresses), losses))
                        : !confirmation.isDryRun();
            }
            String addressList = String.join(", ", addresses);

            if (confirmed) {
                removeNodes(addresses);
            }
            output.printLine(
                    new JsonObject()
                            .put("nodes", addresses)
                            .put("givenUp", losses)
                            .put("dryRun", !confirmed),
                    confirmed
                            ? "Removed " + addressList + (force ? "" : ", which can be shut down")
                            : "Would " + (force ? "force-remove " : "drain and remove ") + addressList);
        }

        private static List<String> describeForcedRemoval(String addressList, List<String> losses) {
            List<String> plan = new ArrayList<>();
            plan.add("Force-removing " + addressList
                    + (losses.isEmpty()
                            ? " loses no record: each has a replica on another node."
                            : " loses these records:"));
            losses.forEach(loss -> plan.add("  " + loss));
            return plan;
        }

        private void removeNodes(List<String> addresses) {
            try (Ringstream client = clusterOptions.connectToExisting()) {
                if (force) {
                    client.nodes().giveUp(addresses);
                    return;
                }
                for (String address : addresses) {
                    try (ProgressBar bar = output.createProgressBar("Draining " + address)) {
                        client.nodes().remove(address, new DrainProgressListener(bar));
                    }
                }
            }
        }
    }

    /**
     * Reports drain progress relative to {@code maxRemaining}, because sealing segments initially increases the
     * remaining work.
     */
    private static final class DrainProgressListener implements Consumer<DrainProgress> {
        private final ProgressBar bar;
        private long maxRemaining;

        DrainProgressListener(ProgressBar bar) {
            this.bar = bar;
        }

        @Override
        public void accept(DrainProgress progress) {
            long remaining = progress.bytesLeft() + progress.partitionsLeft();
            maxRemaining = Math.max(maxRemaining, remaining);
            bar.update(
                    maxRemaining - remaining,
                    maxRemaining,
                    Units.formatCount(progress.partitionsLeft(), "partition") + " and "
                            + Units.formatBytes(progress.bytesLeft()) + " left");
        }
    }
}
