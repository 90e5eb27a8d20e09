package io.ringstream.internal.engine;

import io.ringstream.internal.admin.HealthMessages;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.RateLimitedLogger;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.consensus.OutageDescriber;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.Incarnations;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.Partition;
import io.ringstream.internal.rpc.NodeFailure;
import io.ringstream.internal.rpc.NodeHealthTracker;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs each view change, each data loss, and each write failure that no failover resolves. Runs on the event loop. */
final class ClusterEventLogger {
    private static final Logger log = LoggerFactory.getLogger(ClusterEventLogger.class);
    private static final long CHECK_INTERVAL_MILLIS = 1000;

    /** Longer than a failover, which is logged as a view change. */
    private static final long PERSISTENT_FAILURE_MILLIS = 2000;

    private final EventLoop loop;
    private final ClusterStateStore stateStore;
    private final NodeHealthTracker healthTracker;
    private final OutageDescriber outageDescriber;
    private final RateLimitedLogger rateLimitedLog;
    private final Set<NodeState> nodesWithLoggedFailure = new HashSet<>();

    ClusterEventLogger(
            EventLoop loop,
            ClusterStateStore stateStore,
            NodeHealthTracker healthTracker,
            OutageDescriber outageDescriber) {
        this.loop = loop;
        this.stateStore = stateStore;
        this.healthTracker = healthTracker;
        this.outageDescriber = outageDescriber;
        this.rateLimitedLog = new RateLimitedLogger(ClusterEventLogger.class, loop);
    }

    void start() {
        ClusterState state = stateStore.getState();
        logView(state, "the cluster is on " + String.join(", ", state.listAddresses()));
        stateStore.addListener(this::onStateChange);
        loop.schedulePeriodically(CHECK_INTERVAL_MILLIS, this::logPersistentWriteFailures);
    }

    private void onStateChange(ClusterState before, ClusterState after) {
        if (after.epoch() != before.epoch()) {
            logView(after, describeViewChange(before, after));
        }
        logDataLosses(before, after);
    }

    private static void logView(ClusterState state, String description) {
        log.info(
                "Epoch {}, {} of {} nodes up: {}",
                state.epoch(),
                state.listUpNodes().size(),
                state.nodes().size(),
                description);
    }

    private String describeViewChange(ClusterState before, ClusterState after) {
        List<String> changes = new ArrayList<>();
        for (NodeState node : after.nodes()) {
            NodeState previous = before.findNode(node.id());
            if (!node.equals(previous)) {
                changes.add(node.address() + " " + (previous == null ? "joined" : describeNodeChange(previous, node)));
            }
        }
        before.nodes().stream()
                .filter(node -> after.findNode(node.id()) == null)
                .forEach(node -> changes.add(node.address() + " was removed"));
        return changes.isEmpty() ? "no node changed" : String.join("; ", changes);
    }

    private String describeNodeChange(NodeState before, NodeState after) {
        if (before.up() && !after.up()) {
            NodeFailure failure = healthTracker.getFailure(after);
            return failure == null ? "is down" : "is down (" + failure.cause().getMessage() + ")";
        }
        if (!before.incarnation().equals(after.incarnation())) {
            if (Incarnations.isSuccessor(after.incarnation(), before.incarnation())) {
                return "moved with its slot to another shard";
            }
            if (!before.getRunId().equals(after.getRunId())) {
                return after.isShard()
                        ? "rejoined after a restart, a failover or a slot move"
                        : "rejoined after a restart";
            }
            return after.hasKeptData() ? "rejoined after having been a Redis replica" : "rejoined after a flush";
        }
        if (before.up() != after.up()) {
            return "rejoined";
        }
        if (before.draining() != after.draining()) {
            return after.draining() ? "is draining" : "is no longer draining";
        }
        return "has a new weight or zone";
    }

    private static void logDataLosses(ClusterState before, ClusterState after) {
        List<String> notices = HealthMessages.summarizeLosses(after.streams().values(), before.version());
        boolean lostAllReplicas = after.getPartitionsById().values().stream()
                .map(Partition::dataLoss)
                .anyMatch(loss -> loss != null && loss.version() > before.version() && !loss.replicaSurvived());
        if (lostAllReplicas) {
            log.error(
                    "Too many nodes were flushed, restarted or force-removed at once: {}", String.join("; ", notices));
        } else if (!notices.isEmpty()) {
            log.warn("After a recovery: {}", notices.getFirst());
        }
    }

    private void logPersistentWriteFailures() {
        ClusterState state = stateStore.getState();
        nodesWithLoggedFailure.retainAll(state.listUpNodes());
        for (NodeState node : state.listUpNodes()) {
            NodeFailure failure = healthTracker.getWriteFailure(node);
            if (failure == null) {
                if (nodesWithLoggedFailure.remove(node)) {
                    log.info("{} accepts writes again", node.address());
                }
            } else if (loop.nowMillis() - failure.sinceMillis() >= PERSISTENT_FAILURE_MILLIS) {
                logWriteFailure(state, node, failure);
            }
        }
    }

    private void logWriteFailure(ClusterState state, NodeState node, NodeFailure failure) {
        String quorumProblem = outageDescriber
                .describeMissingQuorum(state)
                .map(description -> "; " + description)
                .orElse("");
        if (rateLimitedLog.warn(
                node.address(), "Writes are blocked: {}{}", failure.cause().getMessage(), quorumProblem)) {
            nodesWithLoggedFailure.add(node);
        }
    }
}
