package io.ringstream.cli.records;

import io.ringstream.PublishException;
import io.ringstream.PublishException.Outcome;
import io.ringstream.RecordId;
import io.ringstream.RecordStream;
import io.ringstream.Ringstream;
import io.ringstream.cli.cluster.ClusterCommand;
import io.ringstream.cli.console.CommandException;
import io.ringstream.cli.console.FileErrors;
import io.ringstream.cli.console.ShutdownSignal;
import io.ringstream.cli.console.Units;
import io.ringstream.cli.records.PublishResultQueue.Failed;
import io.ringstream.cli.records.PublishResultQueue.PublishResult;
import io.ringstream.cli.records.PublishResultQueue.Stored;
import io.ringstream.cli.records.RecordParser.MalformedRecordException;
import io.ringstream.cli.records.RecordParser.ParsedRecord;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * The {@code produce} command, which publishes JSON Lines. A daemon thread reads the input, because a read of standard
 * input cannot be interrupted.
 */
@Command(
        name = "produce",
        description = "Publish JSON Lines from standard input, and print each line's outcome.",
        footer = {
            "%nExamples:",
            "  echo '{\"key\":\"customer-42\",\"fields\":{\"item\":\"tea\"}}' | ringstream produce orders",
            "  ringstream produce orders < orders.jsonl > outcomes.jsonl"
        })
public final class ProduceCommand extends ClusterCommand {
    private static final long DEFAULT_MAX_RECORD_BYTES = 1 << 20;
    private static final long MIN_BUFFER_BYTES = 32 << 20;
    /** A JSON escape takes up to six bytes per byte of data; the rest is a margin for syntax. */
    private static final int LINE_BYTES_PER_RECORD_BYTE = 8;

    private static final long POLL_TIMEOUT_MILLIS = 100;

    @Parameters(paramLabel = "STREAM", description = "Created if it does not exist.")
    private String stream = "";

    @Option(names = "--timeout", paramLabel = "DURATION", description = "The publish timeout per record. Default: 30s.")
    private @Nullable Duration timeout;

    @Option(
            names = "--max-record-size",
            paramLabel = "SIZE",
            converter = Units.SizeConverter.class,
            description = "Default: 1MiB. At most 64MiB.")
    private long maxRecordBytes = DEFAULT_MAX_RECORD_BYTES;

    private final PublishResultQueue results = new PublishResultQueue();
    private long resultCount;
    private long failureCount;
    private @Nullable Failed firstFailure;

    @Override
    public void run() {
        try (Ringstream client = connect()) {
            RecordStream target = client.stream(stream);
            ShutdownSignal shutdown = ShutdownSignal.register();
            CompletableFuture<Boolean> inputComplete = new CompletableFuture<>();
            Thread inputThread = new Thread(() -> publishInput(target, inputComplete), "ringstream-input");
            inputThread.setDaemon(true);
            inputThread.start();
            try {
                printResults(shutdown);
            } finally {
                results.close();
            }
            throwIfFailed(inputComplete);
        }
    }

    private Ringstream connect() {
        Ringstream.Builder builder = clusterOptions
                .createBuilder()
                .maxRecordBytes((int) Math.min(maxRecordBytes, Integer.MAX_VALUE))
                .bufferBytes(Math.max(MIN_BUFFER_BYTES, 2 * maxRecordBytes));
        return (timeout == null ? builder : builder.publishTimeout(timeout)).connect();
    }

    /** Publishes each input line, and completes {@code inputComplete} with whether it reached the end of input. */
    private void publishInput(RecordStream target, CompletableFuture<Boolean> inputComplete) {
        long maxLineBytes = LINE_BYTES_PER_RECORD_BYTE * Math.max(maxRecordBytes, DEFAULT_MAX_RECORD_BYTES);
        var lineReader = new LineReader(output.getTerminal().in(), (int) maxLineBytes);
        try {
            while (lineReader.nextLine()) {
                if (!results.reserve(lineReader.getLineNumber())) {
                    inputComplete.complete(false);
                    return;
                }
                publishLine(target, lineReader);
            }
            inputComplete.complete(true);
        } catch (Throwable failure) {
            inputComplete.completeExceptionally(failure);
        } finally {
            results.close();
        }
    }

    /** Adds exactly one result for the current line to {@code results}, even if publishing throws. */
    private void publishLine(RecordStream target, LineReader lineReader) {
        long lineNumber = lineReader.getLineNumber();
        try {
            var _ = submit(target, lineReader.parseRecord())
                    .whenComplete((id, failure) -> results.add(
                            failure == null ? new Stored(lineNumber, id) : toFailedResult(lineNumber, failure)));
        } catch (MalformedRecordException e) {
            results.add(new Failed(lineNumber, String.valueOf(e.getMessage()), Outcome.NOT_WRITTEN));
        } catch (RuntimeException | Error e) {
            results.add(toFailedResult(lineNumber, e));
            throw e;
        }
    }

    private static CompletableFuture<RecordId> submit(RecordStream target, ParsedRecord record) {
        if (record.key() instanceof String text) {
            return target.submit(text, record.fields());
        }
        return record.key() instanceof byte[] bytes
                ? target.submit(bytes, record.fields())
                : target.submit(record.fields());
    }

    private static Failed toFailedResult(long lineNumber, Throwable failure) {
        return failure instanceof PublishException publishFailure
                ? new Failed(lineNumber, String.valueOf(publishFailure.getMessage()), publishFailure.outcome())
                : new Failed(lineNumber, failure.toString(), Outcome.UNKNOWN);
    }

    private void printResults(ShutdownSignal shutdown) {
        var printer = RecordPrinter.forStandardOutput(output);
        while (!results.isDrained()) {
            try {
                for (PublishResult result : results.poll(POLL_TIMEOUT_MILLIS)) {
                    printer.printValue(result);
                    countResult(result);
                }
                printer.flush();
            } catch (InterruptedException e) {
                shutdown.request();
            }
            if (shutdown.isRequested()) {
                results.close();
            }
        }
    }

    private void countResult(PublishResult result) {
        resultCount++;
        switch (result) {
            case Stored _ -> {}
            case Failed failure -> {
                failureCount++;
                if (firstFailure == null || failure.lineNumber() < firstFailure.lineNumber()) {
                    firstFailure = failure;
                }
            }
        }
    }

    private void throwIfFailed(CompletableFuture<Boolean> inputComplete) {
        Throwable readFailure = inputComplete.handle((_, failure) -> failure).getNow(null);
        if (readFailure instanceof IOException ioFailure) {
            throw new CommandException("Cannot read standard input: " + FileErrors.describeCause(ioFailure), ioFailure);
        }
        if (!inputComplete.getNow(false)) {
            throw new CommandException("Stopped before the end of the input; nothing after line "
                    + results.getLastLineNumber() + " was published");
        }
        if (firstFailure != null) {
            throw new CommandException(failureCount + " of " + Units.formatCount(resultCount, "record")
                    + " failed, first on line " + firstFailure.lineNumber() + ": " + firstFailure.error());
        }
    }
}
