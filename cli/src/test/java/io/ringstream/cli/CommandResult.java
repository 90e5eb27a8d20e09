package io.ringstream.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.cli.console.Terminal;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.util.Map;

/** The exit status and output of a command that ran in this JVM. */
public record CommandResult(int status, String out, String err) {
    public static CommandResult execute(String... args) {
        return executeWithInput("", args);
    }

    public static CommandResult executeWithInput(String input, String... args) {
        return executeWithEnvironment(Map.of(), input.getBytes(UTF_8), args);
    }

    public static CommandResult executeWithEnvironment(Map<String, String> environment, byte[] input, String... args) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        int status = Main.run(new Terminal(new ByteArrayInputStream(input), out, err, environment, false), args);
        return new CommandResult(status, out.toString(UTF_8), err.toString(UTF_8));
    }
}
