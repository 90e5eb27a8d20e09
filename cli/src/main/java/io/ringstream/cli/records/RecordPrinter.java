package io.ringstream.cli.records;

import com.fasterxml.jackson.core.JsonGenerator;
import io.ringstream.StreamRecord;
import io.ringstream.cli.console.CommandException;
import io.ringstream.cli.console.FileErrors;
import io.ringstream.cli.console.Json;
import io.ringstream.cli.console.OutputOptions;
import io.ringstream.codec.JsonLines;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;

/** A buffered writer of JSON Lines. A write error throws {@link CommandException}. Not thread-safe. */
public final class RecordPrinter {
    private static final int BUFFER_BYTES = 64 << 10;

    private final OutputStream out;
    private final String destinationName;
    private final JsonGenerator json;

    /**
     * Creates a printer.
     *
     * @param out the destination
     * @param destinationName names the destination in error messages
     */
    RecordPrinter(OutputStream out, String destinationName) {
        this.out = new BufferedOutputStream(out, BUFFER_BYTES);
        this.destinationName = destinationName;
        try {
            this.json = Json.FACTORY.createGenerator(this.out);
        } catch (IOException e) {
            throw createWriteException(destinationName, e);
        }
    }

    /**
     * Creates a printer for a command's standard output.
     *
     * @param output the command's output options
     * @return a new printer
     */
    public static RecordPrinter forStandardOutput(OutputOptions output) {
        return new RecordPrinter(output.getTerminal().out(), "standard output");
    }

    /**
     * Writes a record as one line, without flushing.
     *
     * @param record the record to write
     * @throws CommandException if the write fails
     */
    public void print(StreamRecord record) {
        printValue(generator -> JsonLines.write(generator, record));
    }

    void printValue(Json.Value value) {
        try {
            value.writeTo(json);
            json.writeRaw('\n');
        } catch (IOException e) {
            throw createWriteException(destinationName, e);
        }
    }

    /**
     * Flushes all buffered lines to the destination.
     *
     * @throws CommandException if the write fails
     */
    public void flush() {
        try {
            json.flush();
            out.flush();
        } catch (IOException e) {
            throw createWriteException(destinationName, e);
        }
    }

    private static CommandException createWriteException(String destinationName, IOException cause) {
        return new CommandException(
                "Cannot write to " + destinationName + ": " + FileErrors.describeCause(cause), cause);
    }
}
