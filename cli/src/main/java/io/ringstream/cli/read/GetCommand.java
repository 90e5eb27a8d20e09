package io.ringstream.cli.read;

import io.ringstream.RecordId;
import io.ringstream.Ringstream;
import io.ringstream.cli.cluster.ClusterCommand;
import io.ringstream.cli.console.CommandException;
import io.ringstream.cli.records.RecordPrinter;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** The {@code get} command, which prints one record by its id. */
@Command(
        name = "get",
        description = "Print one record as JSON.",
        footer = {"%nExample:", "  ringstream get orders 7-1767225600000-42"})
public final class GetCommand extends ClusterCommand {
    @Parameters(index = "0", paramLabel = "STREAM")
    private String stream = "";

    @Parameters(index = "1", paramLabel = "ID")
    private String id = "";

    @Override
    public void run() {
        RecordId recordId = RecordId.parse(id);
        try (Ringstream client = clusterOptions.connectAsObserver()) {
            var printer = RecordPrinter.forStandardOutput(output);
            printer.print(client.stream(stream)
                    .get(recordId)
                    .orElseThrow(() -> new CommandException(
                            "Stream '" + stream + "' has no record " + recordId + ", or it has been trimmed")));
            printer.flush();
        }
    }
}
