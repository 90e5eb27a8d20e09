package io.ringstream.internal.gossip;

import io.ringstream.membership.Announcement;
import io.ringstream.membership.Health;
import java.util.Collection;
import java.util.Map;

/** The protocol's calls to its gossip agent. The agent's own updates arrive as snapshots, in {@link AgentMembership}. */
public interface GossipClient {
    /** For a client that is not an agent. */
    GossipClient NONE = new GossipClient() {};

    /** {@return the address at which other agents reach this one} */
    default String getAddress() {
        return "";
    }

    /**
     * Sets the metadata.
     *
     * @param metadata replaces what this agent advertises
     */
    default void setMetadata(Map<String, String> metadata) {}

    /**
     * Adds join candidates.
     *
     * @param addresses the gossip addresses of agents to join
     */
    default void addCandidateAddresses(Collection<String> addresses) {}

    /**
     * Spreads an announcement.
     *
     * @param announcement a new version of the cluster state, to spread to all agents
     */
    default void announce(Announcement announcement) {}

    /**
     * Sets the monitored nodes.
     *
     * @param addresses replaces the nodes that the failure detector probes
     */
    default void watchNodes(Collection<String> addresses) {}

    /**
     * Raises a suspicion.
     *
     * @param address a node to probe at once
     */
    default void reportSuspect(String address) {}

    /**
     * Passes the view's decision on a node to the failure detector.
     *
     * @param address a node
     * @param health its health according to a new view
     */
    default void adoptNodeHealth(String address, Health health) {}
}
