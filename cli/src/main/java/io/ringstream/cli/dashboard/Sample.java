package io.ringstream.cli.dashboard;

import io.ringstream.ClusterStatus;
import io.ringstream.StreamActivity;
import java.util.List;

/**
 * One measurement of the cluster.
 *
 * @param timeMillis when it completed, by the monotonic clock
 * @param durationMillis how long it took
 */
record Sample(long timeMillis, long durationMillis, ClusterStatus status, List<StreamActivity> streams) {
    private static final long MIN_TIMEOUT_MILLIS = 3000;
    private static final long MAX_TIMEOUT_MILLIS = 30_000;

    /** If false, the sample has only the last known view: no agents, replicas or counts. */
    boolean isReachable() {
        return countLiveNodes() > 0;
    }

    int countLiveNodes() {
        return (int) status.nodes().stream()
                .filter(node -> node.state() != ClusterStatus.NodeState.DOWN)
                .count();
    }

    /** How long the next sample may take before it is a problem. A large cluster is always slow to sample. */
    long computeNextTimeoutMillis() {
        return Math.clamp(2 * durationMillis, MIN_TIMEOUT_MILLIS, MAX_TIMEOUT_MILLIS);
    }
}
