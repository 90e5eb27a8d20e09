package io.ringstream.cli.dashboard;

import io.ringstream.ClusterStatus;
import io.ringstream.StreamActivity;
import io.ringstream.cli.console.Units;
import io.ringstream.cli.dashboard.Problem.Kind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Lists the problems of each sample, worst first: every line of {@link ClusterStatus#problems()}, and what follows from
 * the sample's measurements. A line's wording decides only its rank, and whether it makes a derived line redundant.
 */
final class ProblemDetector {
    /** A metadata change or a new view leaves replicas behind for a moment, although no node has failed. */
    private static final long REPLICATION_DELAY_MILLIS = 3000;

    /** The word on its own, not as part of a name such as 'lost-and-found'. */
    private static final Pattern LOST = Pattern.compile("(?<!\\S)lost(?![\\w'-])", Pattern.CASE_INSENSITIVE);

    private static final Pattern NUMBER = Pattern.compile("\\d[\\d,.]*");

    private @Nullable Sample previous;
    private Map<String, Problem> stalls = Map.of();

    /** From when under-replication is a problem although every node is live. Null while there is none. */
    private @Nullable Long replicationDeadlineMillis = Long.MIN_VALUE;

    List<Problem> detect(Sample sample, Map<String, AgentTracker.State> agentStates) {
        List<String> downAddresses = sample.status().nodes().stream()
                .filter(node -> node.state() == ClusterStatus.NodeState.DOWN)
                .map(ClusterStatus.Node::address)
                .toList();
        List<Problem> problems = new ArrayList<>();
        sample.status().problems().forEach(line -> problems.add(classifyLine(line, downAddresses)));
        downAddresses.forEach(
                address -> addIfAbsent(problems, new Problem(Kind.NODE_DOWN, address, address + " is down")));
        if (sample.isReachable()) {
            checkMajority(sample, problems);
            checkAgents(sample.status(), agentStates, problems);
            checkReplication(sample, !downAddresses.isEmpty(), problems);
            checkStalls(sample, problems);
            checkDuration(sample, problems);
            problems.addAll(MemoryProblems.detect(sample));
        } else {
            // Agents register on the nodes, so whether any is running is unknown.
            problems.removeIf(problem -> problem.kind() == Kind.NO_AGENT);
            problems.add(new Problem(Kind.UNREACHABLE, "no node is reachable"));
        }
        previous = sample;
        problems.sort(Comparator.comparing(Problem::kind));
        return List.copyOf(problems);
    }

    private static Problem classifyLine(String line, List<String> downAddresses) {
        if (LOST.matcher(line).find()) {
            return new Problem(line.contains("no loss") ? Kind.UNVERIFIED_LOSS : Kind.DATA_LOSS, line, line);
        }
        if (line.startsWith("there is no majority")) {
            return new Problem(Kind.NO_MAJORITY, line);
        }
        if (line.startsWith("no agent is running")) {
            return new Problem(Kind.NO_AGENT, line);
        }
        String template = NUMBER.matcher(line).replaceAll("#");
        if (line.contains("has no reachable replica")) {
            return new Problem(Kind.PARTITION_UNAVAILABLE, template, line);
        }
        return downAddresses.stream()
                .filter(address -> mentionsAddress(line, address))
                .max(Comparator.comparingInt(String::length))
                .map(address -> new Problem(Kind.NODE_DOWN, address, line))
                .orElseGet(() -> new Problem(Kind.OTHER, template, line));
    }

    /** One address can be a prefix of another, as with the master names m1 and m10. */
    private static boolean mentionsAddress(String line, String address) {
        return line.contains(address)
                && Pattern.compile(Pattern.quote(address) + "(?![\\w-])")
                        .matcher(line)
                        .find();
    }

    private static void checkMajority(Sample sample, List<Problem> problems) {
        int nodeCount = sample.status().nodes().size();
        int majority = nodeCount / 2 + 1;
        if (sample.countLiveNodes() < majority) {
            addIfAbsent(
                    problems,
                    new Problem(
                            Kind.NO_MAJORITY,
                            "there is no majority: failover and repair need " + majority + " of the " + nodeCount
                                    + " nodes, and have " + sample.countLiveNodes()));
        }
    }

    private static void checkAgents(
            ClusterStatus status, Map<String, AgentTracker.State> agentStates, List<Problem> problems) {
        if (status.agents().isEmpty()) {
            addIfAbsent(
                    problems,
                    new Problem(
                            Kind.NO_AGENT,
                            "no agent is running, so there is no failover, repair or trimming;"
                                    + " start an application or 'ringstream agent'"));
        }
        for (ClusterStatus.Agent agent : status.agents()) {
            AgentTracker.State state = agentStates.get(agent.id());
            if (state == AgentTracker.State.RING_MISMATCH || state == AgentTracker.State.MISSING_PEERS) {
                String cause = state == AgentTracker.State.RING_MISMATCH
                        ? "has a different ring"
                        : "has no gossip contact with some agents";
                problems.add(new Problem(
                        Kind.AGENT_MISMATCH,
                        agent.id(),
                        "the agent at " + agent.address() + " " + cause + "; see 'ringstream doctor'"));
            }
        }
    }

    private void checkReplication(Sample sample, boolean anyNodeDown, List<Problem> problems) {
        int underReplicated = sample.status().underReplicated();
        if (underReplicated == 0) {
            replicationDeadlineMillis = null;
            return;
        }
        if (anyNodeDown) {
            replicationDeadlineMillis = sample.timeMillis();
        } else if (replicationDeadlineMillis == null) {
            replicationDeadlineMillis = sample.timeMillis() + REPLICATION_DELAY_MILLIS;
        }
        if (sample.timeMillis() >= replicationDeadlineMillis) {
            problems.add(new Problem(
                    Kind.UNDER_REPLICATED,
                    underReplicated + " under-replicated: stop no other node until repair has caught up"));
        }
    }

    private void checkStalls(Sample sample, List<Problem> problems) {
        Map<String, Problem> current = new HashMap<>();
        for (StreamActivity stream : sample.streams()) {
            for (StreamActivity.Group group : stream.groups()) {
                String subject = "group '" + group.name() + "' of stream '" + stream.name() + "'";
                // Without a lag, some partition was not measured, and it may be the stalled one.
                Problem stall = group.lag() == null ? stalls.get(subject) : null;
                if (group.stalls() > 0) {
                    stall = new Problem(
                            Kind.STALL,
                            subject,
                            subject + " is stalled on " + Units.formatCount(group.stalls(), "record")
                                    + "; see 'ringstream groups describe'");
                }
                if (stall != null) {
                    current.put(subject, stall);
                    problems.add(stall);
                }
            }
        }
        stalls = current;
    }

    /** Nodes that stop responding in the middle of a sample are still up in the part that was measured before. */
    private void checkDuration(Sample sample, List<Problem> problems) {
        if (previous != null && sample.durationMillis() > previous.computeNextTimeoutMillis()) {
            problems.add(new Problem(
                    Kind.SLOW_SAMPLE,
                    "the cluster took " + Units.formatDuration(Duration.ofMillis(sample.durationMillis()))
                            + " to respond"));
        }
    }

    private static void addIfAbsent(List<Problem> problems, Problem derived) {
        if (problems.stream()
                .noneMatch(problem ->
                        problem.kind() == derived.kind() && problem.key().equals(derived.key()))) {
            problems.add(derived);
        }
    }
}
