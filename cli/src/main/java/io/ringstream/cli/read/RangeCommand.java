package io.ringstream.cli.read;

import io.ringstream.Range;
import io.ringstream.RecordStream;
import io.ringstream.StreamRecord;
import java.util.stream.Stream;
import picocli.CommandLine.Command;

/** The {@code range} command, which prints stored records in timestamp order. */
@Command(
        name = "range",
        description = "Print stored records as JSON Lines, in timestamp order.",
        footer = {
            "%nExamples:",
            "  ringstream range orders --from 2h --to 1h",
            "  ringstream range orders --reverse --count 10"
        })
public final class RangeCommand extends ListingCommand {
    @Override
    Stream<StreamRecord> readRecords(RecordStream stream, Range range) {
        return stream.range(range);
    }
}
