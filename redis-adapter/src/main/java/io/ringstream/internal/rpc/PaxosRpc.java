package io.ringstream.internal.rpc;

import com.google.protobuf.ByteString;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import java.util.concurrent.CompletableFuture;

/** The Paxos messages to one acceptor, which is a node. Each method's future fails if the node does. */
public interface PaxosRpc {
    /**
     * An acceptor's reply to a prepare.
     *
     * @param promised whether it promised the ballot
     * @param highestBallot the highest ballot that it has promised
     * @param stateVersion the version of the newest chosen state that it has learned
     * @param acceptedBallot the ballot of the proposal that it has accepted, or 0 if there is none
     * @param acceptedBaseVersion the version of the state that this proposal succeeds, or 0
     * @param acceptedValue the encoded proposal, or empty
     */
    record PrepareResponse(
            boolean promised,
            long highestBallot,
            long stateVersion,
            long acceptedBallot,
            long acceptedBaseVersion,
            ByteString acceptedValue) {}

    /** Returns an implementation that runs prepare.lua, accept.lua and learn.lua through {@code nodeClient}. */
    static PaxosRpc create(NodeClient nodeClient) {
        return new ScriptPaxosRpc(nodeClient);
    }

    /** Phase 1: asks {@code node} to promise {@code ballot}, and returns its response. */
    CompletableFuture<PrepareResponse> prepare(NodeState node, long ballot);

    /**
     * Phase 2: asks {@code node} to accept {@code proposal} as the successor of the state {@code baseVersion}.
     *
     * @return false if the node has promised a ballot above {@code ballot}, or its newest state is not {@code baseVersion}
     */
    CompletableFuture<Boolean> accept(NodeState node, long ballot, long baseVersion, ClusterState proposal);

    /** Stores the state {@code chosen} on {@code node}, unless the node has a newer one. */
    CompletableFuture<Void> learn(NodeState node, ClusterState chosen);
}
