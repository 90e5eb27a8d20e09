package io.ringstream.internal.diagnostics;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.ringstream.RingstreamException;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.concurrent.QuorumResponses;
import io.ringstream.internal.transport.SlotMap;
import io.ringstream.internal.transport.lettuce.DiagnosticsClient;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What the servers of one shard of a Redis Cluster have reported. The commands for the last two components are optional.
 *
 * @param shard the shard
 * @param replicaFailures the failure of each Redis replica that did not provide the slot map
 * @param migratingSlots the slots that the primary is migrating or importing; null if unknown
 * @param requiresFullCoverage the primary's {@code cluster-require-full-coverage}; null if unknown
 */
record ShardReport(
        SlotMap.Shard shard,
        List<RingstreamException> replicaFailures,
        @Nullable List<Integer> migratingSlots,
        @Nullable Boolean requiresFullCoverage) {
    /** CLUSTER NODES shows a slot as {@code [slot->-target]} on its source, and as {@code [slot-<-source]} on its target. */
    private static final Pattern MIGRATING_SLOT = Pattern.compile("\\[(\\d{1,5})-[<>]-");

    /** Queries a shard. An expected failure is part of the report, and does not fail the future. */
    static CompletableFuture<ShardReport> collect(DiagnosticsClient client, SlotMap.Shard shard) {
        CompletableFuture<Optional<List<Integer>>> migratingSlots = queryIfAllowed(client, shard, "CLUSTER NODES")
                .thenApply(reply -> reply.map(ShardReport::parseMigratingSlots));
        CompletableFuture<Optional<Boolean>> fullCoverage = queryIfAllowed(
                        client, shard, "CONFIG GET cluster-require-full-coverage")
                .thenApply(reply -> reply.map("yes"::equals));
        return QuorumResponses.collectAll(
                        shard.replicas(), replica -> client.queryMember(replica, RequiredCommands.READ_SLOT_MAP))
                .thenCompose(replicas -> migratingSlots.thenCombine(
                        fullCoverage,
                        (slots, isRequired) -> new ShardReport(
                                shard,
                                List.copyOf(replicas.failures().values()),
                                slots.orElse(null),
                                isRequired.orElse(null))));
    }

    /** Returns the last string of the reply. The ACL is checked first, so that a denial does not appear in the server's ACL log. */
    private static CompletableFuture<Optional<String>> queryIfAllowed(
            DiagnosticsClient client, SlotMap.Shard shard, String commandLine) {
        CompletableFuture<List<String>> reply = client.findDeniedCommands(
                        shard.createNodeAddress().toString(), List.of(commandLine))
                .thenCompose(denied -> denied.isEmpty()
                        ? client.queryMember(shard.primary(), commandLine)
                        : completedFuture(List.of()));
        return Futures.recover(reply, _ -> completedFuture(List.of()))
                .thenApply(strings -> strings.reversed().stream().findFirst());
    }

    private static List<Integer> parseMigratingSlots(String clusterNodes) {
        return MIGRATING_SLOT
                .matcher(clusterNodes)
                .results()
                .map(match -> Integer.valueOf(match.group(1)))
                .toList();
    }
}
