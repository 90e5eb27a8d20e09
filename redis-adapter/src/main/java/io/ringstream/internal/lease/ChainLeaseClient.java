package io.ringstream.internal.lease;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.consensus.OutageDescriber;
import io.ringstream.internal.failover.FencedSegmentTracker;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Replica;
import io.ringstream.internal.metadata.Segment;
import io.ringstream.internal.rpc.Lease;
import io.ringstream.internal.rpc.LeaseRequest;
import io.ringstream.internal.rpc.LeaseResponse;
import io.ringstream.internal.rpc.LeaseResponse.Denied;
import io.ringstream.internal.rpc.LeaseResponse.Fenced;
import io.ringstream.internal.rpc.LeaseResponse.Granted;
import io.ringstream.internal.rpc.LeaseRpc;
import io.ringstream.internal.rpc.LeaseRpc.SessionRequest;
import io.ringstream.internal.rpc.LeaseRpc.SessionResponse;
import io.ringstream.internal.rpc.NodeHealthTracker;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Sends lease and session requests down the chains of the current cluster state. */
public final class ChainLeaseClient implements LeaseClient {
    private static final SessionResponse SESSION_REFUSED = new SessionResponse(0, List.of());

    private final LeaseRpc rpc;
    private final ClusterStateStore stateStore;
    private final NodeHealthTracker healthTracker;
    private final FencedSegmentTracker fencedSegments;
    private final OutageDescriber outageDescriber;
    private final EventLoop loop;
    private long lastSequence;

    /**
     * Creates the client.
     *
     * @param rpc calls the scripts
     * @param stateStore has each partition's chain
     * @param healthTracker knows which nodes are failing
     * @param fencedSegments records each segment that a node reports as fenced
     * @param outageDescriber describes an unavailable chain
     * @param loop the clock
     */
    public ChainLeaseClient(
            LeaseRpc rpc,
            ClusterStateStore stateStore,
            NodeHealthTracker healthTracker,
            FencedSegmentTracker fencedSegments,
            OutageDescriber outageDescriber,
            EventLoop loop) {
        this.rpc = rpc;
        this.stateStore = stateStore;
        this.healthTracker = healthTracker;
        this.fencedSegments = fencedSegments;
        this.outageDescriber = outageDescriber;
        this.loop = loop;
    }

    @Override
    public List<NodeState> getChain(PartitionId partition) {
        ClusterState state = stateStore.getState();
        return state.hasPartition(partition) ? state.getChain(partition) : List.of();
    }

    @Override
    public boolean isChainAvailable(PartitionId partition) {
        if (!isWritable(partition)) {
            return false;
        }
        ClusterState state = stateStore.getState();
        for (Replica replica : getActiveSegment(partition).chain()) {
            if (healthTracker.getFailure(state.getNode(replica.nodeId())) != null) {
                return false;
            }
        }
        return true;
    }

    @Override
    public boolean isHeadAvailable(PartitionId partition) {
        return isWritable(partition)
                && healthTracker.isUsable(getChain(partition).getFirst());
    }

    @Override
    public String describeOutage(PartitionId partition) {
        ClusterState state = stateStore.getState();
        return state.hasPartition(partition)
                ? outageDescriber.describeUnavailability(
                        state, getActiveSegment(partition).chain())
                : "its stream was deleted";
    }

    @Override
    public boolean hasFailedForLongerThan(PartitionId partition, long millis) {
        return getChain(partition).stream()
                .map(healthTracker::getFailure)
                .anyMatch(failure -> failure != null && loop.nowMillis() - failure.sinceMillis() > millis);
    }

    @Override
    public CompletableFuture<LeaseResponse> send(LeaseRequest request) {
        PartitionId partition = request.leaseId().partition();
        long segmentId = getActiveSegment(partition).id();
        List<NodeState> chain = getChain(partition);
        return rpc.sendToHead(chain.getFirst(), segmentId, request, ++lastSequence)
                .thenCompose(response -> {
                    Lease lease = findLeaseToReplicate(response);
                    return lease == null
                            ? completedFuture(response)
                            : replicateToFollowers(
                                            chain,
                                            node -> rpc.replicateLease(node, segmentId, request.leaseId(), lease))
                                    .thenApply(stored -> stored ? response : new Fenced());
                })
                .thenApply(response -> {
                    if (response instanceof Fenced) {
                        fencedSegments.recordFence(partition, segmentId);
                    }
                    return response;
                });
    }

    @Override
    public void sendToHead(LeaseRequest request) {
        PartitionId partition = request.leaseId().partition();
        Futures.ignoreResult(rpc.sendToHead(
                getChain(partition).getFirst(), getActiveSegment(partition).id(), request, ++lastSequence));
    }

    @Override
    public CompletableFuture<SessionResponse> renewSession(List<NodeState> chain, SessionRequest request) {
        return rpc.renewSession(chain.getFirst(), request)
                .thenCompose(response -> response.isRefused()
                        ? completedFuture(response)
                        : replicateToFollowers(
                                        chain, node -> rpc.replicateSession(node, request, response.expiryMillis()))
                                .thenApply(stored -> stored ? response : SESSION_REFUSED));
    }

    /** Calls the followers in chain order, and completes with false at the first that refuses. */
    private static CompletableFuture<Boolean> replicateToFollowers(
            List<NodeState> chain, Function<NodeState, CompletableFuture<Boolean>> replicate) {
        CompletableFuture<Boolean> result = completedFuture(true);
        for (NodeState follower : chain.subList(1, chain.size())) {
            result = result.thenCompose(stored -> stored ? replicate.apply(follower) : completedFuture(false));
        }
        return result;
    }

    /**
     * An owner that has been replaced forwards its successor's lease. That lease may be the only record of the owner's last
     * progress, and the successor may not have replicated it.
     */
    private static @Nullable Lease findLeaseToReplicate(LeaseResponse response) {
        return switch (response) {
            case Granted granted -> granted.lease();
            case Denied denied -> denied.successor();
            case Fenced _ -> null;
        };
    }

    private boolean isWritable(PartitionId partition) {
        return stateStore.getState().hasPartition(partition)
                && !fencedSegments.isFenced(partition, getActiveSegment(partition));
    }

    private Segment getActiveSegment(PartitionId partition) {
        return stateStore.getState().getPartition(partition).activeSegment();
    }
}
