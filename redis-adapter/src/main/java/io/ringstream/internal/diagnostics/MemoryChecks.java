package io.ringstream.internal.diagnostics;

import io.ringstream.Finding.Check;
import io.ringstream.Finding.Level;
import io.ringstream.internal.admin.RepairCapacity;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.transport.lettuce.ServerInfo;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Checks each server's memory usage, and whether the cluster has enough memory to repair the failure of a node. */
final class MemoryChecks {
    private static final int WARNING_PERCENT = 80;
    private static final String FREE_MEMORY_FIX = "Add a node, give the streams a retention, or raise maxmemory.";

    private final FindingCollector findings;

    MemoryChecks(FindingCollector findings) {
        this.findings = findings;
    }

    /** {@code state} is null if there is no cluster yet. */
    void checkServers(List<ServerReport> reports, @Nullable ClusterState state) {
        List<ServerReport> responsive = ServerReport.listDistinctServers(reports);
        responsive.forEach(this::checkUsage);
        if (state != null) {
            checkFailoverCapacity(reports, state);
        }
        responsive.stream()
                .mapToLong(report -> computeUsedPercent(report.info()))
                .max()
                .ifPresent(percent -> findings.addIfAbsent(
                        Check.MEMORY, Level.OK, "the fullest server is at " + percent + "% of its limit"));
    }

    private void checkUsage(ServerReport report) {
        long usedPercent = computeUsedPercent(report.info());
        long limitBytes = report.info().getLong("maxmemory");
        String usage = " (" + formatMebibytes(report.info().getLong("used_memory")) + " of "
                + formatMebibytes(limitBytes) + ")";
        if (limitBytes == 0) {
            findings.addWarning(
                    Check.MEMORY,
                    report.address() + " has no memory limit",
                    "Set maxmemory, so that a full node applies back-pressure to publishers instead of being killed.");
        } else if (usedPercent >= 100) {
            findings.addError(Check.MEMORY, report.address() + " is full, and rejects writes" + usage, FREE_MEMORY_FIX);
        } else if (usedPercent >= WARNING_PERCENT) {
            findings.addWarning(
                    Check.MEMORY, report.address() + " is " + usedPercent + "% full" + usage, FREE_MEMORY_FIX);
        }
    }

    /** The sizing rule: after any one failure, the remaining nodes must store every replica. They share its data by weight. */
    private void checkFailoverCapacity(List<ServerReport> reports, ClusterState state) {
        Map<String, NodeMemory> nodesByRunId = new LinkedHashMap<>();
        for (ServerReport report : reports) {
            NodeState node = state.findNodeByAddress(report.address());
            if (report.hasResponded() && node != null && !node.draining()) {
                nodesByRunId.putIfAbsent(
                        report.info().getString("run_id"),
                        new NodeMemory(report.address(), node.weight(), report.info()));
            }
        }
        List<NodeMemory> nodes = List.copyOf(nodesByRunId.values());
        int minReplicationFactor = state.streams().values().stream()
                .mapToInt(stream -> stream.options().copies())
                .min()
                .orElse(2);
        // Without a majority there is no failover, and if every node has every partition there is nothing to copy.
        if (nodes.size() <= Math.max(2, minReplicationFactor)) {
            return;
        }
        for (NodeMemory survivor : nodes) {
            long requiredBytes = survivor.info().getLong("used_memory") + computeMaxAddedBytes(survivor, nodes);
            long limitBytes = survivor.info().getLong("maxmemory");
            if (limitBytes > 0 && 100 * requiredBytes > RepairCapacity.LIMIT_PERCENT * limitBytes) {
                findings.addWarning(
                        Check.MEMORY,
                        survivor.address() + " would need about " + formatMebibytes(requiredBytes) + " of its "
                                + formatMebibytes(limitBytes)
                                + " after another node's failure, so repair could not finish",
                        FREE_MEMORY_FIX);
            }
        }
    }

    /** Returns the largest share of another node's data that {@code survivor} would receive if that node failed. */
    private static long computeMaxAddedBytes(NodeMemory survivor, List<NodeMemory> nodes) {
        int totalWeight = nodes.stream().mapToInt(NodeMemory::weight).sum();
        return nodes.stream()
                .filter(failed -> !failed.address().equals(survivor.address()))
                .mapToLong(
                        failed -> computeDataBytes(failed.info()) * survivor.weight() / (totalWeight - failed.weight()))
                .max()
                .orElse(0);
    }

    private static long computeDataBytes(ServerInfo info) {
        return Math.max(0, computeCountedBytes(info) - info.getLong("used_memory_startup"));
    }

    private static long computeUsedPercent(ServerInfo info) {
        return 100 * computeCountedBytes(info) / Math.max(1, info.getLong("maxmemory"));
    }

    /** The buffers for replication and for the append-only file do not count towards {@code maxmemory}. */
    private static long computeCountedBytes(ServerInfo info) {
        return info.getLong("used_memory") - info.getLong("mem_not_counted_for_evict");
    }

    private static String formatMebibytes(long bytes) {
        return String.format(Locale.ROOT, "%.1f MiB", bytes / (double) (1 << 20));
    }

    private record NodeMemory(String address, int weight, ServerInfo info) {}
}
