package io.ringstream.internal.consensus;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.ringstream.internal.concurrent.CoalescingTask;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.concurrent.QuorumResponses;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.rpc.BootstrapClient;
import io.ringstream.internal.rpc.NodeInfo;
import io.ringstream.internal.rpc.PaxosRpc;
import io.ringstream.internal.transport.NodeAddress;
import io.ringstream.internal.transport.NodeException;
import io.ringstream.membership.Announcement;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** The Paxos learner: loads the states that other clients have chosen. {@link ClusterStateStore} documents the methods. */
final class StateRefresher {
    private static final long RETRY_DELAY_MILLIS = 1000;

    private final BootstrapClient bootstrapClient;
    private final PaxosRpc paxosRpc;
    private final StateCache cache;
    private final CoalescingTask refreshTask;
    private final Set<String> synchronizingAddresses = new HashSet<>();
    private List<String> seedAddresses = List.of();
    private Announcement announcement = Announcement.NONE;
    private boolean observerMode;

    StateRefresher(EventLoop loop, BootstrapClient bootstrapClient, PaxosRpc paxosRpc, StateCache cache) {
        this.bootstrapClient = bootstrapClient;
        this.paxosRpc = paxosRpc;
        this.cache = cache;
        this.refreshTask = new CoalescingTask(loop, this::runScheduledRefresh);
    }

    void enableObserverMode() {
        observerMode = true;
    }

    void setSeedAddresses(List<String> seedAddresses) {
        this.seedAddresses = seedAddresses;
    }

    void scheduleRefresh() {
        refreshTask.scheduleWithin(0);
    }

    void onAnnouncement(Announcement announcement) {
        this.announcement = announcement;
        if (announcement.version() > cache.getState().version()) {
            scheduleRefresh();
        }
    }

    void synchronizeWithNode(NodeState node, NodeInfo info, boolean updateStaleNode) {
        ClusterState state = cache.getState();
        boolean shouldLoad = info.stateVersion() > state.version();
        boolean shouldSend = updateStaleNode && info.stateVersion() < state.version() && info.hasIncarnationOf(node);
        if ((shouldLoad || shouldSend) && synchronizingAddresses.add(node.address())) {
            Futures.runOnCompletion(
                    shouldLoad ? loadState(node.address()) : paxosRpc.learn(node, state),
                    () -> synchronizingAddresses.remove(node.address()));
        }
    }

    CompletableFuture<ClusterState> refresh() {
        ClusterState known = cache.getState();
        return queryVersions(known, known.listAddresses())
                .thenCompose(responses ->
                        isConclusive(known, responses) ? completedFuture(responses) : queryCandidates(known, responses))
                .thenCompose(responses -> onVersionResponses(known, responses));
    }

    /** Caches the state of the server at {@code address} if it is newer. A failure of that server is ignored. */
    CompletableFuture<Void> loadState(String address) {
        return Futures.recover(
                bootstrapClient.describeNode(address, true).thenAccept(server -> {
                    ClusterState stored = server.state();
                    if (stored != null && stored.id().equals(cache.getState().id())) {
                        cache.replaceIfNewer(stored);
                    }
                }),
                failure -> failure instanceof NodeException ? Futures.completedVoid() : failedFuture(failure));
    }

    private CompletableFuture<Void> runScheduledRefresh() {
        CompletableFuture<ClusterState> result = refresh();
        Futures.runOnCompletion(result, () -> {
            if (announcement.version() > cache.getState().version()) {
                refreshTask.scheduleWithin(RETRY_DELAY_MILLIS);
            }
        });
        return Futures.toVoid(result);
    }

    private CompletableFuture<QuorumResponses<String, NodeInfo>> queryVersions(
            ClusterState known, List<String> addresses) {
        return QuorumResponses.collectUntil(
                addresses,
                address -> bootstrapClient.describeNode(address, false),
                responses -> isConclusive(known, responses));
    }

    /** All nodes of {@code known} may have been replaced. Returns {@code nodeResponses} if no other server shows that. */
    private CompletableFuture<QuorumResponses<String, NodeInfo>> queryCandidates(
            ClusterState known, QuorumResponses<String, NodeInfo> nodeResponses) {
        return queryVersions(known, listCandidateAddresses(known))
                .thenApply(responses -> isConclusive(known, responses) ? responses : nodeResponses);
    }

    /** Returns the announced and seed addresses that are not nodes of {@code known}, but may be nodes of a newer state. */
    private List<String> listCandidateAddresses(ClusterState known) {
        Stream<String> announced = announcement.version() > known.version()
                ? Arrays.stream(announcement.value().split(",", -1))
                : Stream.empty();
        Stream<String> seeds =
                seedAddresses.stream().filter(seed -> !known.removedAddresses().contains(seed));
        return Stream.concat(announced, seeds)
                .filter(address -> NodeAddress.tryParse(address) != null && known.findNodeByAddress(address) == null)
                .distinct()
                .toList();
    }

    private CompletableFuture<ClusterState> onVersionResponses(
            ClusterState known, QuorumResponses<String, NodeInfo> responses) {
        for (NodeInfo server : responses.values().values()) {
            if (hasNewerState(known, server)) {
                // The loaded state may list other nodes, so its own quorum has to confirm that it is the newest.
                return loadState(server.address())
                        .thenCompose(_ -> cache.getState().version() > known.version()
                                ? refresh()
                                : completedFuture(cache.getState()));
            }
        }
        return observerMode && !isConclusive(known, responses)
                ? loadRecoveredState(known, responses)
                : completedFuture(cache.getState());
    }

    /** After every node has lost {@code known}, a recovery on clocks that are behind can choose a lower version. */
    private CompletableFuture<ClusterState> loadRecoveredState(
            ClusterState known, QuorumResponses<String, NodeInfo> responses) {
        List<String> restartedAddresses = responses.values().values().stream()
                .filter(server -> server.clusterId().equals(known.id())
                        && server.stateVersion() > 0
                        && !isIncarnationIn(known, server))
                .map(NodeInfo::address)
                .toList();
        return Futures.collectSuccesses(restartedAddresses, address -> bootstrapClient.describeNode(address, true))
                .thenApply(servers -> {
                    for (NodeInfo server : servers.values()) {
                        ClusterState stored = server.state();
                        if (stored != null
                                && cache.getState().version() == known.version()
                                && stored.id().equals(known.id())
                                && isIncarnationIn(stored, server)) {
                            cache.replaceState(stored);
                        }
                    }
                    return cache.getState();
                });
    }

    /** Returns whether {@code responses} has a newer state than {@code known}, or a quorum that confirms {@code known}. */
    private static boolean isConclusive(ClusterState known, QuorumResponses<String, NodeInfo> responses) {
        return responses.countValues(server -> hasNewerState(known, server)) > 0
                || responses.countValues(server -> isIncarnationIn(known, server)) >= known.getQuorumSize();
    }

    private static boolean hasNewerState(ClusterState known, NodeInfo server) {
        return server.clusterId().equals(known.id()) && server.stateVersion() > known.version();
    }

    /** Returns whether {@code server} is the incarnation that {@code state} lists at its address. */
    private static boolean isIncarnationIn(ClusterState state, NodeInfo server) {
        NodeState node = state.findNodeByAddress(server.address());
        return node != null && server.hasIncarnationOf(node);
    }
}
