package io.ringstream.internal.failover;

import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.gossip.AgentMembership;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.rpc.NodeHealthTracker;
import io.ringstream.internal.rpc.NodeInfo;
import io.ringstream.membership.Health;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Prevents agents from alternately admitting two servers while they resolve a node's host name differently. A server is
 * superseded if it still runs as an incarnation that the view has replaced. If this agent reaches one, either its DNS
 * result is stale or the DNS record was reverted. Only in the second case does no agent reach the view's incarnation.
 */
final class SupersededServerTracker {
    /** The time for this agent to resolve the name again, and for the agent that changed the view to join the gossip. */
    private static final long MIN_DELAY_MILLIS = 6000;

    /** The delay if no quorum is reachable, in which case the failure detector reports no node as down. */
    private static final long NO_QUORUM_DELAY_MILLIS = 30_000;

    private final EventLoop loop;
    private final NodeHealthTracker healthTracker;
    private final ClusterStateStore stateStore;
    private final AgentMembership membership;
    private final Map<NodeState, Long> firstReachedMillis = new HashMap<>();

    SupersededServerTracker(
            EventLoop loop, NodeHealthTracker healthTracker, ClusterStateStore stateStore, AgentMembership membership) {
        this.loop = loop;
        this.healthTracker = healthTracker;
        this.stateStore = stateStore;
        this.membership = membership;
    }

    /** Returns whether this agent reaches a superseded server at the address of {@code node}. */
    boolean hasSupersededServer(NodeState node) {
        return firstReachedMillis.containsKey(node);
    }

    /** Stops tracking the nodes that are not in the view or do not match {@code filter}. */
    void retainNodes(Predicate<NodeState> filter) {
        firstReachedMillis
                .keySet()
                .removeIf(node -> !stateStore.getState().nodes().contains(node) || !filter.test(node));
    }

    /**
     * Checks that {@code server}, which was described with its state, may become the incarnation of {@code node}.
     *
     * @throws RingstreamException with {@code UNREACHABLE} if it is superseded and other agents may still reach {@code node}
     */
    void requireAdmissible(NodeState node, NodeInfo server) {
        if (!node.up() || !isSuperseded(node, server)) {
            firstReachedMillis.remove(node);
            return;
        }
        long nowMillis = loop.nowMillis();
        long elapsedMillis = nowMillis - firstReachedMillis.computeIfAbsent(node, _ -> nowMillis);
        boolean isAdmissible = membership.getNodeHealth(node) == Health.DOWN
                ? elapsedMillis >= MIN_DELAY_MILLIS
                : elapsedMillis >= NO_QUORUM_DELAY_MILLIS && !isQuorumUsable();
        if (!isAdmissible) {
            throw new RingstreamException(
                    Reason.UNREACHABLE,
                    "this client resolves the name to a server that was replaced; that server is admitted again only if"
                            + " no agent reaches its replacement");
        }
    }

    /** A server learns a state only as the incarnation that the state lists, so a superseded one matches its own state. */
    private boolean isSuperseded(NodeState node, NodeInfo server) {
        ClusterState storedState = server.state();
        NodeState storedNode = storedState == null ? null : storedState.findNode(node.id());
        return storedNode != null
                && server.hasIncarnationOf(storedNode)
                && !server.runId().equals(node.getRunId())
                && server.stateVersion() < stateStore.getState().version();
    }

    private boolean isQuorumUsable() {
        ClusterState state = stateStore.getState();
        return healthTracker.filterUsable(state.nodes()).size() >= state.getQuorumSize();
    }
}
