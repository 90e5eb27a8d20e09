package io.ringstream.internal.metadata;

import com.google.protobuf.ByteString;
import io.ringstream.StreamOptions;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Creates cluster states for unit tests. */
public final class TestStates {
    /** The name of the only stream, which has 16 partitions and a replication factor of 2. */
    public static final String STREAM_NAME = "orders";

    private TestStates() {}

    /** Returns a state at version 10 with one stream, in which node {@code n} is {@code node<n>:6379} with run id {@code run<n>}. */
    public static ClusterState createState(int nodeCount) {
        List<String> addresses = IntStream.rangeClosed(1, nodeCount)
                .mapToObj(nodeId -> "node" + nodeId + ":6379")
                .toList();
        ClusterState initial = ViewTransitions.createInitialState("cluster", ByteString.copyFromUtf8("key"), addresses);
        Map<String, String> incarnations =
                initial.nodes().stream().collect(Collectors.toMap(NodeState::address, node -> "1:run" + node.id()));
        ClusterState state = ViewTransitions.recoverCluster(initial.withVersion(2), Set.of(), incarnations);
        return StreamTransitions.createStream(
                        state.withVersion(3), STREAM_NAME, new StreamOptions(16, 2, StreamOptions.Format.PACKED))
                .withVersion(10);
    }
}
