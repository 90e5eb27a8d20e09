package io.ringstream.internal.rpc;

import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.metadata.NodeState;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The health of the view's nodes, as this client's own calls have found it. A node whose call failed keeps its failure until a
 * check passes, so that operations wait for a listener call and do not retry in a loop. Confined to the event loop.
 */
public final class NodeHealthTracker {
    private final EventLoop loop;
    private final Map<Integer, NodeHealth> healthByNodeId = new LinkedHashMap<>();
    private final List<Runnable> listeners = new ArrayList<>();
    private final List<Consumer<NodeState>> suspicionListeners = new ArrayList<>();

    /** @param loop the source of time, and the executor of the listeners */
    public NodeHealthTracker(EventLoop loop) {
        this.loop = loop;
    }

    /**
     * Adds a listener for health changes.
     *
     * @param listener runs in a later task whenever a failure starts, changes its message or ends
     */
    public void addListener(Runnable listener) {
        listeners.add(listener);
    }

    /**
     * Adds a listener for suspicions.
     *
     * @param listener receives each node that has failed a call or is slow to reply
     */
    public void addSuspicionListener(Consumer<NodeState> listener) {
        suspicionListeners.add(listener);
    }

    /**
     * Asks the failure detector to probe a node at once. Without a suspicion, gossip probes a node only a few times a second.
     *
     * @param node the node that may have failed
     */
    public void reportSuspect(NodeState node) {
        suspicionListeners.forEach(listener -> listener.accept(node));
    }

    /**
     * {@return why the node cannot be reached, or null}
     *
     * @param node a node of the view
     */
    public @Nullable NodeFailure getFailure(NodeState node) {
        NodeHealth health = findHealth(node);
        return health == null ? null : health.getFailure();
    }

    /**
     * {@return the node's out-of-memory error, or null}
     *
     * @param node a node of the view
     */
    public @Nullable NodeFailure getMemoryFailure(NodeState node) {
        NodeHealth health = findHealth(node);
        return health == null ? null : health.getMemoryFailure();
    }

    /**
     * {@return the failure of either kind that blocks writes to the node, or null}
     *
     * @param node a node of the view
     */
    public @Nullable NodeFailure getWriteFailure(NodeState node) {
        NodeFailure failure = getFailure(node);
        return failure != null ? failure : getMemoryFailure(node);
    }

    /**
     * {@return true if the view lists the node as up, and this client can reach it}
     *
     * @param node a node of the view
     */
    public boolean isUsable(NodeState node) {
        return node.up() && getFailure(node) == null;
    }

    /**
     * {@return the members of {@code nodes} that are {@linkplain #isUsable usable}, in the same order}
     *
     * @param nodes nodes of the view
     */
    public List<NodeState> filterUsable(List<NodeState> nodes) {
        return nodes.stream().filter(this::isUsable).toList();
    }

    /**
     * {@return a lower bound of the node's wall clock time, or null before its first reply}
     *
     * @param node a node of the view
     */
    public @Nullable Long estimateClockMillis(NodeState node) {
        NodeHealth health = findHealth(node);
        return health == null ? null : health.getClockEstimator().estimateEarliestMillis(loop.nowMicros());
    }

    /**
     * {@return true if the node has passed a check within {@code maxAgeMillis}}
     *
     * @param node a node of the view
     * @param maxAgeMillis the greatest age of the check
     */
    public boolean hasPassedCheckWithin(NodeState node, long maxAgeMillis) {
        NodeHealth health = findHealth(node);
        return health != null && loop.nowMillis() - health.getLastCheckMillis() < maxAgeMillis;
    }

    /** False before the node's first check. */
    boolean supportsStaging(NodeState node) {
        NodeHealth health = findHealth(node);
        return health != null && health.supportsStaging();
    }

    /** A node that has left the view gets an estimator without samples. */
    ClockOffsetEstimator getClockEstimator(NodeState node) {
        NodeHealth health = findHealth(node);
        return health == null ? new ClockOffsetEstimator() : health.getClockEstimator();
    }

    List<NodeState> listNodes() {
        return healthByNodeId.values().stream().map(NodeHealth::getNode).toList();
    }

    /** A new incarnation, or a node that the view admits again, starts without failures. */
    void updateView(List<NodeState> nodes) {
        Map<Integer, NodeHealth> updated = new LinkedHashMap<>();
        for (NodeState node : nodes) {
            NodeHealth health = findHealth(node);
            if (health == null || (node.up() && !health.getNode().up())) {
                health = new NodeHealth(node);
            }
            health.setNode(node);
            updated.put(node.id(), health);
        }
        healthByNodeId.clear();
        healthByNodeId.putAll(updated);
    }

    /** Null if the view has no such incarnation. */
    @Nullable
    NodeHealth findHealth(NodeState node) {
        NodeHealth health = healthByNodeId.get(node.id());
        return health != null && health.getNode().incarnation().equals(node.incarnation()) ? health : null;
    }

    void recordFailure(NodeState node, RingstreamException cause) {
        NodeHealth health = findHealth(node);
        if (health != null && health.recordFailure(cause, loop.nowMillis())) {
            if (cause.reason() != Reason.NODE_FULL) {
                reportSuspect(node);
            }
            notifyListeners();
        }
    }

    void recordPassedCheck(NodeState node, NodeInfo info) {
        NodeHealth health = findHealth(node);
        if (health != null && health.recordPassedCheck(info, loop.nowMicros())) {
            notifyListeners();
        }
    }

    void clearMemoryFailure(NodeState node) {
        NodeHealth health = findHealth(node);
        if (health != null && health.clearMemoryFailure(loop.nowMillis())) {
            notifyListeners();
        }
    }

    private void notifyListeners() {
        listeners.forEach(loop::execute);
    }
}
