package io.ringstream.cli.dashboard;

import io.ringstream.ClusterStatus;
import io.ringstream.StreamActivity;
import io.ringstream.cli.admin.StatusCommand;
import io.ringstream.cli.console.JsonObject;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Converts each sample to the report that the page renders. An unknown value is null there, never 0. */
final class JsonReportWriter {
    private final String clusterName;
    private final AgentTracker agentTracker = new AgentTracker();
    private final ProblemDetector problemDetector = new ProblemDetector();
    private final EventLog eventLog = new EventLog();
    private @Nullable Sample previous;

    JsonReportWriter(String clusterName) {
        this.clusterName = clusterName;
    }

    Report writeFailure(long timeMillis, String cause) {
        eventLog.recordUnreachable();
        previous = null;
        return new Report(
                timeMillis, Long.MAX_VALUE, List.of(new Problem(Problem.Kind.UNREACHABLE, cause)), createBaseData());
    }

    Report writeSample(Sample sample) {
        Map<String, AgentTracker.State> agentStates = agentTracker.update(sample);
        List<Problem> problems = problemDetector.detect(sample, agentStates);
        eventLog.recordSample(sample, problems);
        var rates = new RateCalculator(previous, sample);
        previous = sample;
        ClusterStatus status = sample.status();
        Map<String, Integer> nodeIndexes = new HashMap<>();
        status.nodes().forEach(node -> nodeIndexes.put(node.address(), nodeIndexes.size()));
        JsonObject data = createBaseData()
                .put("epoch", status.epoch())
                .put("ringChecksum", status.ringChecksum())
                .put("underReplicated", sample.isReachable() ? status.underReplicated() : null)
                .put(
                        "nodes",
                        status.nodes().stream().map(JsonReportWriter::writeNode).toList())
                .put(
                        "agents",
                        status.agents().stream()
                                .map(agent -> writeAgent(agent, agentStates))
                                .toList())
                .put(
                        "streams",
                        sample.streams().stream()
                                .sorted(Comparator.comparing(StreamActivity::name))
                                .map(stream -> writeStream(stream, nodeIndexes, rates))
                                .toList());
        return new Report(sample.timeMillis(), sample.computeNextTimeoutMillis(), problems, data);
    }

    private JsonObject createBaseData() {
        return new JsonObject()
                .put("cluster", clusterName)
                .put("at", System.currentTimeMillis())
                .put(
                        "events",
                        eventLog.getEvents().stream()
                                .map(EventLog.Event::toJson)
                                .toList())
                .put("nodes", List.of())
                .put("agents", List.of())
                .put("streams", List.of());
    }

    private static JsonObject writeNode(ClusterStatus.Node node) {
        return StatusCommand.toJson(node).put("memoryHigh", MemoryProblems.isHigh(node));
    }

    private static JsonObject writeAgent(ClusterStatus.Agent agent, Map<String, AgentTracker.State> states) {
        return new JsonObject()
                .put("id", agent.id())
                .put("address", agent.address())
                .put("epoch", agent.epoch())
                .put("members", agent.members())
                .put("state", states.get(agent.id()));
    }

    /** A chain lists nodes by their index in the report: -1 for one that joined after the status was fetched. */
    private static JsonObject writeStream(
            StreamActivity stream, Map<String, Integer> nodeIndexes, RateCalculator rates) {
        List<StreamActivity.Partition> partitions = stream.partitions();
        return new JsonObject()
                .put("name", stream.name())
                .put(
                        "chains",
                        partitions.stream()
                                .map(partition -> partition.chain().stream()
                                        .map(address -> nodeIndexes.getOrDefault(address, -1))
                                        .toList())
                                .toList())
                .put(
                        "stored",
                        partitions.stream()
                                .map(StreamActivity.Partition::stored)
                                .toList())
                .put(
                        "rates",
                        IntStream.range(0, partitions.size())
                                .mapToObj(partition -> rates.computeRate(stream, partition))
                                .toList())
                .put(
                        "groups",
                        stream.groups().stream()
                                .map(JsonReportWriter::writeGroup)
                                .toList());
    }

    private static JsonObject writeGroup(StreamActivity.Group group) {
        return new JsonObject()
                .put("name", group.name())
                .put("lag", group.lag())
                .put("consumers", group.consumers())
                .put("stalls", group.stalls());
    }
}
