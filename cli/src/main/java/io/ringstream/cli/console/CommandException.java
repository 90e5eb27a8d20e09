package io.ringstream.cli.console;

/**
 * An expected failure, which is reported without a stack trace and gives exit status 1. Its message names the cause and
 * the remedy. For a usage error, throw picocli's {@code ParameterException}.
 */
public final class CommandException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /**
     * Creates an exception without a cause.
     *
     * @param message the line to print on standard error
     */
    public CommandException(String message) {
        super(message);
    }

    /**
     * Creates an exception with a cause.
     *
     * @param message the line to print on standard error
     * @param cause the underlying exception, which is not printed
     */
    public CommandException(String message, Throwable cause) {
        super(message, cause);
    }
}
