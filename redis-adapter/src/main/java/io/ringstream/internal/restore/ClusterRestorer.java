package io.ringstream.internal.restore;

import static java.util.concurrent.CompletableFuture.failedFuture;

import io.ringstream.RestoreReport;
import io.ringstream.RingstreamException;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.rpc.BootstrapClient;
import io.ringstream.internal.rpc.NodeClient;
import io.ringstream.internal.rpc.NodeHealthTracker;
import io.ringstream.internal.rpc.ReplicaStatusRpc;
import io.ringstream.internal.rpc.RestoreRpc;
import io.ringstream.internal.rpc.RestoreRpc.Target;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.random.RandomGenerator;

/**
 * Plans and runs a restore. It deletes no record, and each server changes in one script. The first server that has the new state
 * fixes the plan: a later restore stores that same state on the servers that still lack it.
 */
public final class ClusterRestorer {
    private final BootstrapClient bootstrapClient;
    private final RestoreRpc restoreRpc;
    private final RandomGenerator random;

    /**
     * @param bootstrapClient calls the servers, and supplies the event loop and the cluster's name
     * @param random generates the new cluster's id and gossip key
     */
    public ClusterRestorer(BootstrapClient bootstrapClient, RandomGenerator random) {
        this.bootstrapClient = bootstrapClient;
        this.restoreRpc = new RestoreRpc(bootstrapClient);
        this.random = random;
    }

    /**
     * Computes what {@link #restoreCluster} would do. Nothing is written.
     *
     * @param addresses the distinct addresses of the servers, or of members of their Redis Cluster
     * @return the plan, or the reason why the servers cannot be restored
     */
    public CompletableFuture<RestoreReport> planRestore(List<String> addresses) {
        return createPlan(addresses, /* mayWrite= */ false).thenApply(plan -> plan.createReport(false));
    }

    /**
     * Makes the servers the nodes of a new cluster with the data of their backups.
     *
     * @param addresses the distinct addresses of the servers, or of members of their Redis Cluster
     * @return the report, or the reason why the servers were not all restored
     */
    public CompletableFuture<RestoreReport> restoreCluster(List<String> addresses) {
        return createPlan(addresses, /* mayWrite= */ true)
                .thenCompose(plan -> applyPlan(plan).thenApply(_ -> plan.createReport(true)));
    }

    private CompletableFuture<RestorePlan> createPlan(List<String> addresses, boolean mayWrite) {
        return new RestoreTargetFinder(bootstrapClient, restoreRpc)
                .findTargets(addresses)
                .thenCompose(targets -> RestorePlan.findInterrupted(targets)
                        .map(CompletableFuture::completedFuture)
                        .orElseGet(() -> createNewPlan(targets, mayWrite)));
    }

    private CompletableFuture<RestorePlan> createNewPlan(List<Target> targets, boolean mayWrite) {
        BackupSet backups = BackupSet.create(bootstrapClient.keys().clusterName(), targets);
        var nodeClient = new NodeClient(
                bootstrapClient,
                new NodeHealthTracker(bootstrapClient.loop()),
                backups.getNewestState().id());
        var reader = new BackupReader(ReplicaStatusRpc.createForBackups(nodeClient), backups, mayWrite);
        return Futures.collectAll(targets.stream()
                        .map(target -> bootstrapClient.requireSafeAofReplay(target.getAddress()))
                        .toList())
                .thenCompose(_ -> reader.readPartitions())
                .thenApply(storedReplicas -> new RestorePlanner(backups, storedReplicas).createPlan(random));
    }

    /** The servers change in the order of their run ids, so that of two concurrent restores, one fails before it changes any. */
    private CompletableFuture<Void> applyPlan(RestorePlan plan) {
        List<Target> targets = plan.backups().targets().stream()
                .sorted(Comparator.comparing(target -> target.info().runId()))
                .toList();
        CompletableFuture<Void> result = Futures.runSequentially(
                bootstrapClient.loop(),
                targets,
                target -> restoreRpc.restoreNode(
                        target.info(), plan.getNode(target).incarnation(), plan.state(), plan.sourceClusterId()));
        return Futures.recover(
                result,
                failure -> failedFuture(new RingstreamException(
                        failure.reason(),
                        "the restore is incomplete, because " + failure.getMessage()
                                + "; run it again with the same servers",
                        failure)));
    }
}
