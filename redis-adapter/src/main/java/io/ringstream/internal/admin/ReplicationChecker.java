package io.ringstream.internal.admin;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.Partition;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Replica;
import io.ringstream.internal.metadata.SealedSegment;
import io.ringstream.internal.metadata.Segment;
import io.ringstream.internal.rpc.ChainComparator;
import io.ringstream.internal.rpc.NodeClient;
import io.ringstream.internal.rpc.ReplicaStatusReader;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/** Reads the status of every replica of one state, to find the partitions that are not fully replicated. It is used once. */
final class ReplicationChecker {
    /**
     * The outcome of the check.
     *
     * @param underReplicatedCount the number of partitions that have a segment with too few complete replicas on distinct, reachable
     *     servers; all of them while a majority of the nodes shares one of several servers
     * @param inconsistentPartitions those whose active segment has a damaged or diverged replica
     */
    record Result(int underReplicatedCount, List<PartitionId> inconsistentPartitions) {}

    private final ClusterState state;
    private final Set<NodeState> respondingNodes;
    private final ReplicaStatusReader statusReader;
    private final ChainComparator comparator;
    private final List<PartitionId> inconsistentPartitions = new ArrayList<>();

    /** @param respondingNodes the nodes that have just passed a check; no other is called */
    ReplicationChecker(NodeClient nodeClient, ClusterState state, Set<NodeState> respondingNodes) {
        this.state = state;
        this.respondingNodes = respondingNodes;
        this.statusReader = new ReplicaStatusReader(nodeClient, state);
        this.comparator = new ChainComparator(nodeClient, state);
    }

    CompletableFuture<Result> checkPartitions() {
        Set<PartitionId> partitionIds = state.getPartitionsById().keySet();
        boolean isStateReplicated = !isQuorumOnOneOfSeveralServers();
        return Futures.collectSuccesses(partitionIds, this::isFullyReplicated)
                .thenApply(results -> new Result(
                        partitionIds.size() - (isStateReplicated ? Collections.frequency(results.values(), true) : 0),
                        inconsistentPartitions));
    }

    /** After a slot move, one server's failure could lose a state that only its nodes have accepted, and the segments in it. */
    private boolean isQuorumOnOneOfSeveralServers() {
        Map<String, Long> nodeCountsByRunId =
                state.nodes().stream().collect(Collectors.groupingBy(NodeState::getRunId, Collectors.counting()));
        return nodeCountsByRunId.size() > 1 && Collections.max(nodeCountsByRunId.values()) >= state.getQuorumSize();
    }

    private CompletableFuture<Boolean> isFullyReplicated(PartitionId partitionId) {
        Partition partition = state.getPartition(partitionId);
        List<CompletableFuture<Boolean>> segmentChecks = new ArrayList<>();
        segmentChecks.add(checkActiveSegment(partitionId, partition.activeSegment()));
        partition.sealedSegments().forEach(segment -> segmentChecks.add(checkSealedSegment(partitionId, segment)));
        return Futures.collectAll(segmentChecks).thenApply(results -> !results.contains(false));
    }

    /** Consistent replicas differ only by the appends in flight. The leases are stored on the same nodes, and need no check. */
    private CompletableFuture<Boolean> checkActiveSegment(PartitionId partitionId, Segment segment) {
        if (segment.sealing()) {
            return completedFuture(false);
        }
        List<Replica> replicas = filterReadable(segment.chain());
        return comparator.countConsistentReplicas(partitionId, replicas).thenApply(consistentCount -> {
            if (consistentCount < replicas.size()) {
                inconsistentPartitions.add(partitionId);
            }
            return consistentCount >= state.getEffectiveReplicationFactor(partitionId);
        });
    }

    private CompletableFuture<Boolean> checkSealedSegment(PartitionId partitionId, SealedSegment segment) {
        return Futures.collectSuccesses(
                        filterReadable(segment.replicas()),
                        replica -> statusReader.readStatus(partitionId, replica, /* withLeases= */ false))
                .thenApply(statuses -> {
                    // After a slot move, two replicas can be on one server.
                    long completeCount = statuses.entrySet().stream()
                            .filter(entry -> entry.getValue().reaches(segment.end()))
                            .map(entry -> state.getNode(entry.getKey().nodeId()).getRunId())
                            .distinct()
                            .count();
                    return completeCount >= state.getEffectiveReplicationFactor(partitionId);
                });
    }

    private List<Replica> filterReadable(List<Replica> replicas) {
        return replicas.stream()
                .filter(replica -> {
                    NodeState node = state.getNode(replica.nodeId());
                    return !replica.unverified() && node.up() && respondingNodes.contains(node);
                })
                .toList();
    }
}
