package io.ringstream.cli.read;

import io.ringstream.Range;
import io.ringstream.RecordStream;
import io.ringstream.Ringstream;
import io.ringstream.StreamRecord;
import io.ringstream.cli.cluster.ClusterCommand;
import io.ringstream.cli.records.RecordPrinter;
import java.nio.file.Path;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The base class of commands that print the records in a range. */
abstract class ListingCommand extends ClusterCommand {
    @Parameters(index = "0", paramLabel = "STREAM")
    private String stream = "";

    @Mixin
    private RangeOptions rangeOptions = new RangeOptions();

    @Option(names = "--reverse", description = "Print the newest record first.")
    private boolean reverse;

    @Option(names = "--count", paramLabel = "N", description = "Exit after this many records.")
    private long maxRecords = Long.MAX_VALUE;

    @Option(
            names = "--cursor-file",
            paramLabel = "FILE",
            description = "Read in pages: continue after the cursor in FILE, if it exists, and save the new one there.")
    private @Nullable Path cursorPath;

    abstract Stream<StreamRecord> readRecords(RecordStream stream, Range range);

    @Override
    public final void run() {
        if (maxRecords < 1) {
            throw output.createUsageError("--count must be 1 or more");
        }
        if (reverse && cursorPath != null) {
            throw output.createUsageError("--cursor-file pages from old to new; with --reverse, use --before");
        }
        Range range = rangeOptions.toRange(output);
        if (cursorPath == null) {
            printRecords(reverse ? range.reversed() : range, _ -> {});
            return;
        }
        var cursorFile = new CursorFile(cursorPath);
        printRecords(range.after(cursorFile.getStart()), cursorFile::advancePast);
        // Not reached after a failure, so the next run repeats the page instead of skipping it.
        cursorFile.saveCursor();
    }

    private void printRecords(Range range, Consumer<StreamRecord> onPrinted) {
        var printer = RecordPrinter.forStandardOutput(output);
        try (Ringstream client = clusterOptions.connectAsObserver()) {
            readRecords(client.stream(stream), range).limit(maxRecords).forEachOrdered(record -> {
                printer.print(record);
                onPrinted.accept(record);
            });
        } finally {
            printer.flush();
        }
    }
}
