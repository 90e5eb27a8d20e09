package io.ringstream.internal.failover;

import io.ringstream.internal.concurrent.CoalescingTask;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.concurrent.RateLimitedLogger;
import io.ringstream.internal.consensus.ClusterChangeNotifier;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.gossip.AgentMembership;
import io.ringstream.internal.metadata.ClusterState;
import java.util.concurrent.CompletableFuture;

/**
 * Decides when this agent runs the {@link SegmentSealer}. Concurrent seals are safe but slow each other down, so the agent
 * that changed the view seals immediately, and the others only after a takeover delay.
 */
final class SealScheduler {
    private static final long RETRY_DELAY_MILLIS = 250;

    private final ClusterStateStore stateStore;
    private final ClusterChangeNotifier changeNotifier;
    private final AgentMembership membership;
    private final SegmentSealer sealer;
    private final RateLimitedLogger rateLimitedLog;
    private final CoalescingTask sealTask;

    SealScheduler(
            EventLoop loop,
            ClusterStateStore stateStore,
            ClusterChangeNotifier changeNotifier,
            AgentMembership membership,
            SegmentSealer sealer) {
        this.stateStore = stateStore;
        this.changeNotifier = changeNotifier;
        this.membership = membership;
        this.sealer = sealer;
        this.rateLimitedLog = new RateLimitedLogger(SealScheduler.class, loop);
        this.sealTask = new CoalescingTask(loop, this::runSealer);
    }

    void start() {
        stateStore.addListener((previous, current) -> {
            if (previous.epoch() != current.epoch()) {
                sealTask.suspendFor(computeTakeoverDelayMillis());
            }
        });
        changeNotifier.addListener(() -> sealTask.scheduleWithin(computeTakeoverDelayMillis()));
        stateStore.addLocalUpdateListener((previous, current) -> {
            if (previous.epoch() != current.epoch()) {
                // This cancels the suspension above, whose listener has already run.
                sealTask.suspendFor(0);
            }
            sealTask.scheduleWithin(0);
        });
        sealTask.scheduleWithin(0);
    }

    private long computeTakeoverDelayMillis() {
        return membership.getTakeoverDelayMillis() + SegmentSealer.estimateSealMillis(stateStore.getState());
    }

    private CompletableFuture<Void> runSealer() {
        ClusterState state = stateStore.getState();
        if (!hasSealingSegments(state)) {
            return Futures.completedVoid();
        }
        CompletableFuture<Void> result = sealer.sealSegments(state);
        // A successful run also skips the segments whose nodes are unreachable, so there is always another check.
        Futures.addCallbacks(result, _ -> sealTask.scheduleWithin(RETRY_DELAY_MILLIS), failure -> {
            rateLimitedLog.warn("seal", "Partitions cannot move to their new nodes yet: {}", failure.getMessage());
            sealTask.scheduleWithin(RETRY_DELAY_MILLIS);
        });
        return result;
    }

    private static boolean hasSealingSegments(ClusterState state) {
        return state.streams().values().stream()
                .flatMap(stream -> stream.partitions().stream())
                .anyMatch(partition -> partition.activeSegment().sealing());
    }
}
