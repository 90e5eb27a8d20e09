package io.ringstream.internal.admin;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.concurrent.Polling;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.rpc.NodeHealthTracker;
import java.util.concurrent.CompletableFuture;

/** Waits for the background work that a view change causes: first seals, and then repair. */
final class ViewChangeWaiter {
    private static final long POLL_MILLIS = 20;
    private static final long SEAL_TIMEOUT_MILLIS = 30_000;
    private static final long MERGE_TIMEOUT_MILLIS = 15_000;
    private static final int MAX_UNMERGED_SEGMENTS = 5;

    private final EventLoop loop;
    private final ClusterStateStore stateStore;
    private final NodeHealthTracker healthTracker;
    private final HealthMessages healthMessages;

    ViewChangeWaiter(
            EventLoop loop,
            ClusterStateStore stateStore,
            NodeHealthTracker healthTracker,
            HealthMessages healthMessages) {
        this.loop = loop;
        this.stateStore = stateStore;
        this.healthTracker = healthTracker;
        this.healthMessages = healthMessages;
    }

    /** Completes once every segment that can be sealed has a successor, and fails after {@link #SEAL_TIMEOUT_MILLIS}. */
    CompletableFuture<Void> awaitSeals() {
        return Polling.waitUntil(loop, POLL_MILLIS, SEAL_TIMEOUT_MILLIS, () -> completedFuture(!hasPendingSeal()))
                .thenAccept(isSealed -> {
                    if (!isSealed) {
                        throw new RingstreamException(
                                Reason.UNREACHABLE,
                                "the view has changed, but partitions have not moved yet: "
                                        + healthMessages.describeNodeProblems(stateStore.getState()));
                    }
                });
    }

    /**
     * Completes once repair has merged the sealed segments of earlier views, or after {@link #MERGE_TIMEOUT_MILLIS}. Each view
     * adds segments and cancels their merging, so consecutive view changes would otherwise grow the state without bound.
     */
    CompletableFuture<Void> awaitMerges() {
        return Futures.toVoid(
                Polling.waitUntil(loop, POLL_MILLIS, MERGE_TIMEOUT_MILLIS, () -> completedFuture(!hasPendingMerge())));
    }

    /** A segment without a reachable replica cannot be sealed, so it does not count. */
    private boolean hasPendingSeal() {
        ClusterState state = stateStore.getState();
        return state.getPartitionsById().entrySet().stream()
                .anyMatch(entry -> entry.getValue().activeSegment().sealing()
                        && state.getChain(entry.getKey()).stream().anyMatch(healthTracker::isUsable));
    }

    /** While a node cannot accept writes no merge counts, because repair may need the node that is being added. */
    private boolean hasPendingMerge() {
        ClusterState state = stateStore.getState();
        return state.nodes().stream().allMatch(node -> node.up() && healthTracker.getWriteFailure(node) == null)
                && state.streams().values().stream()
                        .flatMap(stream -> stream.partitions().stream())
                        .anyMatch(partition -> partition.sealedSegments().size() > MAX_UNMERGED_SEGMENTS);
    }
}
