package io.ringstream.cli.records;

import io.ringstream.Delivery;
import io.ringstream.RecordHandler;
import io.ringstream.cli.console.CommandException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;

/**
 * Handles a record by running a shell command. The record is written to the command's standard input, and never
 * interpolated into the command line.
 */
record ShellHandler(String command) implements RecordHandler {
    @Override
    public void handle(Delivery record) throws IOException, InterruptedException {
        var line = new ByteArrayOutputStream();
        var printer = new RecordPrinter(line, "memory");
        printer.print(record);
        printer.flush();
        Process process = new ProcessBuilder("/bin/sh", "-c", command)
                .redirectOutput(Redirect.INHERIT)
                .redirectError(Redirect.INHERIT)
                .start();
        try (OutputStream input = process.getOutputStream()) {
            line.writeTo(input);
        } catch (IOException _) {
            // The command may exit without reading its input. Only its exit status determines success.
        }
        try {
            if (process.waitFor() != 0) {
                throw new CommandException("the command exited with " + process.exitValue());
            }
        } finally {
            process.destroy();
        }
    }
}
