package io.ringstream.cli.records;

import io.ringstream.Delivery;
import io.ringstream.Group;
import io.ringstream.Poller;
import io.ringstream.Ringstream;
import io.ringstream.Start;
import io.ringstream.Subscription;
import io.ringstream.cli.cluster.ClusterCommand;
import io.ringstream.cli.console.ShutdownSignal;
import io.ringstream.cli.console.Units;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The {@code consume} command, which prints a group's records or passes them to a shell command. */
@Command(
        name = "consume",
        description = "Print a group's records as JSON Lines, and commit each once it is flushed.",
        footer = {
            "%nExamples:",
            "  ringstream consume orders --group billing",
            "  ringstream consume orders --group audit --start 2h --count 100",
            "  ringstream consume orders --group mail --exec ./send-mail --dead-letter-after 5"
        })
public final class ConsumeCommand extends ClusterCommand {
    private static final int MAX_BATCH_RECORDS = 1024;
    private static final Duration POLL_TIMEOUT = Duration.ofMillis(100);

    @Parameters(paramLabel = "STREAM", description = "The command waits for it if it does not exist.")
    private String stream = "";

    @Option(names = "--group", required = true, paramLabel = "NAME", description = "The consumer group.")
    private String groupName = "";

    @Option(names = "--count", paramLabel = "N", description = "Exit after this many records.")
    private long maxRecords = Long.MAX_VALUE;

    @Option(
            names = "--start",
            paramLabel = "POSITION",
            description = "The start position of a new group: " + Units.POSITION_FORMATS + ". Default: beginning.")
    private Start start = Start.BEGINNING;

    @Option(
            names = "--exec",
            paramLabel = "COMMAND",
            description = "Run this shell command once per record, with the record on standard input. A record is"
                    + " retried until the command exits with 0.")
    private @Nullable String shellCommand;

    @Option(
            names = "--dead-letter-after",
            paramLabel = "N",
            description = "With --exec: dead-letter a record after this many attempts. See 'groups redrive'.")
    private @Nullable Integer maxAttempts;

    @Override
    public void run() {
        if (maxRecords < 1 || (maxAttempts != null && maxAttempts < 1)) {
            throw output.createUsageError((maxRecords < 1 ? "--count" : "--dead-letter-after") + " must be 1 or more");
        }
        if (shellCommand == null && maxAttempts != null) {
            throw output.createUsageError(
                    "--dead-letter-after requires --exec, because only a handler can reject a record");
        }
        if (shellCommand != null && shellCommand.isBlank()) {
            throw output.createUsageError("--exec is empty, so records would be committed without being handled");
        }
        try (Ringstream client = clusterOptions.connect()) {
            Group group = client.stream(stream).group(groupName).startAt(start);
            warnIfStreamMissing(client, stream);
            ShutdownSignal shutdown = ShutdownSignal.register();
            if (shellCommand == null) {
                printRecords(group, shutdown);
            } else {
                runHandler(
                        maxAttempts == null ? group : group.deadLetterAfter(maxAttempts),
                        new ShellHandler(shellCommand),
                        shutdown);
            }
        }
    }

    /** Commits at most {@code maxRecords} records, and each batch only after it has been flushed. */
    private void printRecords(Group group, ShutdownSignal shutdown) {
        var printer = RecordPrinter.forStandardOutput(output);
        try (Poller poller = group.pull()) {
            long remaining = maxRecords;
            while (remaining > 0 && !shutdown.await(Duration.ZERO)) {
                List<Delivery> batch = poller.poll((int) Math.min(remaining, MAX_BATCH_RECORDS), POLL_TIMEOUT);
                batch.forEach(printer::print);
                printer.flush();
                poller.ack(batch);
                remaining -= batch.size();
            }
        } catch (InterruptedException e) {
            shutdown.request();
        }
    }

    private void runHandler(Group group, ShellHandler handler, ShutdownSignal shutdown) {
        var subscriptionFuture = new CompletableFuture<Subscription>();
        var handledCount = new AtomicLong();
        try (Subscription subscription = group.subscribe(record -> {
            handler.handle(record);
            if (handledCount.incrementAndGet() == maxRecords) {
                subscriptionFuture.join().close();
            }
        })) {
            subscriptionFuture.complete(subscription);
            CompletableFuture<Void> termination = CompletableFuture.runAsync(subscription::await);
            var _ = termination.whenComplete((_, _) -> shutdown.request());
            shutdown.await();
            if (termination.isCompletedExceptionally()) {
                subscription.await();
            }
        }
    }
}
