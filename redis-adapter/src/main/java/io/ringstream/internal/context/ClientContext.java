package io.ringstream.internal.context;

import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.consensus.ClusterChangeNotifier;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.consensus.OutageDescriber;
import io.ringstream.internal.gossip.AgentMembership;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.rpc.BootstrapClient;
import io.ringstream.internal.rpc.NodeClient;
import io.ringstream.internal.rpc.NodeHealthTracker;
import io.ringstream.internal.rpc.RedisKeys;
import io.ringstream.internal.transport.RedisTransport;

/**
 * The services that one client's packages share. Only wiring classes take it; they pass each class the services that it uses.
 *
 * @param loop the thread, clock and random source of the protocol
 * @param transport the connections to Redis
 * @param keys the cluster's key names
 * @param bootstrapClient calls servers that are not, or not yet, nodes of the view
 * @param nodeClient calls the nodes of the view
 * @param healthTracker what those calls have shown of each node
 * @param stateStore the cluster state
 * @param changeNotifier reports changes of the state and of the nodes' health
 * @param outageDescriber explains why nodes cannot be used
 * @param membership the agents that gossip knows
 */
public record ClientContext(
        EventLoop loop,
        RedisTransport transport,
        RedisKeys keys,
        BootstrapClient bootstrapClient,
        NodeClient nodeClient,
        NodeHealthTracker healthTracker,
        ClusterStateStore stateStore,
        ClusterChangeNotifier changeNotifier,
        OutageDescriber outageDescriber,
        AgentMembership membership) {
    /**
     * Creates the services of one client.
     *
     * @param bootstrapClient supplies the event loop, the transport and the key names
     * @param initialState the state that the bootstrap found
     * @param agentId this client's id in gossip
     * @return the new context
     */
    public static ClientContext create(BootstrapClient bootstrapClient, ClusterState initialState, String agentId) {
        EventLoop loop = bootstrapClient.loop();
        var healthTracker = new NodeHealthTracker(loop);
        var nodeClient = new NodeClient(bootstrapClient, healthTracker, initialState.id());
        var stateStore = new ClusterStateStore(bootstrapClient, nodeClient, initialState);
        return new ClientContext(
                loop,
                bootstrapClient.transport(),
                bootstrapClient.keys(),
                bootstrapClient,
                nodeClient,
                healthTracker,
                stateStore,
                new ClusterChangeNotifier(loop, stateStore, healthTracker),
                new OutageDescriber(stateStore, healthTracker),
                new AgentMembership(agentId));
    }
}
