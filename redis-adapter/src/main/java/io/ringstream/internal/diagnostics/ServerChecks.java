package io.ringstream.internal.diagnostics;

import static io.ringstream.internal.diagnostics.FindingCollector.formatCount;
import static java.util.stream.Collectors.joining;

import io.ringstream.Finding.Check;
import io.ringstream.Finding.Level;
import io.ringstream.RingstreamException;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.rpc.NodeInfo;
import io.ringstream.internal.transport.NodeException;
import io.ringstream.internal.transport.NodeException.Kind;
import io.ringstream.internal.transport.lettuce.AofReplayCheck;
import io.ringstream.internal.transport.lettuce.ServerInfo;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Stream;

/** Checks each server's reachability, permissions, version, eviction policy and persistence. */
final class ServerChecks {
    private final FindingCollector findings;
    private final String clusterName;

    ServerChecks(FindingCollector findings, String clusterName) {
        this.findings = findings;
        this.clusterName = clusterName;
    }

    void checkServers(List<ServerReport> reports) {
        reports.forEach(this::checkAccess);
        List<ServerReport> responsive = ServerReport.listDistinctServers(reports);
        if (responsive.isEmpty()) {
            return;
        }
        for (ServerReport report : responsive) {
            checkEviction(report);
            checkPersistence(report);
        }
        addPassedChecks(responsive);
    }

    private void addPassedChecks(List<ServerReport> reports) {
        String servers = formatCount(reports.size(), "server");
        findings.addIfAbsent(Check.REACHABILITY, Level.OK, servers + " answered");
        long aclCheckedCount = reports.stream()
                .filter(report -> report.deniedCommands() != null)
                .count();
        if (aclCheckedCount > 0) {
            findings.addIfAbsent(
                    Check.PERMISSIONS,
                    Level.OK,
                    "the user has the required permissions on " + formatCount(aclCheckedCount, "server"));
        }
        findings.addIfAbsent(Check.VERSION, Level.OK, joinDistinctValues(reports, ServerInfo::describeVersion));
        findings.addIfAbsent(
                Check.EVICTION, Level.OK, joinDistinctValues(reports, info -> info.getString("maxmemory_policy")));
        findings.addIfAbsent(Check.PERSISTENCE, Level.OK, "the append-only file is on for " + servers);
    }

    private void checkAccess(ServerReport report) {
        List<String> deniedCommands = report.deniedCommands();
        RingstreamException failure = report.failure();
        if (deniedCommands != null && !deniedCommands.isEmpty()) {
            findings.addError(
                    Check.PERMISSIONS,
                    report.address() + " denies " + String.join(", ", deniedCommands) + " on the cluster's keys",
                    describeAclFix(deniedCommands));
        } else if (failure != null) {
            reportFailure(report.address(), failure);
        }
    }

    private void reportFailure(String address, RingstreamException failure) {
        String message = String.valueOf(failure.getMessage());
        if (message.contains("NOPERM")) {
            findings.addError(
                    Check.PERMISSIONS,
                    message,
                    describeAclFix(
                            message.contains("cluster|slots")
                                    ? List.of("CLUSTER|SLOTS", "EXISTS")
                                    : List.of("INFO", "EVAL", "SELECT")));
        } else if (message.contains("TLS") && !message.contains("does not answer")) {
            findings.addError(
                    Check.REACHABILITY,
                    message,
                    "Check the port. For TLS, write rediss://, trust the server's certificate authority, use a host name that its certificate lists, and give"
                            + " a client certificate if it requires one.");
        } else if (NodeException.hasKind(failure, Kind.DENIED)) {
            findings.addError(
                    Check.PERMISSIONS,
                    message,
                    "Give credentials that every node accepts: a cluster uses the same ones for all.");
        } else if (NodeException.hasKind(failure, Kind.CLUSTER_MEMBER)) {
            findings.addError(Check.VERSION, message, "List either members of one Redis Cluster, or other servers.");
        } else if (NodeException.hasKind(failure, Kind.UNSUITABLE)) {
            findings.addError(
                    Check.VERSION,
                    message,
                    "Use primaries, a Redis Cluster or Sentinel groups that run Redis 7 or later, or Valkey.");
        } else if (NodeException.hasKind(failure, Kind.CONNECTION_REFUSED)
                || NodeException.hasKind(failure, Kind.NO_RESPONSE)) {
            findings.addError(
                    Check.REACHABILITY,
                    message,
                    NodeState.isShardAddress(address)
                            ? RedisClusterChecks.UNREACHABLE_MEMBER_FIX
                            : "Start the server, or check its address and the firewall. For a node that is permanently lost, run"
                                    + " 'ringstream nodes remove --force'.");
        } else if (failure instanceof NodeException) {
            findings.addError(Check.REACHABILITY, message, "If this persists, see the server's log.");
        } else {
            // The only other expected failure is a cluster state that cannot be decoded.
            findings.addError(Check.CLUSTER, address + ": " + message, "Use the release that wrote this state.");
        }
    }

    /** The suggested command only adds permissions, since other applications may share the user. */
    private String describeAclFix(List<String> commands) {
        return "Unless the server has renamed them, run: ACL SETUSER <user> ~ringstream:" + clusterName + ":* +"
                + String.join(" +", commands).toLowerCase(Locale.ROOT);
    }

    private void checkEviction(ServerReport report) {
        String policy = report.info().getString("maxmemory_policy");
        if (NodeInfo.mayEvictStreams(policy)) {
            findings.addError(
                    Check.EVICTION,
                    report.address() + " may evict whole streams (" + policy + "), so it cannot be a node",
                    "Set maxmemory-policy to noeviction.");
        }
    }

    /** Snapshots do not count as persistence: INFO does not show their schedule, and they lack the latest records. */
    private void checkPersistence(ServerReport report) {
        String address = report.address();
        NodeInfo nodeInfo = report.nodeInfo();
        if (Stream.of("aof_last_write_status", "aof_last_bgrewrite_status", "rdb_last_bgsave_status")
                .anyMatch(field -> report.info().getString(field).equals("err"))) {
            findings.addError(
                    Check.PERSISTENCE,
                    address + " failed its last write to disk",
                    "Free space in its data directory, or make that writable; its log has the cause.");
        } else if (nodeInfo != null && nodeInfo.hasDroppedTransactions()) {
            findings.addError(
                    Check.PERSISTENCE,
                    address + " dropped the transactions in its append-only file when it started",
                    "The file still has the records. Restart the server after you " + AofReplayCheck.ADVICE + ".");
        } else if (report.aofReplay() == AofReplayCheck.Result.DROPPED) {
            findings.addError(
                    Check.PERSISTENCE,
                    address + " " + AofReplayCheck.PROBLEM,
                    "In its configuration, " + AofReplayCheck.ADVICE + ".");
        } else if (report.aofReplay() == AofReplayCheck.Result.UNKNOWN) {
            findings.addWarning(
                    Check.PERSISTENCE,
                    address
                            + " replays its append-only file as the default user, whose permissions this user cannot check",
                    "Run doctor once with an administrator's credentials, or " + AofReplayCheck.ADVICE + ".");
        } else if (!report.info().isAofEnabled()) {
            findings.addWarning(
                    Check.PERSISTENCE,
                    address + " has no append-only file",
                    "Set appendonly yes. Without it, records are lost when all nodes that store them restart together.");
        }
    }

    private static String joinDistinctValues(List<ServerReport> reports, Function<ServerInfo, String> getValue) {
        return reports.stream()
                .map(ServerReport::info)
                .map(getValue)
                .distinct()
                .sorted()
                .collect(joining(", "));
    }
}
