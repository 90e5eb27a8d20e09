package io.ringstream.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/**
 * A child process that a test controls through lines on its standard input and output, and can pause or kill. Its
 * standard error is appended to a log file. The program must exit at the end of its input, so that it cannot outlive
 * this JVM.
 */
public final class Child implements AutoCloseable {
    private static final Duration TIMEOUT = Duration.ofSeconds(90);

    /**
     * Sends SIGSTOP to a process, and SIGCONT when the shell's own input closes, which includes the exit of this JVM.
     */
    private static final String PAUSE_SCRIPT =
            "trap '' HUP INT TERM; kill -s STOP \"$0\" && echo; read -r resume; kill -s CONT \"$0\"";

    private final Path logFile;
    private final Process process;
    private final PrintStream stdin;
    /** The lines of standard output. An empty element marks the end of the stream. */
    private final BlockingQueue<Optional<String>> stdoutLines = new LinkedBlockingQueue<>();

    private Child(Path logFile, List<String> command) throws IOException {
        this.logFile = logFile;
        this.process = new ProcessBuilder(command)
                .redirectError(Redirect.appendTo(logFile.toFile()))
                .start();
        this.stdin = new PrintStream(process.getOutputStream(), true, UTF_8);
    }

    /**
     * Starts a process.
     *
     * @param logFile the file to which its standard error is appended
     * @param command the executable and its arguments
     * @return the running process
     * @throws UncheckedIOException if the process cannot be started
     */
    public static Child start(Path logFile, List<String> command) {
        try {
            Child child = new Child(logFile, command);
            Thread.ofPlatform().name("child-" + child.pid()).daemon().start(child::readStdout);
            return child;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * Builds a command that runs a main class with this JVM's executable and class path, and with timestamps in its
     * log.
     *
     * @param jvmOptions options for the {@code java} launcher
     * @param mainClass the class to run
     * @param arguments the arguments of its main method
     * @return a command for {@link #start}
     */
    public static List<String> buildJavaCommand(List<String> jvmOptions, Class<?> mainClass, String... arguments) {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(jvmOptions);
        command.add("-Dorg.slf4j.simpleLogger.log.io.ringstream=info");
        command.add("-Dorg.slf4j.simpleLogger.showDateTime=true");
        command.add("-Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS");
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), mainClass.getName()));
        command.addAll(List.of(arguments));
        return command;
    }

    /**
     * Returns the process id.
     *
     * @return the id that the operating system assigned
     */
    public long pid() {
        return process.pid();
    }

    /**
     * Writes a line to the standard input of the process.
     *
     * @param line the text, without a line terminator
     */
    public void writeLine(String line) {
        stdin.println(line);
    }

    /**
     * Reads the next line from the standard output of the process.
     *
     * @return the line, without its terminator
     * @throws IllegalStateException if the output ends, no line arrives within 90 s, or the thread is interrupted
     */
    public String readLine() {
        Optional<String> line = callUnchecked(() -> stdoutLines.poll(TIMEOUT.toSeconds(), TimeUnit.SECONDS));
        if (line == null) {
            throw createException("wrote no line within " + TIMEOUT.toSeconds() + " s");
        }
        return line.orElseThrow(() -> createException("closed its standard output"));
    }

    /**
     * Writes a request line and reads the response line.
     *
     * @param line the request, without a line terminator
     * @return the next line of standard output
     * @throws IllegalStateException if the output ends, no line arrives within 90 s, or the thread is interrupted
     */
    public synchronized String request(String line) {
        writeLine(line);
        return readLine();
    }

    /**
     * Sends SIGSTOP, blocks for {@code duration}, and sends SIGCONT.
     *
     * @param duration how long the process stays paused
     * @throws IllegalStateException if the process cannot be signaled or the thread is interrupted
     */
    public void pause(Duration duration) {
        try (Child pauseShell = start(logFile, List.of("/bin/sh", "-c", PAUSE_SCRIPT, Long.toString(pid())))) {
            pauseShell.readLine();
            callUnchecked(() -> process.waitFor(duration.toMillis(), TimeUnit.MILLISECONDS));
        }
    }

    /**
     * Sends SIGKILL and waits for the process to exit.
     *
     * @throws IllegalStateException if the thread is interrupted
     */
    public void kill() {
        process.toHandle().destroyForcibly();
        callUnchecked(process::waitFor);
    }

    /**
     * Closes the standard input of the process and waits for it to exit. A process that has already exited is not
     * checked.
     *
     * @throws IllegalStateException if the exit status is not 0, the process does not exit within 90 s and is killed,
     *     or the thread is interrupted
     */
    @Override
    public void close() {
        boolean wasAlive = process.isAlive();
        stdin.close();
        if (!callUnchecked(() -> process.waitFor(TIMEOUT.toSeconds(), TimeUnit.SECONDS))) {
            kill();
            throw createException("did not exit within " + TIMEOUT.toSeconds() + " s");
        }
        if (wasAlive && process.exitValue() != 0) {
            throw createException("exited with status " + process.exitValue());
        }
    }

    private void readStdout() {
        try {
            process.inputReader(UTF_8).lines().map(Optional::of).forEach(stdoutLines::add);
        } finally {
            stdoutLines.add(Optional.empty());
        }
    }

    private IllegalStateException createException(String problem) {
        return new IllegalStateException("Process " + pid() + " " + problem + "; its log is " + logFile);
    }

    private static <T> T callUnchecked(BlockingCall<T> call) {
        try {
            return call.run();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException("Interrupted while waiting for a process", e);
        }
    }

    private interface BlockingCall<T> {
        T run() throws InterruptedException;
    }
}
