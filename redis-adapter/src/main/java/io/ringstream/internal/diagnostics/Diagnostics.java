package io.ringstream.internal.diagnostics;

import io.ringstream.Finding;
import io.ringstream.RingstreamException;
import io.ringstream.internal.admin.AdminServices;
import io.ringstream.internal.admin.HealthMessages;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.context.ClientContext;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.rpc.BootstrapClient;
import io.ringstream.internal.rpc.NodeInfo;
import io.ringstream.internal.rpc.RedisKeys;
import io.ringstream.internal.rpc.RestoredBackupDetector;
import io.ringstream.internal.transport.Address;
import io.ringstream.internal.transport.NodeAddress;
import io.ringstream.internal.transport.SlotMap;
import io.ringstream.internal.transport.lettuce.ConnectionFactory;
import io.ringstream.internal.transport.lettuce.DiagnosticsClient;
import io.ringstream.internal.transport.lettuce.LettuceTransport;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;

/** Checks the listed servers, then the other nodes of their cluster, and then the cluster as a whole. It is this package's wiring. */
public final class Diagnostics {
    private final DiagnosticsClient diagnosticsClient;
    private final BootstrapClient bootstrapClient;
    private final FindingCollector findings;
    private final ReportCollector collector;

    private Diagnostics(ConnectionFactory connectionFactory, String clusterName, List<Finding> initialFindings) {
        this.diagnosticsClient = new DiagnosticsClient(connectionFactory);
        this.bootstrapClient = new BootstrapClient(
                connectionFactory.getLoop(), new LettuceTransport(connectionFactory), new RedisKeys(clusterName));
        this.findings = new FindingCollector(initialFindings);
        this.collector = new ReportCollector(diagnosticsClient, bootstrapClient, findings);
    }

    /**
     * Runs all checks, and blocks until every server has replied or timed out.
     *
     * @param connectionFactory opens the connections, and supplies the event loop
     * @param clusterName the cluster's name
     * @param listedAddresses the servers in the configuration
     * @param initialFindings findings about the configuration itself
     * @return at least one finding for each check, by check and then by descending severity
     * @throws RingstreamException if the thread is interrupted, or on an internal failure
     */
    public static List<Finding> runChecks(
            ConnectionFactory connectionFactory,
            String clusterName,
            List<String> listedAddresses,
            List<Finding> initialFindings) {
        var diagnostics = new Diagnostics(connectionFactory, clusterName, initialFindings);
        try {
            return Futures.completedVoid()
                    .thenComposeAsync(
                            _ -> diagnostics.collector.collectAll(listedAddresses), connectionFactory.getLoop())
                    .thenCompose(_ -> diagnostics.checkTopology())
                    .thenCompose(_ -> diagnostics.evaluateReports())
                    .thenApply(_ -> diagnostics.findings.buildReport())
                    .get();
        } catch (ExecutionException e) {
            throw e.getCause() instanceof RingstreamException failure ? failure : new IllegalStateException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new RingstreamException(RingstreamException.Reason.INTERRUPTED, "the thread was interrupted", e);
        }
    }

    private CompletableFuture<Void> checkTopology() {
        List<ServerReport> reports = collector.getReports();
        ClusterState state = collector.findNewestState().orElse(null);
        SlotMap slotMap = collector.getSlotMap();
        if (slotMap != null) {
            boolean servesKeys = !collector.listNodeInfos().isEmpty();
            return Futures.collectAll(slotMap.shards().stream()
                            .map(shard -> ShardReport.collect(diagnosticsClient, shard))
                            .toList())
                    .thenAccept(shards -> new RedisClusterChecks(findings).checkShards(shards, state, servesKeys))
                    .thenCompose(_ -> checkForRestoredRedisCluster());
        }
        List<String> addresses = reports.stream().map(ServerReport::address).toList();
        if (reports.stream().anyMatch(ServerReport::hasResponded)
                && addresses.stream().map(NodeAddress::parse).allMatch(Address.class::isInstance)) {
            findings.addIfAbsent(Finding.Check.TOPOLOGY, Finding.Level.OK, "standalone servers");
        }
        return new SentinelChecks(findings, diagnosticsClient)
                .checkGroups(
                        addresses,
                        state == null ? addresses.size() : state.nodes().size());
    }

    private CompletableFuture<Void> checkForRestoredRedisCluster() {
        List<NodeInfo> shards = collector.listNodeInfos().stream()
                .filter(shard -> shard.state() != null)
                .toList();
        if (shards.isEmpty()) {
            return Futures.completedVoid();
        }
        return Futures.recover(RestoredBackupDetector.requireOriginalRedisCluster(bootstrapClient, shards), failure -> {
            findings.addError(
                    Finding.Check.CLUSTER,
                    String.valueOf(failure.getMessage()),
                    "Start no agent on these servers until this is resolved.");
            return Futures.completedVoid();
        });
    }

    private CompletableFuture<Void> evaluateReports() {
        String clusterName = bootstrapClient.keys().clusterName();
        List<ServerReport> reports = collector.getReports();
        ClusterState state = collector.findNewestState().orElse(null);
        new ServerChecks(findings, clusterName).checkServers(reports);
        new MemoryChecks(findings).checkServers(reports, state);
        var viewChecks = new ViewChecks(findings, clusterName);
        if (state == null) {
            viewChecks.checkBeforeBootstrap(reports.size(), collector.listNodeInfos());
            return Futures.completedVoid();
        }
        viewChecks.checkView(state, collector.listNodeInfos());
        return state.isInitial() ? Futures.completedVoid() : checkRunningCluster(state);
    }

    private CompletableFuture<Void> checkRunningCluster(ClusterState state) {
        // This client is not an agent, so it has no agent id.
        ClientContext context = ClientContext.create(bootstrapClient, state, "");
        var adminServices = new AdminServices(context);
        var checks = new ClusterChecks(findings);
        CompletableFuture<Void> result = ClusterChecks.awaitConvergence(context.loop(), adminServices::collectStatus)
                .thenAccept(status -> {
                    ClusterState currentState = context.stateStore().getState();
                    checks.checkReplicas(
                            status,
                            adminServices.listUnreachablePartitions(currentState),
                            HealthMessages.summarizeLosses(
                                    currentState.streams().values(), 0));
                    checks.checkGossip(status);
                });
        return Futures.recover(result, failure -> {
            findings.addError(
                    Finding.Check.COPIES, String.valueOf(failure.getMessage()), "Fix the other errors first.");
            return Futures.completedVoid();
        });
    }
}
