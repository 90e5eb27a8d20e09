package io.ringstream.internal.diagnostics;

import static io.ringstream.internal.diagnostics.FindingCollector.formatCount;
import static java.util.stream.Collectors.joining;

import io.ringstream.Finding.Check;
import io.ringstream.Finding.Level;
import io.ringstream.RingstreamException;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.transport.NodeAddress;
import io.ringstream.internal.transport.NodeException;
import io.ringstream.internal.transport.NodeException.Kind;
import io.ringstream.internal.transport.ShardAddress;
import io.ringstream.internal.transport.SlotMap;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Checks the shards and slots of a Redis Cluster, and which nodes they have. */
final class RedisClusterChecks {
    static final String UNREACHABLE_MEMBER_FIX =
            "Start the server. If it runs, clients cannot reach the address that it announces: check the firewall, and"
                    + " cluster-announce-ip, cluster-announce-port or cluster-announce-hostname.";

    private static final int MIN_SHARD_COUNT = 3;

    private final FindingCollector findings;

    RedisClusterChecks(FindingCollector findings) {
        this.findings = findings;
    }

    static List<NodeState> listNodesOn(SlotMap.Shard shard, List<NodeState> nodes) {
        return nodes.stream()
                .filter(node -> NodeAddress.parse(node.address()) instanceof ShardAddress address
                        && shard.ownsSlot(address.slot()))
                .toList();
    }

    /**
     * @param state null if there is no cluster yet
     * @param servesKeys whether a shard has run a script on its keys
     */
    void checkShards(List<ShardReport> reports, @Nullable ClusterState state, boolean servesKeys) {
        int unassignedCount = SlotMap.SLOT_COUNT
                - reports.stream()
                        .flatMap(report -> report.shard().ranges().stream())
                        .mapToInt(range -> range.last() - range.first() + 1)
                        .sum();
        checkShardCount(reports.size());
        checkUnassignedSlots(unassignedCount, servesKeys);
        // A Redis Cluster that serves keys despite unassigned slots does not require full coverage.
        if (unassignedCount == 0 || !servesKeys) {
            checkFullCoverage(reports);
        }
        checkMigrations(reports);
        for (ShardReport report : reports) {
            report.replicaFailures().forEach(this::reportReplicaFailure);
            if (state != null) {
                checkNodes(report.shard(), listNodesOn(report.shard(), state.nodes()));
            }
        }
        int replicaCount = reports.stream()
                .mapToInt(report -> report.shard().replicas().size())
                .sum();
        boolean areMigrationsKnown = reports.stream().allMatch(report -> report.migratingSlots() != null);
        findings.addIfAbsent(
                Check.TOPOLOGY,
                Level.OK,
                "a Redis Cluster of " + formatCount(reports.size(), "shard") + " with "
                        + formatCount(replicaCount, "Redis replica")
                        + (areMigrationsKnown ? "" : "; slot migrations are unknown without +cluster|nodes"));
    }

    private void checkShardCount(int shardCount) {
        if (shardCount < MIN_SHARD_COUNT) {
            findings.addWarning(
                    Check.TOPOLOGY,
                    "the Redis Cluster has only " + formatCount(shardCount, "shard")
                            + ", so writes stop when a primary fails"
                            + (shardCount == 1 ? ", and its failover can lose acknowledged records" : ""),
                    "Use three shards or more.");
        }
    }

    private void checkUnassignedSlots(int unassignedCount, boolean servesKeys) {
        if (unassignedCount == 0) {
            return;
        }
        String message = "no shard owns " + formatCount(unassignedCount, "slot");
        String fix = "Assign every slot, for example with 'redis-cli --cluster fix'.";
        if (servesKeys) {
            findings.addWarning(Check.TOPOLOGY, message, fix);
        } else {
            findings.addError(Check.TOPOLOGY, message + ", and no shard serves keys", fix);
        }
    }

    private void checkFullCoverage(List<ShardReport> reports) {
        String primariesWithoutReplica = reports.stream()
                .map(ShardReport::shard)
                .filter(shard -> shard.replicas().isEmpty())
                .map(shard -> shard.primary().toString())
                .collect(joining(", "));
        List<Boolean> knownSettings = reports.stream()
                .map(ShardReport::requiresFullCoverage)
                .filter(Objects::nonNull)
                .toList();
        boolean isDisabled = !knownSettings.isEmpty() && !knownSettings.contains(true);
        if (primariesWithoutReplica.isEmpty() || isDisabled) {
            return;
        }
        findings.addWarning(
                Check.TOPOLOGY,
                "no Redis replica can replace " + primariesWithoutReplica
                        + (knownSettings.isEmpty()
                                ? ", and cluster-require-full-coverage is unknown without CONFIG GET; with its default, yes,"
                                : ", and cluster-require-full-coverage is yes, so")
                        + " the failure of such a primary stops every shard",
                "Give every shard a replica, or set cluster-require-full-coverage to no on every server.");
    }

    private void checkMigrations(List<ShardReport> reports) {
        List<Integer> slots = reports.stream()
                .map(ShardReport::migratingSlots)
                .filter(Objects::nonNull)
                .flatMap(List::stream)
                .distinct()
                .sorted()
                .toList();
        if (!slots.isEmpty()) {
            findings.addWarning(
                    Check.TOPOLOGY,
                    (slots.size() == 1
                                    ? "slot " + slots.getFirst() + " is"
                                    : slots.size() + " slots from " + slots.getFirst() + " on are")
                            + " being migrated; a node is unavailable while its own slot is",
                    "Wait for the resharding. If it was interrupted, run 'redis-cli --cluster fix'.");
        }
    }

    private void reportReplicaFailure(RingstreamException failure) {
        String message = "the Redis replica " + failure.getMessage();
        if (NodeException.hasKind(failure, Kind.DENIED)) {
            findings.addWarning(
                    Check.PERMISSIONS,
                    message,
                    "Give every replica the user and the TLS settings of its primary: Redis does not replicate them.");
        } else {
            findings.addWarning(Check.REACHABILITY, message, UNREACHABLE_MEMBER_FIX);
        }
    }

    private void checkNodes(SlotMap.Shard shard, List<NodeState> nodes) {
        if (nodes.isEmpty()) {
            findings.addWarning(
                    Check.TOPOLOGY,
                    "the shard of " + shard.primary() + " has no node, so it takes no writes",
                    "Keep an agent running: it adds a node within seconds, or logs why it cannot.");
        } else if (nodes.size() > 1) {
            findings.addWarning(
                    Check.TOPOLOGY,
                    nodes.stream().map(NodeState::address).collect(joining(" and ")) + " are on one server, "
                            + shard.primary() + ", and would fail together",
                    "Keep an agent running, and fail over no primary until it has drained all but one of them.");
        }
    }
}
