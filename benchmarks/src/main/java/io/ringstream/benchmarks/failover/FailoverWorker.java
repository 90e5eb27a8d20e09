package io.ringstream.benchmarks.failover;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.Ringstream;
import io.ringstream.benchmarks.harness.JvmProcesses;
import io.ringstream.testkit.History;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;

/**
 * An application in a child JVM. Its arguments are its name, the history file and the node URIs. It prints one line
 * after connecting and one reply per command, and closes its client at end of input.
 */
public final class FailoverWorker {
    private final AtomicLong maxLatencyMillis = new AtomicLong();
    private final String name;
    private final History history;
    private final Ringstream client;

    private FailoverWorker(String name, History history, Ringstream client) {
        this.name = name;
        this.history = history;
        this.client = client;
    }

    /** Connects with {@code arguments}, and executes commands until the end of input. */
    public static void main(String[] arguments) {
        try (History history = new History(Path.of(arguments[1]));
                Ringstream client = Ringstream.connect(arguments[2])) {
            var worker = new FailoverWorker(arguments[0], history, client);
            System.out.println("connected");
            new BufferedReader(new InputStreamReader(System.in, UTF_8))
                    .lines()
                    .forEach(command -> System.out.println(worker.executeCommand(command)));
        }
    }

    private long executeCommand(String command) {
        switch (command) {
            case "subscribe" ->
                client.stream(BenchmarkCluster.STREAM)
                        .group(BenchmarkCluster.GROUP)
                        .subscribe(record -> maxLatencyMillis.accumulateAndGet(
                                LoadGenerator.recordDelivery(history, BenchmarkCluster.GROUP, name, record),
                                Math::max));
            case "close" -> client.close();
            default -> {
                return readMetric(command);
            }
        }
        return 0;
    }

    private long readMetric(String metricName) {
        return switch (metricName) {
            case "partitions" -> BenchmarkCluster.countOwnedPartitions(client);
            case "max-latency" -> maxLatencyMillis.getAndSet(0);
            case "threads" -> ManagementFactory.getThreadMXBean().getThreadCount();
            case "cpu" -> JvmProcesses.getCpuNanos();
            case "thread-cpu" ->
                Arrays.stream(ManagementFactory.getThreadMXBean().getAllThreadIds())
                        .map(ManagementFactory.getThreadMXBean()::getThreadCpuTime)
                        .sum();
            case "heap" -> {
                ManagementFactory.getMemoryMXBean().gc();
                yield ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
            }
            default -> throw new IllegalArgumentException("unknown command: " + metricName);
        };
    }
}
