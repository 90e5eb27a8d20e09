package io.ringstream.internal.restore;

import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Replica;
import io.ringstream.internal.rpc.NodeInfo;
import io.ringstream.internal.rpc.ReplicaStatus;
import io.ringstream.internal.rpc.ReplicaStatusRpc;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;

/**
 * Reads what the backups store of each partition. Every server is asked for every replica id that any of the states lists, because
 * a backup can be older or newer than the state that says where a replica is.
 */
final class BackupReader {
    /**
     * A replica id on one server, which need not store that replica.
     *
     * @param address the server
     * @param replicaId the id
     * @param status the replica's status, which is empty if the server lacks it; one status per server has the partition's leases
     */
    record StoredReplica(String address, long replicaId, ReplicaStatus status) {}

    private final ReplicaStatusRpc statusRpc;
    private final BackupSet backups;
    private final boolean mayWrite;

    /** @param mayWrite whether to recover replicas from a partly replayed transaction; they count as corrupt otherwise */
    BackupReader(ReplicaStatusRpc statusRpc, BackupSet backups, boolean mayWrite) {
        this.statusRpc = statusRpc;
        this.backups = backups;
        this.mayWrite = mayWrite;
    }

    /** Returns the statuses for each partition of the newest state, or the failure of a server. */
    CompletableFuture<Map<PartitionId, List<StoredReplica>>> readPartitions() {
        ClusterState state = backups.getNewestState();
        Map<PartitionId, CompletableFuture<List<StoredReplica>>> reads = new LinkedHashMap<>();
        state.getPartitionsById().keySet().forEach(id -> reads.put(id, readPartition(id)));
        return Futures.collectAll(List.copyOf(reads.values())).thenApply(_ -> {
            Map<PartitionId, List<StoredReplica>> results = new LinkedHashMap<>();
            reads.forEach((id, read) -> results.put(id, read.resultNow()));
            return results;
        });
    }

    private CompletableFuture<List<StoredReplica>> readPartition(PartitionId id) {
        SortedSet<Long> replicaIds = new TreeSet<>();
        backups.listPartitionVersions(id).forEach(partition -> {
            replicaIds.add(partition.activeSegment().id());
            partition.listReplicas().forEach(replica -> replicaIds.add(replica.id()));
        });
        List<CompletableFuture<StoredReplica>> reads = new ArrayList<>();
        for (NodeInfo server : backups.listBackupServers()) {
            // No node of a view has the id 0, so no node's health is tracked for these calls.
            var node = new NodeState(0, server.address(), server.incarnation(), true, false, 1, "");
            for (long replicaId : replicaIds) {
                boolean withLeases = replicaId == replicaIds.first();
                reads.add(statusRpc
                        .readStatus(node, id, new Replica(node.id(), replicaId, /* unverified= */ mayWrite), withLeases)
                        .thenApply(status -> new StoredReplica(server.address(), replicaId, status)));
            }
        }
        return Futures.collectAll(reads);
    }
}
