package io.ringstream.internal.gossip;

import io.ringstream.internal.metadata.NodeState;
import io.ringstream.membership.Health;
import io.ringstream.membership.Member;
import io.ringstream.membership.Snapshot;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The agents, as gossip reports them. Gossip may be wrong, so this only decides which agent acts first, never what is safe.
 * Confined to the event loop.
 */
public final class AgentMembership {
    /** The time for one step of a failover, even in a JVM that is not warmed up. A second agent would only delay that step. */
    private static final long BASE_DELAY_MILLIS = 125;

    private static final long DELAY_PER_RANK_MILLIS = 25;
    private static final int MAX_DELAYED_RANK = 8;

    private final String agentId;
    private final List<Runnable> listeners = new ArrayList<>();
    private final Map<String, String> ownMetadata = new TreeMap<>();
    private GossipClient gossipClient = GossipClient.NONE;
    private List<Member> otherAgents = List.of();
    private Map<String, Health> healthByAddress = Map.of();

    /** This agent's index among all agents, in the order of their ids. */
    private int rank;

    /** @param agentId this agent's id in gossip */
    public AgentMembership(String agentId) {
        this.agentId = agentId;
    }

    /** {@return this agent's id in gossip} */
    public String getAgentId() {
        return agentId;
    }

    /** {@return the gossip agent, or {@link GossipClient#NONE} before it has started} */
    public GossipClient getGossipClient() {
        return gossipClient;
    }

    /**
     * Sets the gossip agent.
     *
     * @param gossipClient the gossip agent that has started
     */
    public void setGossipClient(GossipClient gossipClient) {
        this.gossipClient = gossipClient;
    }

    /**
     * Adds a listener.
     *
     * @param listener runs whenever the agents, their metadata or a node's reported health change
     */
    public void addListener(Runnable listener) {
        listeners.add(listener);
    }

    /**
     * Applies an update from gossip.
     *
     * @param snapshot the gossip agent's latest state
     */
    public void onSnapshot(Snapshot snapshot) {
        List<Member> members = snapshot.members().stream()
                .filter(member -> !member.id().equals(agentId))
                .toList();
        if (!members.equals(otherAgents) || !snapshot.endpoints().equals(healthByAddress)) {
            otherAgents = members;
            healthByAddress = snapshot.endpoints();
            rank = (int) otherAgents.stream()
                    .filter(member -> member.id().compareTo(agentId) < 0)
                    .count();
            listeners.forEach(Runnable::run);
        }
    }

    /** {@return the number of agents, this one included} */
    public int countAgents() {
        return otherAgents.size() + 1;
    }

    /**
     * {@return the health of {@code node} according to gossip; {@link Health#SUSPECT} before the first report}
     *
     * @param node a node of the view
     */
    public Health getNodeHealth(NodeState node) {
        return healthByAddress.getOrDefault(node.address(), Health.SUSPECT);
    }

    /** {@return the delay before this agent starts a new task, so that an agent of lower rank can run it first} */
    public long getRankDelayMillis() {
        return rank == 0 ? 0 : getTakeoverDelayMillis();
    }

    /** {@return the delay before this agent takes over a task that another agent has started} */
    public long getTakeoverDelayMillis() {
        return BASE_DELAY_MILLIS + DELAY_PER_RANK_MILLIS * Math.min(rank, MAX_DELAYED_RANK);
    }

    /**
     * Divides numbered tasks among the agents.
     *
     * @param taskNumber any number that all agents give the task
     * @return true if this agent should run the task
     */
    public boolean isAssignedTask(long taskNumber) {
        return Math.floorMod(taskNumber, countAgents()) == rank;
    }

    /**
     * Sets one entry of this agent's gossip metadata.
     *
     * @param key the entry's key
     * @param value its value; an empty one removes the entry
     */
    public void advertiseValue(String key, String value) {
        if (value.isEmpty()) {
            ownMetadata.remove(key);
        } else {
            ownMetadata.put(key, value);
        }
        gossipClient.setMetadata(Map.copyOf(ownMetadata));
        listeners.forEach(Runnable::run);
    }

    /**
     * {@return the value of each agent that has one, sorted by agent id}
     *
     * @param key the key of a metadata entry
     */
    public Map<String, String> getAdvertisedValues(String key) {
        Map<String, String> valuesByAgent = new TreeMap<>();
        otherAgents.forEach(
                member -> valuesByAgent.put(member.id(), member.metadata().getOrDefault(key, "")));
        valuesByAgent.put(agentId, ownMetadata.getOrDefault(key, ""));
        valuesByAgent.values().removeIf(String::isEmpty);
        return valuesByAgent;
    }
}
