package io.ringstream.internal.restore;

import static java.util.Objects.requireNonNull;

import io.ringstream.RestoreReport;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.DataLossMarker;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.Partition;
import io.ringstream.internal.metadata.ViewTransitions;
import io.ringstream.internal.rpc.NodeInfo;
import io.ringstream.internal.rpc.RestoreRpc.Target;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a restore writes.
 *
 * @param state the restored cluster's state
 * @param backups the servers that get it, each of which is a node of {@code state}
 * @param sourceClusterId the cluster that the backups were taken from
 * @param resumed whether an interrupted restore has stored {@code state} on other servers
 * @param warnings see {@link RestoreReport#warnings}
 */
record RestorePlan(
        ClusterState state, BackupSet backups, String sourceClusterId, boolean resumed, List<String> warnings) {
    /**
     * Returns the remainder of an interrupted restore, if some of {@code targets} have a restored state that lists others which
     * still have their backups. An empty server is left to the agents, because it may have been a node and been flushed since.
     */
    static Optional<RestorePlan> findInterrupted(List<Target> targets) {
        return targets.stream()
                .filter(target -> isPartOfInterruptedRestore(target, targets))
                .max(Comparator.comparingLong(target -> target.info().stateVersion()))
                .map(restored -> createRemainder(restored, targets));
    }

    /** Returns the node of {@code state} that {@code target} becomes. */
    NodeState getNode(Target target) {
        return requireNonNull(findNode(state, target));
    }

    /** @param isApplied whether the plan was carried out; the id in {@code state} is otherwise never used */
    RestoreReport createReport(boolean isApplied) {
        List<RestoreReport.Node> nodes = new ArrayList<>();
        for (Target target : backups.targets()) {
            NodeState original = backups.findOriginalNode(target.info());
            nodes.add(new RestoreReport.Node(getNode(target).address(), original == null ? null : original.address()));
        }
        List<String> losses = new ArrayList<>();
        state.getPartitionsById().forEach((id, partition) -> {
            DataLossMarker marker = partition.dataLoss();
            if (marker != null && !marker.replicaSurvived()) {
                losses.add(id + " may lack records after " + marker.after().toRecordId(id.index()));
            }
        });
        return new RestoreReport(
                isApplied ? state.id() : null,
                sourceClusterId,
                resumed,
                List.copyOf(nodes),
                resumed ? List.of() : backups.listMissingNodes(),
                state.getPartitionsById().values().stream()
                        .mapToLong(RestorePlan::countSealedRecords)
                        .sum(),
                List.copyOf(losses),
                warnings);
    }

    private static long countSealedRecords(Partition partition) {
        return partition.sealedSegments().stream()
                .mapToLong(segment -> segment.end().offset()
                        - Math.max(segment.baseOffset(), partition.logStart().offset()))
                .sum();
    }

    private static boolean isPartOfInterruptedRestore(Target restored, List<Target> targets) {
        ClusterState state = restored.info().state();
        if (state == null || restored.sourceClusterId().isEmpty()) {
            return false;
        }
        List<String> clusterIds = List.of(state.id(), restored.sourceClusterId());
        return !listPendingTargets(restored, targets).isEmpty()
                && targets.stream()
                        .filter(target -> target.info().isInitialized())
                        .allMatch(target ->
                                clusterIds.contains(target.info().clusterId()) && findNode(state, target) != null);
    }

    private static RestorePlan createRemainder(Target restored, List<Target> targets) {
        ClusterState state = requireNonNull(restored.info().state());
        List<Target> pendingTargets = listPendingTargets(restored, targets);
        List<ClusterState> backedUpStates = new ArrayList<>();
        for (Target target : pendingTargets) {
            BackupSet.requireNotCurrentNode(target);
            NodeInfo server = target.info().requireSuitableFor(restored.sourceClusterId());
            Optional.ofNullable(server.state()).ifPresent(backedUpStates::add);
        }
        backedUpStates.sort(Comparator.comparingLong(ClusterState::version).reversed());
        List<String> warnings = state.nodes().stream()
                .filter(node -> targets.stream().noneMatch(target -> node.equals(findNode(state, target))))
                .map(node -> node.address() + " is part of the interrupted restore, but is not listed")
                .toList();
        return new RestorePlan(
                state, new BackupSet(pendingTargets, backedUpStates), restored.sourceClusterId(), true, warnings);
    }

    private static List<Target> listPendingTargets(Target restored, List<Target> targets) {
        return targets.stream()
                .filter(target -> target.info().clusterId().equals(restored.sourceClusterId()))
                .toList();
    }

    /** Matches by address alone, or by slot on a Redis Cluster, since the server may have restarted or been replaced. */
    private static @Nullable NodeState findNode(ClusterState state, Target target) {
        return ViewTransitions.findNodeForServer(state, target.getAddress(), /* incarnation= */ "");
    }
}
