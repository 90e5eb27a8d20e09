package io.ringstream.internal.diagnostics;

import static java.util.Objects.requireNonNull;

import io.ringstream.Finding.Check;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.consensus.ShardSeedResolver;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.rpc.BootstrapClient;
import io.ringstream.internal.rpc.NodeInfo;
import io.ringstream.internal.transport.Address;
import io.ringstream.internal.transport.NodeAddress;
import io.ringstream.internal.transport.NodeException.Kind;
import io.ringstream.internal.transport.SlotMap;
import io.ringstream.internal.transport.lettuce.DiagnosticsClient;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Finds the servers to check, as a client would find its nodes, and collects a report on each. Confined to the event loop. */
final class ReportCollector {
    private final DiagnosticsClient diagnosticsClient;
    private final BootstrapClient bootstrapClient;
    private final FindingCollector findings;
    private final ShardSeedResolver shardSeeds;
    private final List<ServerReport> reports = new ArrayList<>();
    private @Nullable SlotMap slotMap;

    ReportCollector(DiagnosticsClient diagnosticsClient, BootstrapClient bootstrapClient, FindingCollector findings) {
        this.diagnosticsClient = diagnosticsClient;
        this.bootstrapClient = bootstrapClient;
        this.findings = findings;
        this.shardSeeds = new ShardSeedResolver(
                bootstrapClient.transport(), bootstrapClient.keys().getMarkerKey());
    }

    CompletableFuture<Void> collectAll(List<String> listedAddresses) {
        return collectReports(listedAddresses).thenCompose(_ -> {
            boolean hasShards = reports.stream().anyMatch(report -> report.hasResponded() && isShard(report));
            boolean hasOnlyMembers =
                    listNodeInfos().isEmpty() && reports.stream().anyMatch(ReportCollector::isMember);
            return hasShards || hasOnlyMembers ? collectRedisCluster() : Futures.completedVoid();
        });
    }

    List<ServerReport> getReports() {
        return List.copyOf(reports);
    }

    /** Returns null unless the servers are a Redis Cluster whose slot map has been read. */
    @Nullable
    SlotMap getSlotMap() {
        return slotMap;
    }

    List<NodeInfo> listNodeInfos() {
        return reports.stream()
                .map(ServerReport::nodeInfo)
                .filter(Objects::nonNull)
                .toList();
    }

    /** Returns the newest state of the cluster to which most servers belong. */
    Optional<ClusterState> findNewestState() {
        List<NodeInfo> servers = listNodeInfos();
        return servers.stream()
                .map(NodeInfo::state)
                .filter(Objects::nonNull)
                .max(Comparator.<ClusterState>comparingLong(state -> servers.stream()
                                .filter(server -> server.clusterId().equals(state.id()))
                                .count())
                        .thenComparingLong(ClusterState::version));
    }

    /** Queries {@code addresses}, and repeats until every node of the newest state has a report. */
    private CompletableFuture<Void> collectReports(List<String> addresses) {
        List<CompletableFuture<ServerReport>> pendingReports = addresses.stream()
                .filter(address ->
                        reports.stream().noneMatch(report -> report.address().equals(address)))
                .map(address -> ServerReport.collect(diagnosticsClient, bootstrapClient, address))
                .toList();
        if (pendingReports.isEmpty()) {
            return Futures.completedVoid();
        }
        return Futures.collectAll(pendingReports).thenCompose(newReports -> {
            reports.addAll(newReports);
            return collectReports(
                    findNewestState().map(ClusterState::listAddresses).orElse(List.of()));
        });
    }

    /** Replaces the reports on the listed members with reports on the shards. */
    private CompletableFuture<Void> collectRedisCluster() {
        List<ServerReport> members =
                reports.stream().filter(ReportCollector::isMember).toList();
        reports.removeAll(members);
        CompletableFuture<Void> result = bootstrapClient
                .transport()
                .fetchSlotMap(members.stream()
                        .map(member -> Address.parse(member.address()))
                        .toList())
                .thenCompose(this::collectShards);
        return Futures.recover(result, failure -> {
            String address = (members.isEmpty() ? reports : members).getFirst().address();
            reports.add(ServerReport.ofFailure(address, failure));
            return Futures.completedVoid();
        });
    }

    private CompletableFuture<Void> collectShards(SlotMap fetchedSlotMap) {
        slotMap = fetchedSlotMap;
        excludeUnreachableSeeds();
        List<String> newNodeAddresses = fetchedSlotMap.shards().stream()
                .map(shard -> shard.createNodeAddress().toString())
                .toList();
        return collectReports(newNodeAddresses)
                .thenCompose(_ -> findNewestState().isEmpty() ? searchAllSlots() : Futures.completedVoid())
                .thenRun(() -> reports.removeIf(report -> isShard(report) && isRedundant(report, fetchedSlotMap)));
    }

    /** One listed member is enough for a client, so another that does not answer is no error. */
    private void excludeUnreachableSeeds() {
        List<ServerReport> unreachableSeeds = reports.stream()
                .filter(report -> !isShard(report)
                        && (report.hasFailedWith(Kind.CONNECTION_REFUSED) || report.hasFailedWith(Kind.NO_RESPONSE)))
                .toList();
        reports.removeAll(unreachableSeeds);
        for (ServerReport seed : unreachableSeeds) {
            findings.addWarning(
                    Check.REACHABILITY,
                    "the listed server " + requireNonNull(seed.failure()).getMessage(),
                    "Start it, or remove it from the list.");
        }
    }

    private CompletableFuture<Void> searchAllSlots() {
        return Futures.recover(
                shardSeeds.searchAllSlots().thenCompose(result -> collectReports(result.addresses())), failure -> {
                    findings.addError(
                            Check.CLUSTER,
                            "no cluster was found, and creating one needs a search of every slot: "
                                    + failure.getMessage(),
                            "Fix the other errors first.");
                    return Futures.completedVoid();
                });
    }

    /** A slot that is not a node's matters only if its shard has no node, and a node would be created in that slot. */
    private boolean isRedundant(ServerReport report, SlotMap currentSlotMap) {
        List<NodeState> nodes = findNewestState().map(ClusterState::nodes).orElse(List.of());
        if (nodes.stream().anyMatch(node -> node.address().equals(report.address()))) {
            return false;
        }
        boolean hasMarkerWithoutState = nodes.isEmpty()
                && report.nodeInfo() != null
                && report.nodeInfo().isInitialized();
        return !hasMarkerWithoutState
                && currentSlotMap.shards().stream()
                        .noneMatch(shard -> shard.createNodeAddress().toString().equals(report.address())
                                && RedisClusterChecks.listNodesOn(shard, nodes).isEmpty());
    }

    private static boolean isShard(ServerReport report) {
        return NodeState.isShardAddress(report.address());
    }

    private static boolean isMember(ServerReport report) {
        return report.hasFailedWith(Kind.CLUSTER_MEMBER) && NodeAddress.parse(report.address()) instanceof Address;
    }
}
