package io.ringstream.internal.admin;

import io.ringstream.StreamActivity;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.fetch.EndOffsetFetcher;
import io.ringstream.internal.fetch.EndOffsetFetcher.PartitionOffsets;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.CommittedPosition;
import io.ringstream.internal.metadata.GroupState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.StreamState;
import io.ringstream.internal.rpc.Lease;
import io.ringstream.internal.rpc.NodeClient;
import io.ringstream.internal.rpc.NodeHealthTracker;
import io.ringstream.internal.rpc.ReplicaStatusReader;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Reads the offsets and leases of every partition, in a few calls per node. It does not wait for a failover: the values of an
 * unavailable partition are null.
 */
final class StreamActivityCollector {
    private final ClusterStateStore stateStore;
    private final NodeClient nodeClient;
    private final NodeHealthTracker healthTracker;
    private final EndOffsetFetcher endOffsetFetcher;

    StreamActivityCollector(
            ClusterStateStore stateStore,
            NodeClient nodeClient,
            NodeHealthTracker healthTracker,
            EndOffsetFetcher endOffsetFetcher) {
        this.stateStore = stateStore;
        this.nodeClient = nodeClient;
        this.healthTracker = healthTracker;
        this.endOffsetFetcher = endOffsetFetcher;
    }

    CompletableFuture<List<StreamActivity>> collectActivity() {
        return stateStore
                .refresh()
                .thenCompose(state -> fetchOffsets(state)
                        .thenApply(offsets -> state.streams().values().stream()
                                .map(stream -> describeStream(state, stream, offsets))
                                .toList()));
    }

    private CompletableFuture<Map<PartitionId, PartitionOffsets>> fetchOffsets(ClusterState state) {
        var statusReader = new ReplicaStatusReader(nodeClient, state);
        List<PartitionId> reachable = state.getPartitionsById().keySet().stream()
                // A chain is empty from the forced removal of all its nodes until the seal.
                .filter(partitionId ->
                        !state.getChain(partitionId).isEmpty() && healthTracker.isUsable(state.getTail(partitionId)))
                .toList();
        // Lease expiry is evaluated with the node's clock, which a check of the node samples.
        List<NodeState> tailsWithoutClock = reachable.stream()
                .map(state::getTail)
                .distinct()
                .filter(node -> healthTracker.estimateClockMillis(node) == null)
                .toList();
        return Futures.collectSuccesses(tailsWithoutClock, nodeClient::checkNode)
                .thenCompose(_ -> Futures.collectSuccesses(
                        reachable,
                        partitionId -> endOffsetFetcher.fetchPartitionOffsets(statusReader, state, partitionId)));
    }

    private StreamActivity describeStream(
            ClusterState state, StreamState stream, Map<PartitionId, PartitionOffsets> offsetsByPartition) {
        return new StreamActivity(
                stream.name(),
                stream.listPartitionIds().stream()
                        .map(partitionId ->
                                describePartition(state.getChain(partitionId), offsetsByPartition.get(partitionId)))
                        .toList(),
                stream.groups().values().stream()
                        .map(group -> describeGroup(state, stream, group, offsetsByPartition))
                        .toList());
    }

    private static StreamActivity.Partition describePartition(
            List<NodeState> chain, @Nullable PartitionOffsets offsets) {
        return new StreamActivity.Partition(
                chain.stream().map(NodeState::address).toList(),
                offsets == null ? null : offsets.end().offset(),
                offsets == null ? null : offsets.countRecords());
    }

    private StreamActivity.Group describeGroup(
            ClusterState state,
            StreamState stream,
            GroupState group,
            Map<PartitionId, PartitionOffsets> offsetsByPartition) {
        boolean isLagKnown = true;
        long lag = 0;
        int stallCount = 0;
        Set<String> leaseOwners = new HashSet<>();
        for (PartitionId partitionId : stream.listPartitionIds()) {
            PartitionOffsets offsets = offsetsByPartition.get(partitionId);
            if (offsets == null) {
                isLagKnown = false;
                continue;
            }
            Long nowMillis = healthTracker.estimateClockMillis(state.getTail(partitionId));
            Lease lease = nowMillis == null ? null : offsets.findLiveLease(group, nowMillis);
            if (lease != null) {
                leaseOwners.add(lease.owner());
            }
            CommittedPosition committed = offsets.getCommittedPosition(group, partitionId.index());
            lag += offsets.storedRanges().computeLag(committed);
            stallCount += GroupDescriber.listStalls(partitionId, committed, lease != null)
                    .size();
        }
        return new StreamActivity.Group(group.name(), isLagKnown ? lag : null, leaseOwners.size(), stallCount);
    }
}
