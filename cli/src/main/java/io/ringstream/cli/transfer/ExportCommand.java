package io.ringstream.cli.transfer;

import static java.util.Objects.requireNonNullElse;

import io.ringstream.Range;
import io.ringstream.RecordStream;
import io.ringstream.RedisStream;
import io.ringstream.Ringstream;
import io.ringstream.StreamRecord;
import io.ringstream.cli.cluster.ClusterCommand;
import io.ringstream.cli.console.CommandException;
import io.ringstream.cli.console.FileErrors;
import io.ringstream.cli.console.JsonObject;
import io.ringstream.cli.console.ProgressBar;
import io.ringstream.cli.console.Units;
import io.ringstream.cli.read.RangeOptions;
import io.ringstream.codec.JsonLines;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The {@code export} command, which copies records to a Redis stream, a file or standard output. */
@Command(
        name = "export",
        description = "Copy records to a new ordinary Redis stream, or to JSON Lines, which 'produce' reads back.",
        footer = {
            "%nExamples:",
            "  ringstream export orders --file orders.jsonl",
            "  ringstream export orders --target redis://old:6379 --key-field customer"
        })
public final class ExportCommand extends ClusterCommand {
    private static final int RECORDS_PER_PROGRESS_UPDATE = 4096;

    @Parameters(paramLabel = "STREAM")
    private String stream = "";

    @Option(names = "--file", paramLabel = "FILE", description = "A new file. Default: standard output.")
    private @Nullable Path file;

    @Option(
            names = "--target",
            paramLabel = "URI",
            arity = "0..1",
            description =
                    "The target server, Redis Cluster member or Sentinel group, with its own credentials. With no URI:"
                            + " RINGSTREAM_TARGET. Its Sentinels get RINGSTREAM_TARGET_SENTINEL_USER and RINGSTREAM_TARGET_SENTINEL_PASSWORD.")
    private @Nullable String target;

    @Option(
            names = "--target-stream",
            paramLabel = "NAME",
            description = "The stream to create on the target. Default: STREAM.")
    private @Nullable String targetStream;

    @Option(
            names = "--key-field",
            paramLabel = "NAME",
            description = "The target field for the record key. Default: key.")
    private @Nullable String keyField;

    @Mixin
    private RangeOptions rangeOptions = new RangeOptions();

    @Override
    public void run() {
        Range range = rangeOptions.toRange(output);
        RedisStream redisTarget = parseRedisTarget();
        long exportedCount;
        try (Ringstream client = clusterOptions.connectAsObserver();
                ProgressBar bar = output.createProgressBar("Exporting")) {
            RecordStream records = client.stream(stream);
            if (redisTarget != null) {
                exportedCount =
                        records.exportTo(redisTarget, range, progress -> bar.update(progress.done(), progress.total()));
            } else if (file != null) {
                exportedCount = writeFile(readWithProgress(records, range, bar), file);
                bar.update(exportedCount, exportedCount);
            } else {
                JsonLines.export(records.range(range), output.getTerminal().out());
                return;
            }
        } catch (IOException e) {
            throw new CommandException(
                    "Cannot write to " + requireNonNullElse(file, "standard output") + ": "
                            + FileErrors.describeCause(e),
                    e);
        }
        output.printLine(
                new JsonObject().put("exported", exportedCount),
                "Exported " + Units.formatCount(exportedCount, "record") + ".");
    }

    private @Nullable RedisStream parseRedisTarget() {
        if (target == null) {
            if (targetStream != null || keyField != null) {
                throw output.createUsageError("--target-stream and --key-field require --target");
            }
            return null;
        }
        if (file != null) {
            throw output.createUsageError("Specify --file or --target, but not both");
        }
        String uri =
                target.isBlank() ? output.getTerminal().environment().getOrDefault("RINGSTREAM_TARGET", "") : target;
        if (uri.isBlank()) {
            throw output.createUsageError("--target requires a URI, or RINGSTREAM_TARGET");
        }
        return new RedisStream(
                uri,
                requireNonNullElse(targetStream, stream),
                requireNonNullElse(keyField, "key"),
                clusterOptions.readCredentials("RINGSTREAM_TARGET_SENTINEL"));
    }

    private static Stream<StreamRecord> readWithProgress(RecordStream records, Range range, ProgressBar bar) {
        long streamLength = records.length();
        var readCount = new AtomicLong();
        return records.range(range).peek(record -> {
            if (readCount.incrementAndGet() % RECORDS_PER_PROGRESS_UPDATE == 0) {
                bar.update(readCount.get(), streamLength);
            }
        });
    }

    /** Writes to a temporary file and then renames it, so that an incomplete export is never mistaken for a backup. */
    private static long writeFile(Stream<StreamRecord> records, Path file) throws IOException {
        if (Files.exists(file, LinkOption.NOFOLLOW_LINKS)) {
            throw new CommandException(file + " exists; export to a new name");
        }
        Path temporaryFile = Files.createTempFile(file.toAbsolutePath().getParent(), "export-", ".part");
        temporaryFile.toFile().deleteOnExit();
        try {
            long exportedCount;
            try (OutputStream out = Files.newOutputStream(temporaryFile)) {
                exportedCount = JsonLines.export(records, out);
            }
            Files.move(temporaryFile, file);
            return exportedCount;
        } finally {
            Files.deleteIfExists(temporaryFile);
        }
    }
}
