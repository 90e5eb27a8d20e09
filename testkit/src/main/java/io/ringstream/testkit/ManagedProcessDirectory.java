package io.ringstream.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A temporary directory with at most one process running in it. Both are removed when this JVM exits.
 *
 * <p>A shutdown hook does not run after SIGKILL, but the JVM's pipes are always closed. A watchdog shell therefore
 * reads the current process id from a pipe, and cleans up at the end of its input. It ignores the signals that a
 * terminal sends to the process group.
 */
final class ManagedProcessDirectory implements AutoCloseable {
    // The second rm deletes files that the exiting process, or a child that it forked, created during the first.
    private static final String WATCHDOG_SCRIPT = """
            trap '' HUP INT QUIT TERM
            pid=
            while read -r line; do pid=$line; done
            [ -z "$pid" ] || kill -s KILL "$pid"
            rm -rf "$1" || { sleep 1; rm -rf "$1"; }
            """;

    /** Delays the executable until the watchdog has received its process id. */
    private static final String START_BARRIER_SCRIPT = "read -r go && exec \"$@\"";

    private final Path directory;
    private final Process watchdog;
    private @Nullable Process process;
    private boolean closed;

    ManagedProcessDirectory() throws IOException {
        directory = Files.createTempDirectory("ringstream-redis-");
        watchdog = createShell(WATCHDOG_SCRIPT, List.of(directory.toString())).start();
    }

    Path getPath() {
        return directory;
    }

    synchronized Process startProcess(List<String> command) throws IOException {
        if (closed) {
            throw new IllegalStateException("The server is closed");
        }
        Process started = createShell(START_BARRIER_SCRIPT, command)
                .directory(directory.toFile())
                .redirectOutput(getLogFile().toFile())
                .start();
        process = started;
        writeLine(watchdog, Long.toString(started.pid()));
        writeLine(started, "go");
        var _ = started.onExit().thenAccept(this::unregisterProcess);
        return started;
    }

    synchronized @Nullable Process getLiveProcess() {
        return process != null && process.isAlive() ? process : null;
    }

    /** Returns the standard output and standard error of the most recent process. */
    String readLog() throws IOException {
        return new String(Files.readAllBytes(getLogFile()), UTF_8);
    }

    static void sendSignal(Process target, String signal) throws IOException {
        Process killCommand = createShell("kill -s \"$1\" \"$2\"", List.of(signal, Long.toString(target.pid())))
                .start();
        if (awaitExit(killCommand) != 0) {
            throw new IOException("Could not send SIG" + signal + " to process " + target.pid());
        }
    }

    synchronized void killProcess() {
        Process liveProcess = getLiveProcess();
        if (liveProcess != null) {
            List<ProcessHandle> children = liveProcess.children().toList();
            liveProcess.destroyForcibly();
            children.forEach(ProcessHandle::destroyForcibly);
            awaitExit(liveProcess);
            unregisterProcess(liveProcess);
        }
    }

    void deleteContents() throws IOException {
        try (Stream<Path> paths = Files.walk(directory)) {
            for (Path path : paths.skip(1).sorted(Comparator.reverseOrder()).toList()) {
                Files.deleteIfExists(path);
            }
        }
    }

    @Override
    public synchronized void close() throws IOException {
        if (closed) {
            return;
        }
        killProcess();
        unregisterProcess(process);
        closed = true;
        watchdog.getOutputStream().close();
        awaitExit(watchdog);
    }

    /** Clears the watchdog's process id, because the operating system may reuse it for an unrelated process. */
    private synchronized void unregisterProcess(@Nullable Process exitedProcess) {
        if (process != null && process.equals(exitedProcess)) {
            process = null;
            try {
                writeLine(watchdog, "");
            } catch (IOException e) {
                throw new UncheckedIOException("The watchdog of " + directory + " has exited", e);
            }
        }
    }

    private Path getLogFile() {
        return directory.resolve("server.log");
    }

    /** Waits uninterruptibly, because an interrupted test must still clean up. */
    private static int awaitExit(Process process) {
        boolean interrupted = false;
        try {
            while (true) {
                try {
                    return process.waitFor();
                } catch (InterruptedException e) {
                    interrupted = true;
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private static void writeLine(Process target, String line) throws IOException {
        target.getOutputStream().write((line + "\n").getBytes(UTF_8));
        target.getOutputStream().flush();
    }

    private static ProcessBuilder createShell(String script, List<String> arguments) {
        List<String> command = new ArrayList<>(List.of("/bin/sh", "-c", script, "ringstream-testkit"));
        command.addAll(arguments);
        return new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(Redirect.DISCARD);
    }
}
