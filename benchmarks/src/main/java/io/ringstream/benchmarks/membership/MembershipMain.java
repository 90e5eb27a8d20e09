package io.ringstream.benchmarks.membership;

import java.io.IOException;
import java.time.Duration;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/** Runs the benchmarks of docs/membership.md. The argument {@code hundred} selects only those with 100 agents. */
public final class MembershipMain {
    private static final int ENDPOINT_COUNT = 10;
    private static final Duration WARM_UP = Duration.ofMinutes(2);

    private MembershipMain() {}

    /** Runs the benchmarks that {@code arguments} selects, and prints their results. */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        System.setProperty("slf4j.internal.verbosity", "ERROR");
        System.setProperty("org.slf4j.simpleLogger.defaultLogLevel", "warn");
        if (List.of(arguments).equals(List.of("hundred"))) {
            measureHundredAgents();
            return;
        }
        // These agents run throughout, so that their idle cost can also be measured after JIT warm-up.
        try (AgentProcesses fiveAgents = new AgentProcesses(1, ENDPOINT_COUNT)) {
            fiveAgents.scaleUpTo(5);
            long startNanos = System.nanoTime();
            measureCpuContention(fiveAgents);
            measureProcessPause(fiveAgents);
            measureIdleCost(fiveAgents, "5 agents, " + formatUptime(startNanos), Duration.ofSeconds(10));
            new InProcessBenchmark().run();
            measureHundredAgents();
            printFalsePositives(fiveAgents, "5 agents, during the other benchmarks");
            TimeUnit.NANOSECONDS.sleep(startNanos + WARM_UP.toNanos() - System.nanoTime());
            measureIdleCost(fiveAgents, "5 agents, " + formatUptime(startNanos), Duration.ofSeconds(15));
            measureKillDetection(fiveAgents);
        }
    }

    private static String formatUptime(long startNanos) {
        return Duration.ofNanos(System.nanoTime() - startNanos).toSeconds() + " s uptime";
    }

    private static void measureKillDetection(AgentProcesses processes) throws IOException, InterruptedException {
        LatencySamples detection = new LatencySamples("SIGKILL, until removed from the other 4 views");
        for (int round = 0; round < 8; round++) {
            processes.scaleUpTo(5);
            Thread.sleep(ThreadLocalRandom.current().nextInt(300, 800));
            detection.measure(processes.hosts.remove(0).process.toHandle()::destroyForcibly, processes::isConverged);
        }
        detection.print();
    }

    private static void measureHundredAgents() throws IOException, InterruptedException {
        try (AgentProcesses processes = new AgentProcesses(25, ENDPOINT_COUNT)) {
            long startNanos = System.nanoTime();
            processes.scaleUpTo(4);
            System.out.printf(
                    "100 agents started, until membership converges: %.1f s%n", (System.nanoTime() - startNanos) / 1e9);
            Thread.sleep(5000);
            printFalsePositives(processes, "100 agents, during start-up");
            LatencySamples dissemination = new LatencySamples("1 KiB announced, until received by all 100");
            for (int round = 1; round <= 20; round++) {
                int version = round;
                dissemination.measure(
                        () -> processes.hosts.get(version % 4).announce(version),
                        () -> processes.allAgentsReport("version", version));
                Thread.sleep(200);
            }
            dissemination.print();
            measureIdleCost(processes, "100 agents", Duration.ofSeconds(8));
            printFalsePositives(processes, "100 agents, after start-up");
        }
    }

    private static void measureIdleCost(AgentProcesses processes, String scenario, Duration duration)
            throws InterruptedException {
        // The first report loads classes, which must not count as idle cost.
        processes.refreshUsageReports();
        processes.refreshUsageReports();
        Map<String, Long> probesBefore = processes.sumReports("probes");
        Map<String, Long> usageBefore = processes.sumReports("usage");
        long startNanos = System.nanoTime();
        Thread.sleep(duration.toMillis());
        processes.refreshUsageReports();
        double elapsedNanos = System.nanoTime() - startNanos;
        Map<String, Long> usageAfter = processes.sumReports("usage");
        ToDoubleFunction<String> cpuPercent = usage -> 100
                * (usageAfter.getOrDefault(usage, 0L) - usageBefore.getOrDefault(usage, 0L))
                / elapsedNanos
                / processes.getAgentCount();
        DoubleSummaryStatistics probeRates = processes.sumReports("probes").entrySet().stream()
                .mapToDouble(entry ->
                        (entry.getValue() - probesBefore.getOrDefault(entry.getKey(), 0L)) * 1e9 / elapsedNanos)
                .summaryStatistics();
        System.out.printf(
                "%s, idle: %.1f to %.1f probes/s per endpoint; per agent %.1f threads, which use %.2f%% of a core (JVM total %.2f%%)%n",
                scenario,
                probeRates.getMin(),
                probeRates.getMax(),
                (double) usageAfter.getOrDefault("threads", 0L) / processes.getAgentCount(),
                cpuPercent.applyAsDouble("agentNanos"),
                cpuPercent.applyAsDouble("jvmNanos"));
    }

    private static void measureCpuContention(AgentProcesses processes) throws InterruptedException {
        long endNanos = System.nanoTime() + Duration.ofSeconds(8).toNanos();
        List<Thread> spinners = IntStream.range(0, 4 * Runtime.getRuntime().availableProcessors())
                .mapToObj(i -> new Thread(() -> {
                    while (System.nanoTime() < endNanos) {
                        Thread.onSpinWait();
                    }
                }))
                .toList();
        spinners.forEach(Thread::start);
        for (Thread spinner : spinners) {
            spinner.join();
        }
        printFalsePositives(processes, "8 s with 4 spinning threads per core");
    }

    private static void measureProcessPause(AgentProcesses processes) throws IOException, InterruptedException {
        processes.hosts.getFirst().sendSignal("STOP");
        try {
            Thread.sleep(5000);
        } finally {
            processes.hosts.getFirst().sendSignal("CONT");
        }
        LatencySamples rejoin = new LatencySamples("paused for 5 s, until rejoined in every view");
        rejoin.measure(() -> {}, processes::isConverged);
        rejoin.print();
        Thread.sleep(3000);
        printFalsePositives(processes, "after the 5 s pause");
    }

    private static void printFalsePositives(AgentProcesses processes, String scenario) {
        System.out.printf(
                "%s: %d agents marked an endpoint down; a member was removed from %d views%n",
                scenario, processes.drainReportCount("down"), processes.drainReportCount("removed"));
    }
}
