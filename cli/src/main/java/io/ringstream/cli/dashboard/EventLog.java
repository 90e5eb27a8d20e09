package io.ringstream.cli.dashboard;

import io.ringstream.ClusterStatus.NodeState;
import io.ringstream.StreamActivity;
import io.ringstream.cli.console.JsonObject;
import io.ringstream.cli.console.Units;
import io.ringstream.cli.dashboard.Problem.Kind;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The changes between samples. Routine events and each kind of problem have a buffer of their own, so neither routine
 * events nor a flapping problem can evict the record of another problem.
 */
final class EventLog {
    static final int MAX_ROUTINE_EVENTS = 200;
    static final int MAX_EVENTS_PER_KIND = 100;

    enum Severity {
        INFO,
        CLEARED,
        WARNING,
        CRITICAL
    }

    record Event(long sequence, long epochMillis, Severity severity, String text) {
        JsonObject toJson() {
            return new JsonObject()
                    .put("sequence", sequence)
                    .put("at", epochMillis)
                    .put("severity", severity)
                    .put("text", text);
        }
    }

    private record ProblemId(Kind kind, String key) {}

    private final Deque<Event> routineEvents = new ArrayDeque<>();
    private final Map<Kind, Deque<Event>> problemEvents = new EnumMap<>(Kind.class);
    private Map<ProblemId, Problem> activeProblems = Map.of();
    private @Nullable Sample previous;
    private boolean unreachable;
    private long nextSequence;

    /** Newest first. */
    List<Event> getEvents() {
        return Stream.concat(
                        routineEvents.stream(), problemEvents.values().stream().flatMap(Deque::stream))
                .sorted(Comparator.comparingLong(Event::sequence).reversed())
                .toList();
    }

    void recordUnreachable() {
        if (!unreachable) {
            addAlert(Kind.UNREACHABLE, "The cluster is unreachable");
        }
        unreachable = true;
    }

    void recordSample(Sample sample, List<Problem> problems) {
        if (!sample.isReachable()) {
            recordUnreachable();
            return;
        }
        if (unreachable) {
            addProblemEvent(Kind.UNREACHABLE, Severity.CLEARED, "The cluster is reachable");
            unreachable = false;
        }
        if (previous != null
                && previous.status().clusterId().equals(sample.status().clusterId())) {
            compareResources(previous, sample);
            comparePrimaries(previous, sample);
            compareNodeStates(getNodeStates(previous), getNodeStates(sample));
        } else {
            String description = Units.formatCount(sample.status().nodes().size(), "node") + " from epoch "
                    + sample.status().epoch();
            if (previous == null) {
                addRoutineEvent("Watching " + description);
            } else {
                addAlert(Kind.DATA_LOSS, "Watching a new cluster of " + description + "; the previous one is gone");
            }
            activeProblems = Map.of();
            compareNodeStates(Map.of(), getNodeStates(sample));
        }
        compareProblems(problems);
        previous = sample;
    }

    private void compareResources(Sample before, Sample after) {
        Set<String> oldResources = listResources(before);
        Set<String> newResources = listResources(after);
        oldResources.stream()
                .filter(resource -> !newResources.contains(resource))
                .forEach(resource -> addRoutineEvent(resource + " is gone"));
        newResources.stream()
                .filter(resource -> !oldResources.contains(resource))
                .forEach(resource -> addRoutineEvent(resource + " is new"));
        if (after.status().epoch() != before.status().epoch()) {
            addRoutineEvent("The view is at epoch " + after.status().epoch());
        }
    }

    private void comparePrimaries(Sample before, Sample after) {
        Map<String, String> oldPrimaries = new HashMap<>();
        before.status().nodes().forEach(node -> oldPrimaries.put(node.address(), node.primary()));
        after.status().nodes().stream()
                .filter(node -> !node.primary().isEmpty()
                        && !node.primary().equals(oldPrimaries.getOrDefault(node.address(), node.primary())))
                .forEach(node -> addRoutineEvent("Node " + node.address() + " is now on " + node.primary()));
    }

    private void compareNodeStates(Map<String, NodeState> before, Map<String, NodeState> after) {
        after.forEach((address, state) -> {
            NodeState oldState = before.get(address);
            if (state == oldState) {
                return;
            }
            String text = "Node " + address + " is " + Units.formatEnum(state);
            if (state == NodeState.DOWN) {
                addAlert(Kind.NODE_DOWN, text);
            } else if (oldState == NodeState.DOWN) {
                addProblemEvent(Kind.NODE_DOWN, Severity.CLEARED, text);
            } else if (oldState != null) {
                addRoutineEvent(text);
            }
        });
    }

    /** Adds the worst problem last, so that it is the newest event. A node's events come from its state. */
    private void compareProblems(List<Problem> problems) {
        Map<ProblemId, Problem> current = new LinkedHashMap<>();
        problems.reversed().stream()
                .filter(problem -> problem.kind() != Kind.NODE_DOWN)
                .forEach(problem -> current.put(new ProblemId(problem.kind(), problem.key()), problem));
        activeProblems.forEach((id, problem) -> {
            if (!current.containsKey(id)) {
                addProblemEvent(problem.kind(), Severity.CLEARED, problem.message());
            }
        });
        current.forEach((id, problem) -> {
            if (!activeProblems.containsKey(id)) {
                addAlert(problem.kind(), problem.message());
            }
        });
        activeProblems = current;
    }

    private static Map<String, NodeState> getNodeStates(Sample sample) {
        Map<String, NodeState> states = new LinkedHashMap<>();
        sample.status().nodes().forEach(node -> states.put(node.address(), node.state()));
        return states;
    }

    /** The description of every node, agent, stream and group. */
    private static Set<String> listResources(Sample sample) {
        Set<String> resources = new LinkedHashSet<>();
        sample.status().nodes().forEach(node -> resources.add("Node " + node.address()));
        sample.status().agents().forEach(agent -> resources.add("Agent " + agent.id() + " at " + agent.address()));
        for (StreamActivity stream : sample.streams()) {
            resources.add("Stream '" + stream.name() + "'");
            stream.groups().forEach(group -> resources.add("Group '" + group.name() + "' of '" + stream.name() + "'"));
        }
        return resources;
    }

    private void addRoutineEvent(String text) {
        appendEvent(routineEvents, MAX_ROUTINE_EVENTS, Severity.INFO, text);
    }

    private void addAlert(Kind kind, String text) {
        addProblemEvent(kind, kind.isCritical() ? Severity.CRITICAL : Severity.WARNING, text);
    }

    private void addProblemEvent(Kind kind, Severity severity, String text) {
        appendEvent(problemEvents.computeIfAbsent(kind, _ -> new ArrayDeque<>()), MAX_EVENTS_PER_KIND, severity, text);
    }

    private void appendEvent(Deque<Event> buffer, int capacity, Severity severity, String text) {
        buffer.addLast(new Event(nextSequence++, System.currentTimeMillis(), severity, text));
        if (buffer.size() > capacity) {
            buffer.removeFirst();
        }
    }
}
