package io.ringstream.benchmarks.membership;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.membership.GossipKey;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The {@link AgentHost} processes of one gossip cluster, and the latest reports that each has printed. */
final class AgentProcesses implements AutoCloseable {
    /** One child JVM. {@code reports} maps a report type and a name to the latest value. */
    static final class HostProcess {
        final Process process;
        private final PrintStream commands;
        private final Map<String, Map<String, String>> reports = new ConcurrentHashMap<>();

        private HostProcess(Process process) {
            this.process = process;
            commands = new PrintStream(process.getOutputStream(), true, UTF_8);
            Thread reader = new Thread(() -> process.inputReader(UTF_8)
                    .lines()
                    .map(line -> line.split(" ", 3))
                    .forEach(tokens -> getReports(tokens[0]).put(tokens[1], tokens[2])));
            reader.setDaemon(true);
            reader.start();
        }

        Map<String, String> getReports(String reportType) {
            return reports.computeIfAbsent(reportType, _ -> new ConcurrentHashMap<>());
        }

        void announce(long version) {
            commands.println(version);
        }

        void sendSignal(String name) throws IOException, InterruptedException {
            new ProcessBuilder("/bin/sh", "-c", "kill -" + name + " " + process.pid())
                    .start()
                    .waitFor();
        }
    }

    final List<HostProcess> hosts = new ArrayList<>();

    private final GossipKey key = GossipKey.generate();
    private final int agentsPerHost;
    private final int endpointCount;

    AgentProcesses(int agentsPerHost, int endpointCount) {
        this.agentsPerHost = agentsPerHost;
        this.endpointCount = endpointCount;
    }

    /** Starts processes until there are {@code hostCount}, and waits until every agent's view has all members. */
    void scaleUpTo(int hostCount) throws IOException {
        while (hosts.size() < hostCount) {
            String seed = hosts.isEmpty()
                    ? ""
                    : hosts.getFirst().getReports("address").getOrDefault("-", "");
            HostProcess host = new HostProcess(new ProcessBuilder(
                            Path.of(System.getProperty("java.home"), "bin", "java")
                                    .toString(),
                            "-Xmx512m",
                            "-Dslf4j.internal.verbosity=ERROR",
                            "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
                            "-cp",
                            System.getProperty("java.class.path"),
                            AgentHost.class.getName(),
                            String.valueOf(agentsPerHost),
                            String.valueOf(endpointCount),
                            seed)
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start());
            hosts.add(host);
            host.commands.println(key.encode());
            LatencySamples.waitUntil(() -> !host.getReports("address").isEmpty());
        }
        LatencySamples.waitUntil(this::isConverged);
    }

    boolean isConverged() {
        return allAgentsReport("members", getAgentCount());
    }

    boolean allAgentsReport(String reportType, long value) {
        String expected = String.valueOf(value);
        return hosts.stream()
                .allMatch(host -> host.getReports(reportType).values().stream()
                                .filter(expected::equals)
                                .count()
                        == agentsPerHost);
    }

    /** Returns the number of reports of {@code reportType} since the previous call, and clears them. */
    int drainReportCount(String reportType) {
        int count = hosts.stream()
                .mapToInt(host -> host.getReports(reportType).size())
                .sum();
        hosts.forEach(host -> host.getReports(reportType).clear());
        return count;
    }

    /** Requests current probe counts and CPU usage from every process, and waits for the reports. */
    void refreshUsageReports() {
        for (HostProcess host : hosts) {
            host.getReports("usage-reported").clear();
            host.commands.println("report-usage");
            LatencySamples.waitUntil(() -> !host.getReports("usage-reported").isEmpty());
        }
    }

    /** Sums the values of {@code reportType} over all processes, by name. */
    Map<String, Long> sumReports(String reportType) {
        Map<String, Long> sums = new HashMap<>();
        hosts.forEach(host ->
                host.getReports(reportType).forEach((name, value) -> sums.merge(name, Long.valueOf(value), Long::sum)));
        return sums;
    }

    int getAgentCount() {
        return hosts.size() * agentsPerHost;
    }

    @Override
    public void close() {
        hosts.forEach(host -> host.process.toHandle().destroyForcibly());
    }
}
