package io.ringstream.cli;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.cli.console.Terminal;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class MainTest {
    @Test
    void helpGoesToStandardOutput() {
        CommandResult result = CommandResult.execute("ring", "--help");
        assertEquals(0, result.status());
        assertTrue(result.out().startsWith("Usage: ringstream ring"), result.out());
    }

    @Test
    void everyCommandHasHelpExampleAndCompletion() {
        String completion = CommandResult.execute("completion").out();
        List<String> commands = listLeafCommands("");
        assertTrue(commands.containsAll(List.of("produce", "groups reset")), commands::toString);
        for (String command : commands) {
            assertTrue(getHelp(command).matches("(?s).*\\nExamples?:.*ringstream " + command + "\\b.*"), command);
            assertTrue(
                    completion.contains(
                            "_picocli_ringstream_" + command.replace(' ', '_').replace("-", "")),
                    command);
        }
    }

    private static List<String> listLeafCommands(String command) {
        List<String> subcommands = Pattern.compile("(?m)^  ([a-z-]+) ")
                .matcher(getHelp(command).replaceFirst("(?s)^.*?(\\nCommands:|\\z)", ""))
                .results()
                .flatMap(name -> listLeafCommands((command + " " + name.group(1)).strip()).stream())
                .toList();
        return subcommands.isEmpty() ? List.of(command) : subcommands;
    }

    private static String getHelp(String command) {
        return CommandResult.execute((command + " --help").strip().split(" ")).out();
    }

    @Test
    void missingCommandIsUsageError() {
        CommandResult result = CommandResult.execute();
        assertEquals(
                new CommandResult(2, "", "ringstream: Missing required subcommand (see 'ringstream --help')\n"),
                result);
    }

    @Test
    void misspelledCommandOrOptionIsReported() {
        assertEquals(
                new CommandResult(
                        2,
                        "",
                        "ringstream: Unknown command 'stauts'; did you mean 'status'? (see 'ringstream --help')\n"),
                CommandResult.execute("stauts"));
        assertEquals(
                new CommandResult(2, "", "ringstream: Unknown option: '--gruop' (see 'ringstream consume --help')\n"),
                CommandResult.execute("consume", "orders", "--gruop", "billing"));
    }

    @Test
    void usageErrorIsOneLineWithPasswordRedacted() {
        CommandResult result = CommandResult.execute("é\nx", "redis://user:se@c ret#@localhost:7001");
        assertEquals(2, result.status());
        assertEquals(1, result.err().lines().count());
        assertTrue(result.err().contains("é x") && result.err().contains("redis://***@localhost:7001"), result.err());
        assertFalse(result.err().contains("ret#"));
    }

    @Test
    void outputWriteErrorExitsWithOne() throws IOException {
        OutputStream closed = OutputStream.nullOutputStream();
        closed.close();
        var terminal =
                new Terminal(InputStream.nullInputStream(), closed, OutputStream.nullOutputStream(), Map.of(), false);
        assertEquals(1, Main.run(terminal, "--help"));
    }
}
