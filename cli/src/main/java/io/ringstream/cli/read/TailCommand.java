package io.ringstream.cli.read;

import io.ringstream.Ringstream;
import io.ringstream.Start;
import io.ringstream.StreamRecord;
import io.ringstream.Tail;
import io.ringstream.cli.cluster.ClusterCommand;
import io.ringstream.cli.console.ShutdownSignal;
import io.ringstream.cli.console.Units;
import io.ringstream.cli.records.RecordPrinter;
import java.time.Duration;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The {@code tail} command, which prints records as they are published. */
@Command(
        name = "tail",
        description = "Print records as JSON Lines as they arrive. It uses no group, and is read-only.",
        footer = {"%nExamples:", "  ringstream tail orders", "  ringstream tail orders --from 5m"})
public final class TailCommand extends ClusterCommand {
    private static final int MAX_BATCH_RECORDS = 1024;
    private static final Duration POLL_TIMEOUT = Duration.ofMillis(100);

    @Parameters(paramLabel = "STREAM", description = "The command waits for it if it does not exist.")
    private String stream = "";

    @Option(
            names = "--from",
            paramLabel = "POSITION",
            description = "The start position: " + Units.POSITION_FORMATS + ". Default: end.")
    private Start from = Start.END;

    @Option(names = "--count", paramLabel = "N", description = "Exit after this many records.")
    private long maxRecords = Long.MAX_VALUE;

    @Override
    public void run() {
        if (maxRecords < 1) {
            throw output.createUsageError("--count must be 1 or more");
        }
        var printer = RecordPrinter.forStandardOutput(output);
        try (Ringstream client = clusterOptions.connectAsObserver();
                Tail tail = client.stream(stream).tail(from, gap -> RangeOptions.printWarning(output, gap))) {
            warnIfStreamMissing(client, stream);
            ShutdownSignal shutdown = ShutdownSignal.register();
            long remaining = maxRecords;
            while (remaining > 0 && !shutdown.await(Duration.ZERO)) {
                List<StreamRecord> batch = tail.poll((int) Math.min(remaining, MAX_BATCH_RECORDS), POLL_TIMEOUT);
                batch.forEach(printer::print);
                printer.flush();
                remaining -= batch.size();
            }
        } catch (InterruptedException _) {
            // An interrupt is a shutdown request. Every record that was read has been printed.
        }
    }
}
