package io.ringstream.simulation.mutation;

import java.util.List;

/** The mutations of repair, cleanup and retention. */
final class MaintenanceMutations {
    static final List<Mutation> ALL = List.of(
            new Mutation(
                    "REPAIR_ADDS_INCOMPLETE_REPLICA",
                    "maintenance/ReplicationTaskRunner.java",
                    "copier.copyToNode(state, partitionId, task, nodeId, attempt)",
                    "Futures.recover(copier.copyToNode(state, partitionId, task, nodeId, attempt), _ -> Futures.completedVoid())"),
            new Mutation(
                    "CLEANUP_DELETES_NEWER_REPLICA",
                    "maintenance/NodeCleanup.java",
                    "replicaId <= state.version()",
                    "true"),
            new Mutation(
                    "RETENTION_TRIMS_UNHANDLED_RECORDS",
                    "admin/RetentionPlanner.java",
                    "!retention.dropsUnhandled()",
                    "false"));

    private MaintenanceMutations() {}
}
