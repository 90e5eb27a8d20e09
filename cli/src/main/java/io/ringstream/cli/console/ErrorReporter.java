package io.ringstream.cli.console;

import io.ringstream.RingstreamException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.regex.Pattern;
import picocli.CommandLine;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.IExecutionExceptionHandler;
import picocli.CommandLine.IParameterExceptionHandler;
import picocli.CommandLine.MissingParameterException;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.UnmatchedArgumentException;

/** Reports a usage error or an expected failure in one line, and any other exception with its stack trace. */
public final class ErrorReporter implements IParameterExceptionHandler, IExecutionExceptionHandler {
    /**
     * The credentials in a URI. The match is greedy, because the password of a malformed URI may contain any character.
     * The {@code [user:password@]} placeholder in help texts is excluded, and so is the address of a Sentinel node.
     */
    private static final Pattern URI_CREDENTIALS = Pattern.compile(
            "://(?!\\[user:password@]|(?<=redis-sentinel://)[\\w.:%+\\[\\]-]+:\\d+(?:/\\d+)?#[\\w.:-]+[,;]? ).*@");

    /** The credentials in a quoted address that has no scheme. */
    private static final Pattern SCHEMELESS_CREDENTIALS = Pattern.compile("'(?![a-zA-Z]+://)[^' ]*:.*@");

    @Override
    public int handleParseException(ParameterException usageError, String[] args) {
        CommandLine command = usageError.getCommandLine();
        String message = SCHEMELESS_CREDENTIALS
                .matcher(Table.sanitize(describeUsageError(usageError)))
                .replaceAll("'***@");
        printError(command, message + " (see '" + command.getCommandSpec().qualifiedName() + " --help')");
        return ExitCode.USAGE;
    }

    @Override
    public int handleExecutionException(Exception failure, CommandLine command, ParseResult parseResult) {
        if (failure.getClass() == IllegalArgumentException.class && failure.getMessage() != null) {
            // The library throws this exact type for an invalid name, address or setting.
            return handleParseException(new ParameterException(command, failure.getMessage()), new String[0]);
        }
        if (failure instanceof CommandException || failure instanceof RingstreamException) {
            printError(command, String.valueOf(failure.getMessage()));
        } else {
            StringWriter stackTrace = new StringWriter();
            failure.printStackTrace(new PrintWriter(stackTrace));
            command.getErr().println(redactCredentials(stackTrace.toString()));
        }
        return ExitCode.SOFTWARE;
    }

    /** Returns picocli's message, or a more specific one for a misspelled command or a misplaced or unknown option. */
    private static String describeUsageError(ParameterException usageError) {
        CommandLine command = usageError.getCommandLine();
        if (usageError instanceof UnmatchedArgumentException unmatched
                && !command.getSubcommands().isEmpty()) {
            String argument = unmatched.getUnmatched().getFirst();
            return argument.startsWith("-")
                    ? unmatched.getMessage() + "; options go after the command's name"
                    : unmatched.getSuggestions().stream()
                            .findFirst()
                            .map(name -> "Unknown command '" + argument + "'; did you mean '" + name + "'?")
                            .orElse(String.valueOf(unmatched.getMessage()));
        }
        List<String> unmatchedArguments =
                usageError instanceof MissingParameterException ? command.getUnmatchedArguments() : List.of();
        return unmatchedArguments.stream()
                .filter(argument -> argument.matches("--[a-z-]+"))
                .findFirst()
                .map(option -> "Unknown option: '" + option + "'")
                .orElse(String.valueOf(usageError.getMessage()));
    }

    private static void printError(CommandLine command, String message) {
        command.getErr().println("ringstream: " + redactCredentials(Table.sanitize(message)));
    }

    private static String redactCredentials(String text) {
        return URI_CREDENTIALS.matcher(text).replaceAll("://***@");
    }
}
