package io.ringstream.cli.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.Ringstream;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.List;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** A mixin for destructive commands: {@code --dry-run}, {@code --yes} and the confirmation prompt. */
public final class ConfirmationOptions {
    /** The text output of a dry run. */
    public static final String DRY_RUN_MESSAGE = "Dry run: nothing was changed";

    private static final int MAX_ANSWER_BYTES = 64;

    @Spec(Spec.Target.MIXEE)
    private CommandSpec command = CommandSpec.create();

    @Option(names = "--dry-run", description = "Print the planned changes without applying them.")
    private boolean dryRun;

    @Option(
            names = {"-y", "--yes"},
            description = "Skip the confirmation prompt.")
    private boolean skipPrompt;

    /** {@return whether the user passed the dry-run option} */
    public boolean isDryRun() {
        return dryRun;
    }

    /**
     * Prints the cluster's node addresses and {@code plan} to standard error, then prompts for confirmation unless
     * {@code --yes} or {@code --dry-run} is set.
     *
     * @param client a client of the cluster that the command modifies
     * @param plan the lines that describe the change
     * @return true if the change is confirmed, false for a dry run
     * @throws CommandException if the user declines, or standard input cannot be read
     */
    public boolean confirm(Ringstream client, List<String> plan) {
        return confirm(client.nodes().listAddresses(), plan);
    }

    /**
     * Works like {@link #confirm(Ringstream, List)}, for servers to which no client can connect yet.
     *
     * @param addresses the servers that the command modifies
     * @param plan the lines that describe the change
     * @return true if the change is confirmed, false for a dry run
     * @throws CommandException if the user declines, or standard input cannot be read
     */
    public boolean confirm(List<String> addresses, List<String> plan) {
        PrintWriter err = command.commandLine().getErr();
        err.println(Table.sanitize("On the cluster at " + String.join(", ", addresses) + ":"));
        plan.forEach(line -> err.println(Table.sanitize(line)));
        if (dryRun) {
            return false;
        }
        if (!skipPrompt) {
            err.print("Continue? [y/N] ");
            err.flush();
            String answer = readAnswer();
            if (!Terminal.of(command).interactive()) {
                err.println();
            }
            if (!answer.matches("(?i)y(es)?")) {
                throw new CommandException("Nothing was changed. Answer y, or pass --yes");
            }
        }
        return true;
    }

    private String readAnswer() {
        byte[] answer = new byte[MAX_ANSWER_BYTES];
        int length = 0;
        try {
            int nextByte;
            while (length < answer.length
                    && (nextByte = Terminal.of(command).in().read()) >= 0
                    && nextByte != '\n') {
                answer[length++] = (byte) nextByte;
            }
        } catch (IOException e) {
            throw new CommandException("Cannot read the confirmation from standard input; pass --yes", e);
        }
        return new String(answer, 0, length, UTF_8).strip();
    }
}
