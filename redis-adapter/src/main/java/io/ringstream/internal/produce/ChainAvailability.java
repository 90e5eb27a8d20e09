package io.ringstream.internal.produce;

import io.ringstream.PublishException;
import io.ringstream.PublishException.Outcome;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.consensus.OutageDescriber;
import io.ringstream.internal.failover.FencedSegmentTracker;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Replica;
import io.ringstream.internal.metadata.Segment;
import io.ringstream.internal.rpc.NodeFailure;
import io.ringstream.internal.rpc.NodeHealthTracker;
import org.jspecify.annotations.Nullable;

/** Decides whether a segment's chain accepts writes, and explains a publish that fails. Confined to the event loop. */
final class ChainAvailability {
    private final EventLoop loop;
    private final ClusterStateStore stateStore;
    private final NodeHealthTracker healthTracker;
    private final FencedSegmentTracker fencedSegments;
    private final OutageDescriber outageDescriber;

    ChainAvailability(
            EventLoop loop,
            ClusterStateStore stateStore,
            NodeHealthTracker healthTracker,
            FencedSegmentTracker fencedSegments,
            OutageDescriber outageDescriber) {
        this.loop = loop;
        this.stateStore = stateStore;
        this.healthTracker = healthTracker;
        this.fencedSegments = fencedSegments;
        this.outageDescriber = outageDescriber;
    }

    /**
     * Returns why the segment accepts no writes, or null if it does.
     *
     * @param isStoredAtHead the batch is at the head already, so followers store it even when they are out of memory
     */
    @Nullable
    BlockingCause findBlockingCause(
            ClusterState state, PartitionId partition, Segment segment, boolean isStoredAtHead) {
        NodeFailure oldest = null;
        boolean hasUsableReplica = false;
        for (Replica replica : segment.chain()) {
            NodeState node = state.getNode(replica.nodeId());
            NodeFailure failure = isStoredAtHead ? healthTracker.getFailure(node) : healthTracker.getWriteFailure(node);
            if (failure != null && (oldest == null || failure.sinceMillis() < oldest.sinceMillis())) {
                oldest = failure;
            }
            hasUsableReplica |= healthTracker.isUsable(node);
        }
        if (fencedSegments.isFenced(partition, segment)) {
            // One reachable replica is enough for the seal to proceed, however long another has been unreachable.
            return new BlockingCause(
                    stateStore.getQuorumFailure() != null ? Reason.NO_MAJORITY : Reason.UNREACHABLE,
                    () -> outageDescriber.describeUnavailability(state, segment.chain()),
                    oldest != null && !hasUsableReplica ? oldest.sinceMillis() : loop.nowMillis(),
                    null);
        }
        return oldest == null ? null : BlockingCause.fromFailure(oldest.cause(), oldest.sinceMillis());
    }

    PublishException createPublishException(PartitionId partition, boolean isInDoubt, BlockingCause cause) {
        String quorumAdvice = outageDescriber
                .describeMissingQuorum(stateStore.getState())
                .filter(_ -> cause.reason() == Reason.UNREACHABLE)
                .map(advice -> "; " + advice)
                .orElse("");
        return new PublishException(
                isInDoubt ? Outcome.UNKNOWN : Outcome.NOT_WRITTEN,
                cause.reason(),
                partition
                        + (isInDoubt ? " may or may not have taken the record: " : " did not take the record: ")
                        + cause.description().get()
                        + quorumAdvice,
                cause.failure());
    }
}
