package io.ringstream.internal.fetch;

import static java.util.concurrent.CompletableFuture.failedFuture;

import io.ringstream.RingstreamException;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.rpc.NodeClient;
import io.ringstream.internal.transport.NodeException;
import io.ringstream.internal.transport.NodeException.Kind;
import io.ringstream.internal.transport.RedisTransport;

/** Decides which failures of a read count against the node's health. */
final class ReadFailures {
    private ReadFailures() {}

    /**
     * Records {@code failure} in the node's health, unless the peer closed the connection. A healthy server closes the
     * connection of a client whose replies exceed its buffer limits, and a dead server refuses the next connection.
     */
    static void reportFailure(NodeClient nodeClient, NodeState node, RingstreamException failure) {
        if (failure instanceof NodeException && !isConnectionClosed(failure)) {
            Futures.ignoreResult(nodeClient.trackFailure(node, failedFuture(failure)));
        }
    }

    static boolean isConnectionClosed(RingstreamException failure) {
        return NodeException.hasKind(failure, Kind.NO_RESPONSE)
                && String.valueOf(failure.getMessage()).endsWith(RedisTransport.CONNECTION_CLOSED);
    }
}
