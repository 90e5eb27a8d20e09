package io.ringstream.internal.consensus;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.protobuf.ByteString;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.rpc.PaxosRpc;
import io.ringstream.internal.rpc.PaxosRpc.PrepareResponse;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Replies synchronously. By default each node stores the state {@code baseVersion}, and promises and accepts every ballot. */
final class FakePaxosRpc implements PaxosRpc {
    final Map<Integer, CompletableFuture<PrepareResponse>> prepareResults = new HashMap<>();
    final Set<Integer> unresponsiveNodeIds = new HashSet<>();
    final Set<Integer> rejectingNodeIds = new HashSet<>();
    final List<String> learnCalls = new ArrayList<>();
    private final long baseVersion;

    FakePaxosRpc(long baseVersion) {
        this.baseVersion = baseVersion;
    }

    @Override
    public CompletableFuture<PrepareResponse> prepare(NodeState node, long ballot) {
        return unresponsiveNodeIds.contains(node.id())
                ? new CompletableFuture<>()
                : prepareResults.getOrDefault(
                        node.id(),
                        completedFuture(new PrepareResponse(true, ballot, baseVersion, 0, 0, ByteString.EMPTY)));
    }

    @Override
    public CompletableFuture<Boolean> accept(
            NodeState node, long ballot, long proposalBaseVersion, ClusterState proposal) {
        return unresponsiveNodeIds.contains(node.id())
                ? new CompletableFuture<>()
                : completedFuture(!rejectingNodeIds.contains(node.id()));
    }

    @Override
    public CompletableFuture<Void> learn(NodeState node, ClusterState chosen) {
        if (unresponsiveNodeIds.contains(node.id())) {
            return new CompletableFuture<>();
        }
        learnCalls.add(node.id() + " learns " + chosen.version());
        return completedFuture(null);
    }
}
