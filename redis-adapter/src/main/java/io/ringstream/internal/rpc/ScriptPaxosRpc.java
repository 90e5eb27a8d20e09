package io.ringstream.internal.rpc;

import com.google.protobuf.ByteString;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.StateCodec;
import io.ringstream.internal.transport.Script;
import io.ringstream.internal.transport.ScriptCall;
import io.ringstream.internal.transport.ScriptReply;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Calls prepare.lua, accept.lua and learn.lua. Confined to the event loop. */
final class ScriptPaxosRpc implements PaxosRpc {
    private final NodeClient nodeClient;
    private final String stateKey;
    private @Nullable ClusterState cachedState;
    private byte[] cachedEncoding = {};

    ScriptPaxosRpc(NodeClient nodeClient) {
        this.nodeClient = nodeClient;
        this.stateKey = nodeClient.getKeys().getStateKey();
    }

    @Override
    public CompletableFuture<PrepareResponse> prepare(NodeState node, long ballot) {
        ScriptCall call = new ScriptCall(Script.PREPARE).addKey(stateKey).addArgument(ballot);
        return nodeClient
                .runScript(node, call)
                .thenApply(reply -> new PrepareResponse(
                        reply.readBoolean(),
                        reply.readLong(),
                        reply.readLong(),
                        reply.readLong(),
                        reply.readLong(),
                        ByteString.copyFrom(reply.readBytes())));
    }

    @Override
    public CompletableFuture<Boolean> accept(NodeState node, long ballot, long baseVersion, ClusterState proposal) {
        ScriptCall call = new ScriptCall(Script.ACCEPT)
                .addKey(stateKey)
                .addArgument(ballot)
                .addArgument(baseVersion)
                .addArgument(encodeState(proposal));
        return nodeClient.runScript(node, call).thenApply(ScriptReply::readBoolean);
    }

    @Override
    public CompletableFuture<Void> learn(NodeState node, ClusterState chosen) {
        ScriptCall call = new ScriptCall(Script.LEARN)
                .addKey(stateKey)
                .addArgument(chosen.version())
                .addArgument(encodeState(chosen));
        return Futures.toVoid(nodeClient.runScript(node, call));
    }

    /** A round sends one state to every node twice, so the last encoding is cached. */
    @SuppressWarnings("ReferenceEquality") // equals() would traverse the whole state, and a miss only encodes it again
    private byte[] encodeState(ClusterState state) {
        if (state != cachedState) {
            cachedEncoding = StateCodec.encode(state);
            cachedState = state;
        }
        return cachedEncoding;
    }
}
