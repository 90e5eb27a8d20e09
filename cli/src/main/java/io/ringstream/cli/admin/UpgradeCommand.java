package io.ringstream.cli.admin;

import io.ringstream.ClusterNodes;
import io.ringstream.Ringstream;
import io.ringstream.cli.cluster.ClusterCommand;
import io.ringstream.cli.console.CommandException;
import io.ringstream.cli.console.ConfirmationOptions;
import io.ringstream.cli.console.JsonObject;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** The {@code upgrade} command, which upgrades the cluster's storage format. */
@Command(
        name = "upgrade",
        description = "Upgrade the cluster to the newest storage format, once no older client runs.",
        footer = {"%nExample:", "  ringstream upgrade --dry-run"})
public final class UpgradeCommand extends ClusterCommand {
    @Mixin
    private ConfirmationOptions confirmation = new ConfirmationOptions();

    @Override
    public void run() {
        int latestVersion = ClusterNodes.NEWEST_FORMAT_VERSION;
        int currentVersion;
        boolean confirmed;
        try (Ringstream observer = clusterOptions.connectAsObserver()) {
            currentVersion = observer.nodes().fetchFormatVersion();
            List<String> blockers = currentVersion == latestVersion
                    ? List.of()
                    : observer.nodes().listUpgradeBlockers();
            if (!blockers.isEmpty()) {
                throw new CommandException("The cluster cannot be upgraded yet: " + String.join("; ", blockers));
            }
            confirmed = currentVersion < latestVersion
                    && confirmation.confirm(
                            observer,
                            List.of("This upgrades the storage format from " + currentVersion + " to " + latestVersion
                                    + ". Older releases cannot use the cluster afterwards."));
        }
        if (confirmed) {
            try (Ringstream client = clusterOptions.connectToExisting()) {
                client.nodes().upgradeFormat();
            }
        }
        output.printLine(
                new JsonObject()
                        .put("previousFormat", currentVersion)
                        .put("format", confirmed ? latestVersion : currentVersion)
                        .put("dryRun", confirmation.isDryRun()),
                currentVersion == latestVersion
                        ? "The cluster already has storage format " + latestVersion
                        : confirmed
                                ? "Upgraded the cluster to storage format " + latestVersion
                                : ConfirmationOptions.DRY_RUN_MESSAGE);
    }
}
