package io.ringstream.internal.rpc;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Replica;
import io.ringstream.internal.metadata.Segment;
import io.ringstream.internal.record.BatchHeader;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * Compares the logs of an active segment's replicas. A follower accepts a batch only after the same predecessor as the
 * head, so two replicas with the same batch at one position are equal up to that position. Confined to the event loop.
 */
public final class ChainComparator {
    private final ClusterState state;
    private final ReplicaStatusRpc statusRpc;
    private final BatchIdRpc batchIdRpc;

    /**
     * @param nodeClient sends the calls
     * @param state names the segments and the incarnation that each node must have
     */
    public ChainComparator(NodeClient nodeClient, ClusterState state) {
        this.state = state;
        this.statusRpc = ReplicaStatusRpc.createNonFencing(nodeClient);
        this.batchIdRpc = new BatchIdRpc(nodeClient);
    }

    /**
     * Finds the replicas whose logs cannot be the result of appends to the chain.
     *
     * @param partitionId the partition whose active segment is compared
     * @param statuses the replicas to compare; the result is conclusive only if these are final, as they are after fencing
     * @return the faulty replicas among the intact ones, or the failure of a node
     */
    public CompletableFuture<ChainFaults> compareChain(PartitionId partitionId, Map<Replica, ReplicaStatus> statuses) {
        Segment segment = state.getPartition(partitionId).activeSegment();
        List<Replica> chain = segment.chain().stream()
                .filter(replica ->
                        statuses.containsKey(replica) && statuses.get(replica).intact())
                .toList();
        long acknowledgedOffset = statuses.values().stream()
                .mapToLong(ReplicaStatus::acknowledgedOffset)
                .max()
                .orElse(0);
        Set<Replica> truncated = new LinkedHashSet<>();
        Set<Replica> diverged = new LinkedHashSet<>();
        List<CompletableFuture<Void>> comparisons = new ArrayList<>();
        for (int index = 0; index < chain.size(); index++) {
            Replica upstream = chain.get(index);
            ReplicaStatus upstreamStatus = requireNonNull(statuses.get(upstream));
            if (Math.max(upstreamStatus.end().offset(), segment.base().offset()) < acknowledgedOffset) {
                truncated.add(upstream);
            }
            for (Replica downstream : chain.subList(index + 1, chain.size())) {
                ReplicaStatus downstreamStatus = requireNonNull(statuses.get(downstream));
                CompletableFuture<Boolean> logsMatch;
                if (upstreamStatus.end().offset() < downstreamStatus.end().offset()) {
                    truncated.add(upstream);
                    logsMatch = isPrefix(partitionId, upstreamStatus, downstream, downstreamStatus);
                } else {
                    logsMatch = isPrefix(partitionId, downstreamStatus, upstream, upstreamStatus);
                }
                comparisons.add(logsMatch.thenAccept(matches -> {
                    if (!matches) {
                        diverged.add(upstream);
                    }
                }));
            }
        }
        return Futures.collectAll(comparisons).thenApply(_ -> new ChainFaults(truncated, diverged));
    }

    /**
     * Counts the replicas that are intact and consistent with each other. The segment may be accepting appends.
     *
     * @param partitionId the partition whose active segment is compared
     * @param replicas replicas of that segment
     * @return the count, or a failure unless all of their nodes reply
     */
    public CompletableFuture<Integer> countConsistentReplicas(PartitionId partitionId, List<Replica> replicas) {
        return Futures.collectAll(replicas.stream()
                        .map(replica -> readStatus(partitionId, replica))
                        .toList())
                .thenCompose(statuses -> {
                    Map<Replica, ReplicaStatus> intact = new LinkedHashMap<>();
                    for (int index = 0; index < replicas.size(); index++) {
                        if (statuses.get(index).intact()) {
                            intact.put(replicas.get(index), statuses.get(index));
                        }
                    }
                    return countFaultyReplicas(partitionId, intact)
                            .thenApply(faultyCount -> intact.size() - faultyCount);
                });
    }

    private CompletableFuture<Integer> countFaultyReplicas(
            PartitionId partitionId, Map<Replica, ReplicaStatus> statuses) {
        return compareChain(partitionId, statuses)
                .thenCompose(suspects -> Futures.collectSuccesses(
                        suspects.listReplicas(), suspect -> confirmFault(partitionId, statuses, suspect)))
                .thenApply(confirmations -> Collections.frequency(confirmations.values(), true));
    }

    /** During appends, a replica that was read earlier than another appears truncated, so {@code suspect} is read again. */
    private CompletableFuture<Boolean> confirmFault(
            PartitionId partitionId, Map<Replica, ReplicaStatus> statuses, Replica suspect) {
        return readStatus(partitionId, suspect)
                .thenCompose(status -> {
                    Map<Replica, ReplicaStatus> updated = new LinkedHashMap<>(statuses);
                    updated.put(suspect, status);
                    return compareChain(partitionId, updated);
                })
                .thenApply(faults -> faults.listReplicas().contains(suspect));
    }

    private CompletableFuture<ReplicaStatus> readStatus(PartitionId partitionId, Replica replica) {
        return statusRpc.readStatus(state.getNode(replica.nodeId()), partitionId, replica, false);
    }

    private CompletableFuture<Boolean> isPrefix(
            PartitionId partitionId, ReplicaStatus shorter, Replica longerReplica, ReplicaStatus longer) {
        if (shorter.end().equals(longer.end())) {
            return completedFuture(BatchHeader.mayBeSameBatch(shorter.lastBatchId(), longer.lastBatchId()));
        }
        return shorter.end().isAfter(state.getPartition(partitionId).logStart())
                ? batchIdRpc.containsBatch(state, partitionId, longerReplica, shorter.end(), shorter.lastBatchId())
                : completedFuture(true);
    }
}
