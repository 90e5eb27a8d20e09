package io.ringstream.cli.console;

import java.io.PrintWriter;
import java.util.function.Consumer;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** A mixin that gives a command the {@code --json} option and its output streams. */
public final class OutputOptions {
    @Spec(Spec.Target.MIXEE)
    private CommandSpec command = CommandSpec.create();

    @Option(names = "--json", description = "Print JSON instead of tables.")
    private boolean json;

    /**
     * Prints a result to standard output, and flushes it.
     *
     * @param jsonResult the result if {@code --json} is set
     * @param textPrinter prints the result otherwise
     */
    public void print(Json.Value jsonResult, Consumer<PrintWriter> textPrinter) {
        if (json) {
            Json.printLine(getOut(), jsonResult);
        } else {
            textPrinter.accept(getOut());
        }
        getOut().flush();
    }

    /**
     * Prints a result whose text form is one line, and flushes it.
     *
     * @param jsonResult the result if {@code --json} is set
     * @param text the result otherwise; control characters are replaced
     */
    public void printLine(Json.Value jsonResult, String text) {
        print(jsonResult, out -> out.println(Table.sanitize(text)));
    }

    /** {@return the buffered standard output} Its {@code checkError()} flushes it, and detects a closed pipe. */
    public PrintWriter getOut() {
        return command.commandLine().getOut();
    }

    /** {@return standard error, for warnings and progress} */
    public PrintWriter getErr() {
        return command.commandLine().getErr();
    }

    /** {@return the environment variables and the byte streams, for commands that transfer many records} */
    public Terminal getTerminal() {
        return Terminal.of(command);
    }

    /** {@return whether the user selected JSON output} */
    public boolean isJson() {
        return json;
    }

    /**
     * Creates a progress bar on standard error.
     *
     * @param label the text before the bar
     * @return the progress bar, which the caller must close
     */
    public ProgressBar createProgressBar(String label) {
        return new ProgressBar(getErr(), getTerminal().interactive(), label);
    }

    /**
     * Creates the exception for a usage error, which gives exit status 2.
     *
     * @param message names the invalid option and its valid values
     * @return the exception, for the caller to throw
     */
    public ParameterException createUsageError(String message) {
        return new ParameterException(command.commandLine(), message);
    }
}
