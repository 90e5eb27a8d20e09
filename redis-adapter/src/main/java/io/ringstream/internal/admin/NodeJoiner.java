package io.ringstream.internal.admin;

import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.concurrent.QuorumResponses;
import io.ringstream.internal.concurrent.RateLimitedLogger;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.StateCodec;
import io.ringstream.internal.metadata.ViewTransitions;
import io.ringstream.internal.rpc.BootstrapClient;
import io.ringstream.internal.rpc.NodeInfo;
import io.ringstream.internal.rpc.RestoredBackupDetector;
import io.ringstream.internal.transport.SentinelAddress;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Checks and initializes a server, and adds it to the view. {@link NodeAdmin} documents the two operations. */
final class NodeJoiner {
    /** How long to wait for the other nodes after a quorum has replied. */
    private static final long GRACE_PERIOD_MILLIS = 250;

    private static final int DEFAULT_WEIGHT = 1;
    private static final String NO_ZONE = "";

    /** @param address the address under which the view lists the server, or else the one under which it was reached */
    private record InitializedServer(String address, String incarnation) {}

    private final EventLoop loop;
    private final ClusterStateStore stateStore;
    private final BootstrapClient bootstrapClient;
    private final ViewChangeWaiter waiter;
    private final RateLimitedLogger log;

    NodeJoiner(EventLoop loop, ClusterStateStore stateStore, BootstrapClient bootstrapClient, ViewChangeWaiter waiter) {
        this.loop = loop;
        this.stateStore = stateStore;
        this.bootstrapClient = bootstrapClient;
        this.waiter = waiter;
        this.log = new RateLimitedLogger(NodeJoiner.class, loop);
    }

    CompletableFuture<Void> addNode(String address, int weight, String zone) {
        return stateStore
                .refresh()
                .thenCompose(_ -> waiter.awaitMerges())
                .thenCompose(_ -> describeCandidate(address))
                .thenCompose(candidate -> initializeServer(candidate, /* isInNodeList= */ false))
                .thenCompose(
                        server -> stateStore.update(current -> addOrUpdateNode(current, address, server, weight, zone)))
                .thenCompose(_ -> waiter.awaitSeals());
    }

    CompletableFuture<Void> joinConfiguredServer(String address, boolean isInNodeList) {
        ClusterState state = stateStore.getState();
        if (state.findNodeByAddress(address) != null || state.removedAddresses().contains(address)) {
            return Futures.completedVoid();
        }
        // An alias of a node gets here on every attempt, so the first call does not fetch the server's cluster state.
        CompletableFuture<Void> join = bootstrapClient
                .describeNode(address, /* includeState= */ false)
                .thenCompose(server -> server.clusterId().equals(state.id()) && isCurrentOrFormerNode(server)
                        ? Futures.completedVoid()
                        : describeCandidate(address).thenCompose(candidate -> joinIfNew(candidate, isInNodeList)));
        return logFailure(address, join);
    }

    private CompletableFuture<Void> logFailure(String address, CompletableFuture<Void> join) {
        return Futures.recover(join, failure -> {
            log.warn(address, "{} has not joined: {}", address, failure.getMessage());
            return Futures.completedVoid();
        });
    }

    /** Adds the node of a shard that has none. Its slot may have been a node's before, so a removal does not rule it out. */
    CompletableFuture<Void> joinShard(String address) {
        CompletableFuture<?> join = stateStore
                .refresh()
                .thenCompose(_ -> describeCandidate(address))
                .thenCompose(candidate -> isCurrentNode(candidate)
                        ? Futures.completedVoid()
                        : bootstrapClient
                                .requireSafeAofReplay(address)
                                .thenCompose(_ -> bootstrapClient.initializeNode(
                                        address,
                                        stateStore.getState().id(),
                                        stateStore.getState().formatVersion()))
                                .thenCompose(incarnation ->
                                        Futures.toVoid(stateStore.update(state -> ViewTransitions.addNode(
                                                state, address, incarnation, DEFAULT_WEIGHT, NO_ZONE)))));
        return logFailure(address, Futures.toVoid(join));
    }

    private CompletableFuture<Void> joinIfNew(NodeInfo candidate, boolean isInNodeList) {
        return stateStore
                .refresh()
                .thenCompose(_ -> isCurrentOrFormerNode(candidate)
                        ? Futures.completedVoid()
                        : initializeServer(candidate, isInNodeList).thenCompose(this::addNodeUnlessRemoved));
    }

    private boolean isCurrentOrFormerNode(NodeInfo server) {
        return server.incarnation().equals(NodeInfo.REMOVED_INCARNATION) || isCurrentNode(server);
    }

    private boolean isCurrentNode(NodeInfo server) {
        return stateStore.getState().nodes().stream()
                .anyMatch(node -> node.getRunId().equals(server.runId()));
    }

    /** Describes a server together with its cluster state, and fails if it cannot store this cluster's data. */
    private CompletableFuture<NodeInfo> describeCandidate(String address) {
        return bootstrapClient
                .describeNode(address, /* includeState= */ true)
                .thenApply(server ->
                        server.requireSuitableFor(stateStore.getState().id()));
    }

    private CompletableFuture<InitializedServer> initializeServer(NodeInfo candidate, boolean isInNodeList) {
        ClusterState state = stateStore.getState();
        String address = candidate.address();
        if (NodeState.isShardAddress(address)) {
            throw new RingstreamException(
                    Reason.CONFLICT, address + " is on a Redis Cluster, and shards cannot be mixed with other nodes");
        }
        if (SentinelAddress.isSentinelAddress(address) && state.formatVersion() < StateCodec.FORMAT_VERSION) {
            throw new RingstreamException(
                    Reason.CONFLICT,
                    address + " needs storage format " + StateCodec.FORMAT_VERSION
                            + "; run 'ringstream upgrade' first");
        }
        return RestoredBackupDetector.requireOriginal(bootstrapClient, candidate, isInNodeList)
                .thenCompose(_ -> bootstrapClient.requireSafeAofReplay(address))
                .thenCompose(_ -> bootstrapClient.initializeNode(address, state.id(), state.formatVersion()))
                .thenCompose(incarnation -> findViewAddress(incarnation)
                        .thenApply(viewAddress -> new InitializedServer(viewAddress.orElse(address), incarnation)));
    }

    /** Asks each node's address for its incarnation, because the view does not have that of a node that has just restarted. */
    private CompletableFuture<Optional<String>> findViewAddress(String incarnation) {
        return QuorumResponses.collectWithGracePeriod(
                        stateStore.getState().listAddresses(),
                        address -> bootstrapClient.describeNode(address, /* includeState= */ false),
                        responses -> responses.values().size()
                                >= stateStore.getState().getQuorumSize(),
                        loop,
                        GRACE_PERIOD_MILLIS)
                .thenApply(responses -> responses.values().values().stream()
                        .filter(server -> server.incarnation().equals(incarnation))
                        .map(NodeInfo::address)
                        .findFirst());
    }

    private static ClusterState addOrUpdateNode(
            ClusterState state, String requestedAddress, InitializedServer server, int weight, String zone) {
        NodeState node = ViewTransitions.findNodeForServer(state, server.address(), server.incarnation());
        return node == null
                ? ViewTransitions.addNode(state, requestedAddress, server.incarnation(), weight, zone)
                : ViewTransitions.updateNode(
                        ViewTransitions.admitNode(state, node, server.incarnation()), node.id(), weight, zone);
    }

    private CompletableFuture<Void> addNodeUnlessRemoved(InitializedServer server) {
        return Futures.toVoid(stateStore.update(current -> current.removedAddresses()
                        .contains(server.address())
                ? current
                : ViewTransitions.addNode(current, server.address(), server.incarnation(), DEFAULT_WEIGHT, NO_ZONE)));
    }
}
