package io.ringstream.benchmarks.membership;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.benchmarks.harness.JvmProcesses;
import io.ringstream.membership.Agent;
import io.ringstream.membership.Announcement;
import io.ringstream.membership.Change;
import io.ringstream.membership.GossipKey;
import io.ringstream.membership.Health;
import io.ringstream.membership.Probe;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/**
 * A child JVM of {@link AgentProcesses} that runs agents. Its arguments are the agent count, the endpoint count and a
 * seed address. It reads the gossip key and then commands from standard input, prints reports as {@code reportType name
 * value}, and exits at end of input. A command is {@code report-usage}, or a version to announce.
 */
public final class AgentHost {
    private final Map<String, Long> probeCounts = new ConcurrentHashMap<>();
    private final List<Agent> agents = new ArrayList<>();

    private AgentHost() {}

    /** Starts the agents that {@code arguments} describes, and executes commands until the end of input. */
    public static void main(String[] arguments) throws IOException {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        GossipKey key = GossipKey.parse(input.readLine());
        AgentHost host = new AgentHost();
        for (int i = 0; i < Integer.parseInt(arguments[0]); i++) {
            host.startAgent(key, Integer.parseInt(arguments[1]), arguments[2]);
        }
        printReport("address", "-", host.agents.getFirst().self().address());
        input.lines().forEach(host::executeCommand);
        System.exit(0);
    }

    private void startAgent(GossipKey key, int endpointCount, String seed) {
        String name = String.valueOf(agents.size());
        Agent agent = Agent.builder()
                .key(key)
                .seeds(List.of(
                        agents.isEmpty() ? seed : agents.getFirst().self().address()))
                .probe(this::probeEndpoint)
                .listener(change -> reportChange(name, change))
                .start();
        agent.watch(
                IntStream.range(0, endpointCount).mapToObj(i -> "endpoint-" + i).toList());
        agents.add(agent);
    }

    /** Completes after 1 ms, so that a process pause can occur while a probe is in flight. */
    private CompletionStage<Probe.Result> probeEndpoint(String endpoint) {
        probeCounts.merge(endpoint, 1L, Long::sum);
        return new CompletableFuture<Probe.Result>().completeOnTimeout(Probe.Result.REACHED, 1, TimeUnit.MILLISECONDS);
    }

    private void executeCommand(String command) {
        if (command.equals("report-usage")) {
            probeCounts.forEach((endpoint, count) -> printReport("probes", endpoint, count));
            ThreadMXBean threadBean = ManagementFactory.getThreadMXBean();
            LongSummaryStatistics threadCpuNanos = Arrays.stream(threadBean.getThreadInfo(threadBean.getAllThreadIds()))
                    .filter(thread -> thread != null && thread.getThreadName().startsWith("ringstream"))
                    .mapToLong(thread -> threadBean.getThreadCpuTime(thread.getThreadId()))
                    .summaryStatistics();
            printReport("usage", "threads", threadCpuNanos.getCount());
            printReport("usage", "agentNanos", threadCpuNanos.getSum());
            printReport("usage", "jvmNanos", JvmProcesses.getCpuNanos());
            printReport("usage-reported", "-", 1);
        } else {
            agents.getFirst().announce(new Announcement(Long.parseLong(command), "v".repeat(1024)));
        }
    }

    private static void reportChange(String agentName, Change change) {
        printReport("members", agentName, change.snapshot().members().size());
        if (change.announced()) {
            printReport("version", agentName, change.snapshot().announcement().version());
        }
        change.left().forEach(member -> printReport("removed", agentName + "/" + member.id(), 1));
        if (change.endpoints().containsValue(Health.DOWN)) {
            printReport("down", agentName, 1);
        }
    }

    private static void printReport(String reportType, String name, Object value) {
        System.out.println(reportType + " " + name + " " + value);
    }
}
