package io.ringstream.internal.failover;

import io.ringstream.ClusterStatus;
import io.ringstream.internal.concurrent.CoalescingTask;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.concurrent.QuorumResponses;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.gossip.AgentMembership;
import io.ringstream.internal.metadata.ChainPlacement;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.StateCodec;
import io.ringstream.internal.rpc.AgentRegistryRpc;
import io.ringstream.internal.rpc.AgentRegistryRpc.Registration;
import io.ringstream.internal.rpc.NodeClient;
import io.ringstream.internal.rpc.NodeHealthTracker;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/**
 * Keeps this agent registered on the registry nodes, which are the first few usable nodes. The registrations let agents
 * find each other without gossip seeds, and let {@code status} list the live agents. A changed registration is written to
 * all registry nodes at once; an unchanged one is renewed on one node per period. Confined to the event loop.
 */
final class AgentRegistry {
    private static final long MIN_PERIOD_MILLIS = 1000;

    /** The period grows with the number of agents, which bounds the rate of calls to the registry nodes. */
    private static final long PERIOD_MILLIS_PER_AGENT = 100;

    private static final int REGISTRY_NODE_COUNT = 3;
    private static final int TTL_PERIODS = REGISTRY_NODE_COUNT + 1;
    private static final long DEREGISTER_TIMEOUT_MILLIS = 250;

    /** Registering a new epoch is not urgent, so it waits until the failover has usually completed. */
    private static final long NEW_EPOCH_DELAY_MILLIS = 250;

    private final EventLoop loop;
    private final AgentRegistryRpc registryRpc;
    private final NodeClient nodeClient;
    private final NodeHealthTracker healthTracker;
    private final ClusterStateStore stateStore;
    private final AgentMembership membership;
    private final CoalescingTask heartbeatTask;
    private final Set<Integer> registeringNodeIds = new HashSet<>();
    private final Set<Integer> checkingNodeIds = new HashSet<>();
    private final Map<Integer, List<Registration>> lastReplyByNodeId = new HashMap<>();
    private final Map<Integer, Registration> lastWrittenByNodeId = new HashMap<>();
    private int heartbeatCount;
    private Set<String> discoveredAddresses = Set.of();
    private long checksumEpoch = -1;
    private String ringChecksum = "";
    private boolean deregistered;

    AgentRegistry(
            EventLoop loop,
            AgentRegistryRpc registryRpc,
            NodeClient nodeClient,
            NodeHealthTracker healthTracker,
            ClusterStateStore stateStore,
            AgentMembership membership) {
        this.loop = loop;
        this.registryRpc = registryRpc;
        this.nodeClient = nodeClient;
        this.healthTracker = healthTracker;
        this.stateStore = stateStore;
        this.membership = membership;
        this.heartbeatTask = new CoalescingTask(loop, this::runHeartbeat);
    }

    void start() {
        stateStore.addListener((previous, current) -> {
            if (previous.epoch() != current.epoch()) {
                heartbeatTask.scheduleWithin(NEW_EPOCH_DELAY_MILLIS);
            }
        });
        heartbeatTask.scheduleWithin(0);
    }

    /** Stops the heartbeats and deletes the registration. On a node that fails or is too slow, it expires instead. */
    CompletableFuture<Void> deregister() {
        deregistered = true;
        return Futures.toVoid(QuorumResponses.collectWithGracePeriod(
                healthTracker.filterUsable(stateStore.getState().nodes()),
                node -> registryRpc.deregisterAgent(node, membership.getAgentId()),
                _ -> true,
                loop,
                DEREGISTER_TIMEOUT_MILLIS));
    }

    private CompletableFuture<Void> runHeartbeat() {
        if (!deregistered) {
            ClusterState state = stateStore.getState();
            long periodMillis = Math.max(MIN_PERIOD_MILLIS, PERIOD_MILLIS_PER_AGENT * membership.countAgents());
            checkNodes(state, periodMillis * 9 / 10);
            renewRegistration(state, TTL_PERIODS * periodMillis);
            heartbeatTask.scheduleWithin(loop.getMillisUntilNextPeriod(periodMillis));
        }
        return Futures.completedVoid();
    }

    /**
     * Checks each node that has passed no check within {@code maxAgeMillis}. A check returns the node's state version, so
     * an agent that receives no gossip and does not probe the node still learns of a newer state.
     */
    private void checkNodes(ClusterState state, long maxAgeMillis) {
        for (NodeState node : state.listUpNodes()) {
            if (!healthTracker.hasPassedCheckWithin(node, maxAgeMillis) && checkingNodeIds.add(node.id())) {
                Futures.runOnCompletion(nodeClient.checkNode(node), () -> checkingNodeIds.remove(node.id()));
            }
        }
    }

    private void renewRegistration(ClusterState state, long ttlMillis) {
        Registration registration = createRegistration(state);
        List<NodeState> registryNodes = healthTracker.filterUsable(state.nodes()).stream()
                .limit(REGISTRY_NODE_COUNT)
                .toList();
        lastReplyByNodeId
                .keySet()
                .retainAll(registryNodes.stream().map(NodeState::id).toList());
        lastWrittenByNodeId.keySet().retainAll(lastReplyByNodeId.keySet());
        heartbeatCount++;
        for (NodeState node : registryNodes) {
            boolean isDue = node.equals(registryNodes.get(Math.floorMod(heartbeatCount, registryNodes.size())))
                    || !registration.equals(lastWrittenByNodeId.get(node.id()));
            if (isDue && registeringNodeIds.add(node.id())) {
                writeRegistration(node, registration, ttlMillis);
            }
        }
    }

    private Registration createRegistration(ClusterState state) {
        if (state.epoch() != checksumEpoch) {
            checksumEpoch = state.epoch();
            ringChecksum = new ChainPlacement(state).computeChecksum();
        }
        var agent = new ClusterStatus.Agent(
                membership.getAgentId(),
                membership.getGossipClient().getAddress(),
                state.epoch(),
                ringChecksum,
                membership.countAgents());
        return new Registration(agent, StateCodec.FORMAT_VERSION);
    }

    private void writeRegistration(NodeState node, Registration registration, long ttlMillis) {
        Futures.addCallbacks(
                registryRpc.registerAgent(node, registration, ttlMillis),
                registrations -> {
                    lastWrittenByNodeId.put(node.id(), registration);
                    onWriteCompleted(node, registrations);
                },
                _ -> {
                    lastWrittenByNodeId.remove(node.id());
                    onWriteCompleted(node, List.of());
                });
    }

    /** Passes the addresses of the other registered agents to gossip, if they have changed. */
    private void onWriteCompleted(NodeState node, List<Registration> registrations) {
        registeringNodeIds.remove(node.id());
        lastReplyByNodeId.put(node.id(), registrations);
        Set<String> addresses = lastReplyByNodeId.values().stream()
                .flatMap(List::stream)
                .map(Registration::agent)
                .filter(agent -> !agent.id().equals(membership.getAgentId()))
                .map(ClusterStatus.Agent::address)
                .collect(Collectors.toCollection(TreeSet::new));
        if (!addresses.equals(discoveredAddresses)) {
            discoveredAddresses = addresses;
            membership.getGossipClient().addCandidateAddresses(addresses);
        }
    }
}
