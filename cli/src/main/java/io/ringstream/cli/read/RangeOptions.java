package io.ringstream.cli.read;

import io.ringstream.Range;
import io.ringstream.RecordId;
import io.ringstream.Start;
import io.ringstream.cli.console.OutputOptions;
import io.ringstream.cli.console.Table;
import io.ringstream.cli.console.Units;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** A mixin with the options that define a {@link Range}. */
public final class RangeOptions {
    @Option(
            names = "--from",
            paramLabel = "POSITION",
            description = "The oldest record: " + Units.POSITION_FORMATS + ".")
    private @Nullable Start from;

    @Option(names = "--to", paramLabel = "POSITION", description = "The newest record, in the same formats.")
    private @Nullable Start to;

    @Option(names = "--after", paramLabel = "ID", description = "Like --from, but exclusive.")
    private @Nullable String after;

    @Option(names = "--before", paramLabel = "ID", description = "Like --to, but exclusive.")
    private @Nullable String before;

    @Option(
            names = "--skip-gaps",
            description = "Report records that were lost, or trimmed during the read, and continue. Default: fail.")
    private boolean skipGaps;

    /**
     * Converts the options to a range.
     *
     * @param output receives gap warnings, and creates usage errors
     * @return the range, in ascending order
     * @throws picocli.CommandLine.ParameterException if the options conflict, or the range ends before it starts
     */
    public Range toRange(OutputOptions output) {
        if ((from != null && after != null) || (to != null && before != null)) {
            throw output.createUsageError("Specify --from or --after, and --to or --before, but not both of a pair");
        }
        Range range = Range.all();
        if (from != null) {
            range = switch (from) {
                case Start.AtRecord(RecordId id) -> range.from(id);
                case Start.At(Instant time) -> range.from(time);
                case Start.End() -> range.from(Instant.MAX);
            };
        }
        if (to != null) {
            range = switch (to) {
                case Start.AtRecord(RecordId id) -> range.to(id);
                case Start.At(Instant time) -> range.to(time);
                case Start.End() -> range.to(Instant.MAX);
            };
        }
        range = after == null ? range : range.after(RecordId.parse(after));
        range = before == null ? range : range.before(RecordId.parse(before));
        if (range.first().millis() > range.last().millis()) {
            throw output.createUsageError(
                    "The range ends before it starts; --from is the older end, also with --reverse");
        }
        return skipGaps ? range.onGap(gap -> printWarning(output, gap)) : range;
    }

    static void printWarning(OutputOptions output, Object problem) {
        output.getErr().println("ringstream: " + Table.sanitize(problem.toString()));
    }
}
