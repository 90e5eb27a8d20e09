package io.ringstream.internal.admin;

import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.concurrent.QuorumResponses;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.StateCodec;
import io.ringstream.internal.rpc.AgentRegistryRpc;
import io.ringstream.internal.rpc.BootstrapClient;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * Upgrades a cluster to the newest storage format. A running client of format 1 ignores a state that it cannot decode, so the
 * state's format version alone would not stop its writes. Each node therefore first gets a marker that such a client reads as
 * another cluster's. Every step is idempotent, so the next upgrade completes an interrupted one.
 */
public final class FormatUpgrade {
    private final ClusterStateStore stateStore;
    private final BootstrapClient bootstrapClient;
    private final AgentRegistryRpc registryRpc;
    private final ViewChangeWaiter waiter;

    FormatUpgrade(
            ClusterStateStore stateStore,
            BootstrapClient bootstrapClient,
            AgentRegistryRpc registryRpc,
            ViewChangeWaiter waiter) {
        this.stateStore = stateStore;
        this.bootstrapClient = bootstrapClient;
        this.registryRpc = registryRpc;
        this.waiter = waiter;
    }

    /** {@return the storage format of the newest cluster state} */
    public CompletableFuture<Integer> fetchFormatVersion() {
        return stateStore.refresh().thenApply(ClusterState::formatVersion);
    }

    /** {@return one message for each unavailable node, and for each running agent that does not support the newest format} */
    public CompletableFuture<List<String>> listBlockers() {
        return stateStore.refresh().thenCompose(this::listBlockers);
    }

    /**
     * Upgrades the cluster, unless it has the newest format.
     *
     * @return completes once every partition accepts writes in the new format; fails with {@link Reason#CONFLICT} if
     *     {@link #listBlockers()} is not empty
     */
    public CompletableFuture<Void> upgradeFormat() {
        return stateStore
                .refresh()
                .thenCompose(state -> hasNewestFormat(state)
                        ? Futures.completedVoid()
                        : requireNoBlockers(state)
                                .thenCompose(_ -> writeMarkers(state))
                                .thenCompose(_ -> commitFormat(state.epoch())));
    }

    private CompletableFuture<Void> requireNoBlockers(ClusterState state) {
        return listBlockers(state).thenAccept(blockers -> {
            if (!blockers.isEmpty()) {
                throw new RingstreamException(
                        Reason.CONFLICT, "the cluster was not upgraded: " + String.join("; ", blockers));
            }
        });
    }

    private CompletableFuture<List<String>> listBlockers(ClusterState state) {
        return QuorumResponses.collectAll(state.nodes(), registryRpc::listRegistrations)
                .thenApply(responses -> {
                    Stream<String> unavailableNodes = responses.failures().values().stream()
                            .map(failure -> "every node is needed, and " + failure.getMessage());
                    Stream<String> outdatedAgents = responses.values().values().stream()
                            .flatMap(List::stream)
                            .filter(registration -> registration.formatVersion() < StateCodec.FORMAT_VERSION)
                            .map(AgentRegistryRpc.Registration::agent)
                            .map(agent -> "agent " + agent.id() + " at " + agent.address()
                                    + " runs an older release; replace or stop it");
                    return Stream.concat(unavailableNodes, outdatedAgents)
                            .distinct()
                            .sorted()
                            .toList();
                });
    }

    private CompletableFuture<?> writeMarkers(ClusterState state) {
        return Futures.collectAll(state.listAddresses().stream()
                .map(address -> bootstrapClient.initializeNode(address, state.id(), StateCodec.FORMAT_VERSION))
                .toList());
    }

    /** A node that joined or restarted after {@code markedEpoch} may lack the new marker, so a new epoch restarts the upgrade. */
    private CompletableFuture<Void> commitFormat(long markedEpoch) {
        return stateStore
                .update(current -> current.epoch() != markedEpoch || hasNewestFormat(current)
                        ? current
                        : current.withFormatVersion(StateCodec.FORMAT_VERSION)
                                .mapPartitions((_, partition) -> partition.startSealing()))
                .thenCompose(updated -> hasNewestFormat(updated) ? waiter.awaitSeals() : upgradeFormat());
    }

    private static boolean hasNewestFormat(ClusterState state) {
        return state.formatVersion() == StateCodec.FORMAT_VERSION;
    }
}
