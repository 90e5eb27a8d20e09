package io.ringstream.internal.failover;

import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.rpc.NodeClient;
import io.ringstream.internal.rpc.NodeHealthTracker;
import java.util.concurrent.CompletableFuture;

/**
 * Estimates an upper bound of the time in any record's id, for a seal after a data loss. The nodes' clocks are sampled
 * periodically, because the node that assigned the lost ids may be unreachable by then.
 */
final class ClusterClockEstimator {
    private static final long SAMPLE_PERIOD_MILLIS = 1000;
    private static final long SAFETY_MARGIN_MILLIS = 1000;

    private final EventLoop loop;
    private final NodeClient nodeClient;
    private final NodeHealthTracker healthTracker;
    private final ClusterStateStore stateStore;

    /** The greatest difference so far between a node's wall clock and the event loop's clock. */
    private long maxClockOffsetMillis = Long.MIN_VALUE / 2;

    ClusterClockEstimator(
            EventLoop loop, NodeClient nodeClient, NodeHealthTracker healthTracker, ClusterStateStore stateStore) {
        this.loop = loop;
        this.nodeClient = nodeClient;
        this.healthTracker = healthTracker;
        this.stateStore = stateStore;
    }

    void start() {
        loop.schedulePeriodically(SAMPLE_PERIOD_MILLIS, this::sampleClocks);
    }

    /** Reads the clocks of the usable nodes of {@code state}, and returns the bound. Fails if none of them replies. */
    CompletableFuture<Long> estimateUpperBoundMillis(ClusterState state) {
        return Futures.collectSuccesses(healthTracker.filterUsable(state.nodes()), nodeClient::checkNode)
                .thenApply(responses -> {
                    if (responses.isEmpty()) {
                        throw new RingstreamException(Reason.UNREACHABLE, "no node is reachable");
                    }
                    sampleClocks();
                    return loop.nowMillis() + maxClockOffsetMillis + SAFETY_MARGIN_MILLIS;
                });
    }

    private void sampleClocks() {
        for (NodeState node : stateStore.getState().nodes()) {
            Long clockMillis = healthTracker.estimateClockMillis(node);
            if (clockMillis != null) {
                maxClockOffsetMillis = Math.max(maxClockOffsetMillis, clockMillis - loop.nowMillis());
            }
        }
    }
}
