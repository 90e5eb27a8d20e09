package io.ringstream.benchmarks.harness;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Reads this JVM's CPU time, and builds command lines for child JVMs. */
public final class JvmProcesses {
    private JvmProcesses() {}

    /** {@return the CPU time of this process, in nanoseconds} */
    public static long getCpuNanos() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
    }

    /**
     * {@return the command line of a child JVM with this JVM's Java installation and class path}
     *
     * @param arguments JVM options, then the main class, then its arguments
     */
    public static List<String> buildCommand(String... arguments) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-cp",
                System.getProperty("java.class.path")));
        command.addAll(List.of(arguments));
        return command;
    }
}
