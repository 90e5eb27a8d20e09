package io.ringstream.membership;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Runs child processes. */
final class ProcessRunner {
    private ProcessRunner() {}

    /** Returns the command for a JVM with the test class path. */
    static List<String> buildJavaCommand(String... arguments) {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        List<String> command = new ArrayList<>(List.of(java, "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
        command.addAll(List.of("-cp", System.getProperty("java.class.path")));
        command.addAll(List.of(arguments));
        return command;
    }

    /** Returns the standard output. The standard error is written to the file {@code stderr} in {@code directory}. */
    static String runToCompletion(Path directory, Duration timeout, List<String> command)
            throws IOException, InterruptedException {
        Process process = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectOutput(directory.resolve("stdout").toFile())
                .redirectError(directory.resolve("stderr").toFile())
                .start();
        try {
            assertTrue(process.waitFor(timeout.toSeconds(), TimeUnit.SECONDS), "still running after " + timeout);
        } finally {
            process.destroyForcibly();
        }
        assertEquals(0, process.exitValue(), Files.readString(directory.resolve("stderr")));
        return Files.readString(directory.resolve("stdout"));
    }
}
