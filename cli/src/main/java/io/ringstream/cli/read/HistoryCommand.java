package io.ringstream.cli.read;

import io.ringstream.Range;
import io.ringstream.RecordStream;
import io.ringstream.StreamRecord;
import java.util.Base64;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The {@code history} command, which prints the stored records of one key. */
@Command(
        name = "history",
        description = "Print one key's stored records as JSON Lines.",
        footer = {
            "%nExamples:",
            "  ringstream history orders customer-42",
            "  ringstream history orders customer-42 --reverse --count 1"
        })
public final class HistoryCommand extends ListingCommand {
    @Parameters(index = "1", paramLabel = "KEY")
    private String key = "";

    @Option(names = "--base64", description = "The key is binary, and is given in Base64.")
    private boolean base64;

    @Override
    Stream<StreamRecord> readRecords(RecordStream stream, Range range) {
        return base64 ? stream.history(decodeKey(), range) : stream.history(key, range);
    }

    private byte[] decodeKey() {
        try {
            return Base64.getDecoder().decode(key.strip());
        } catch (IllegalArgumentException e) {
            throw output.createUsageError("The key is not valid Base64");
        }
    }
}
