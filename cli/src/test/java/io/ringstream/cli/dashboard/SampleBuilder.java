package io.ringstream.cli.dashboard;

import io.ringstream.ClusterStatus;
import io.ringstream.ClusterStatus.Agent;
import io.ringstream.ClusterStatus.Node;
import io.ringstream.ClusterStatus.NodeState;
import io.ringstream.StreamActivity;
import io.ringstream.StreamActivity.Group;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Builds samples of a synthetic cluster, which starts healthy and without streams. */
final class SampleBuilder {
    static final int PARTITION_COUNT = 8;
    static final long MAX_BYTES = 1L << 30;

    private final List<Node> nodes = new ArrayList<>();
    private final Map<String, List<Group>> groupsByStream = new LinkedHashMap<>();
    private List<Agent> agents = List.of();
    private List<String> problems = List.of();
    private long epoch = 7;
    private int underReplicated;
    private long durationMillis = 20;

    SampleBuilder(int nodeCount) {
        IntStream.range(0, nodeCount).forEach(index -> nodes.add(createNode(index, NodeState.UP, 10)));
        agents(3, 3, epoch);
    }

    SampleBuilder node(int index, NodeState state, int usedPercent) {
        nodes.set(index, createNode(index, state, usedPercent));
        return this;
    }

    /** Moves the node {@code index} to the server of the node {@code serverIndex}. */
    SampleBuilder primary(int index, int serverIndex) {
        Node old = nodes.get(index);
        nodes.set(
                index,
                new Node(
                        old.address(),
                        getAddress(serverIndex),
                        old.state(),
                        old.weight(),
                        old.zone(),
                        old.heads(),
                        old.copies(),
                        old.usedBytes(),
                        old.maxBytes()));
        return this;
    }

    /** Replaces the agents with {@code count} that each report {@code members} and {@code agentEpoch}. */
    SampleBuilder agents(int count, int members, long agentEpoch) {
        agents = IntStream.range(0, count)
                .mapToObj(i -> new Agent("agent" + i, "app-" + i + ":7946", agentEpoch, "c0de", members))
                .toList();
        return this;
    }

    SampleBuilder agent(int index, int members, long agentEpoch) {
        Agent old = agents.get(index);
        agents = new ArrayList<>(agents);
        agents.set(index, new Agent(old.id(), old.address(), agentEpoch, old.ringChecksum(), members));
        return this;
    }

    SampleBuilder stream(String name, Group... groups) {
        groupsByStream.put(name, List.of(groups));
        return this;
    }

    SampleBuilder problems(String... lines) {
        problems = List.of(lines);
        return this;
    }

    SampleBuilder epoch(long value) {
        epoch = value;
        return this;
    }

    SampleBuilder underReplicated(int count) {
        underReplicated = count;
        return this;
    }

    SampleBuilder durationMillis(long value) {
        durationMillis = value;
        return this;
    }

    /** Each partition takes 10 records a second. The chains of the stream with index i start at node i. */
    Sample build(long timeSeconds) {
        List<StreamActivity> streams = new ArrayList<>();
        groupsByStream.forEach((name, groups) -> {
            List<StreamActivity.Partition> partitions = IntStream.range(
                            streams.size(), streams.size() + PARTITION_COUNT)
                    .mapToObj(i -> new StreamActivity.Partition(
                            List.of(getAddress(i % nodes.size()), getAddress((i + 1) % nodes.size())),
                            10 * timeSeconds,
                            10 * timeSeconds))
                    .toList();
            streams.add(new StreamActivity(name, partitions, groups));
        });
        var status = new ClusterStatus("id", epoch, "c0de", underReplicated, List.copyOf(nodes), agents, problems);
        return new Sample(1000 * timeSeconds, durationMillis, status, streams);
    }

    private static Node createNode(int index, NodeState state, int usedPercent) {
        return new Node(
                getAddress(index),
                getAddress(index),
                state,
                1,
                "zone-" + index % 3,
                64,
                128,
                MAX_BYTES * usedPercent / 100,
                MAX_BYTES);
    }

    private static String getAddress(int nodeIndex) {
        return "redis-" + nodeIndex + ":6379";
    }
}
