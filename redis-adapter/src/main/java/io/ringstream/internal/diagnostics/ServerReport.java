package io.ringstream.internal.diagnostics;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.ringstream.RingstreamException;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.rpc.BootstrapClient;
import io.ringstream.internal.rpc.NodeInfo;
import io.ringstream.internal.rpc.RedisKeys;
import io.ringstream.internal.transport.NodeException;
import io.ringstream.internal.transport.lettuce.AofReplayCheck;
import io.ringstream.internal.transport.lettuce.DiagnosticsClient;
import io.ringstream.internal.transport.lettuce.ServerInfo;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The results of the queries to one server, up to the first that failed.
 *
 * @param address the server
 * @param info its INFO reply; {@link ServerInfo#EMPTY} if there was none
 * @param deniedCommands the required commands that this client's user may not run; null if they were not checked
 * @param aofReplay what a restart does to the transactions in its append-only file
 * @param nodeInfo its description as a node; null if a query failed
 * @param failure the failure of a query; null if all succeeded
 */
record ServerReport(
        String address,
        ServerInfo info,
        @Nullable List<String> deniedCommands,
        AofReplayCheck.Result aofReplay,
        @Nullable NodeInfo nodeInfo,
        @Nullable RingstreamException failure) {

    /** Queries a server. An expected failure is part of the report, and does not fail the future. */
    static CompletableFuture<ServerReport> collect(
            DiagnosticsClient diagnosticsClient, BootstrapClient bootstrapClient, String address) {
        return new Collector(diagnosticsClient, bootstrapClient, address).run();
    }

    /** Returns a report on a server whose first query failed. */
    static ServerReport ofFailure(String address, RingstreamException failure) {
        return new ServerReport(address, ServerInfo.EMPTY, null, AofReplayCheck.Result.LOADED, null, failure);
    }

    /** Returns the first report of each server that has responded. Several addresses can lead to one server. */
    static List<ServerReport> listDistinctServers(List<ServerReport> reports) {
        Map<String, ServerReport> reportsByRunId = new LinkedHashMap<>();
        reports.stream()
                .filter(ServerReport::hasResponded)
                .forEach(report -> reportsByRunId.putIfAbsent(report.info().getString("run_id"), report));
        return List.copyOf(reportsByRunId.values());
    }

    boolean hasFailedWith(NodeException.Kind kind) {
        return failure != null && NodeException.hasKind(failure, kind);
    }

    boolean hasResponded() {
        return !info.fields().isEmpty();
    }

    /** Runs the queries in sequence, and keeps the results of those that have succeeded. */
    private static final class Collector {
        private final DiagnosticsClient diagnosticsClient;
        private final BootstrapClient bootstrapClient;
        private final String address;
        private ServerInfo info = ServerInfo.EMPTY;
        private @Nullable List<String> deniedCommands;
        private AofReplayCheck.Result aofReplay = AofReplayCheck.Result.LOADED;

        Collector(DiagnosticsClient diagnosticsClient, BootstrapClient bootstrapClient, String address) {
            this.diagnosticsClient = diagnosticsClient;
            this.bootstrapClient = bootstrapClient;
            this.address = address;
        }

        CompletableFuture<ServerReport> run() {
            RedisKeys keys = bootstrapClient.keys();
            List<String> samples = NodeState.isShardAddress(address)
                    ? RequiredCommands.listShardSamples(keys)
                    : RequiredCommands.listSamples(keys);
            CompletableFuture<ServerReport> report = diagnosticsClient
                    .fetchInfo(address)
                    .thenAccept(result -> info = result)
                    .thenCompose(_ -> diagnosticsClient.findDeniedCommands(address, samples))
                    .thenAccept(result -> deniedCommands =
                            result.stream().map(RequiredCommands::toAclName).toList())
                    .thenCompose(
                            _ -> new AofReplayCheck(diagnosticsClient).checkServer(address, info, keys.getStateKey()))
                    .thenAccept(result -> aofReplay = result)
                    .thenCompose(_ -> bootstrapClient.describeNode(address, true))
                    .thenApply(nodeInfo -> createReport(nodeInfo, null));
            return Futures.recover(report, failure -> completedFuture(createReport(null, failure)));
        }

        private ServerReport createReport(@Nullable NodeInfo nodeInfo, @Nullable RingstreamException failure) {
            return new ServerReport(address, info, deniedCommands, aofReplay, nodeInfo, failure);
        }
    }
}
