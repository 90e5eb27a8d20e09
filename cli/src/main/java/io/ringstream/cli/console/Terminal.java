package io.ringstream.cli.console;

import java.io.InputStream;
import java.io.OutputStream;
import java.util.Map;
import java.util.function.Supplier;
import picocli.CommandLine.Model.CommandSpec;

/**
 * The standard streams and environment variables of a command. Tests substitute their own.
 *
 * @param in standard input
 * @param out standard output, unbuffered
 * @param err standard error
 * @param environment the environment variables
 * @param interactive whether a console is attached, so that a line of {@code err} can be redrawn
 */
public record Terminal(
        InputStream in, OutputStream out, OutputStream err, Map<String, String> environment, boolean interactive) {
    /**
     * Looks up the terminal, which the root command supplies.
     *
     * @param command the running command or subcommand
     * @return the terminal of that command
     */
    public static Terminal of(CommandSpec command) {
        return (Terminal) ((Supplier<?>) command.root().userObject()).get();
    }
}
