package io.ringstream.cli.dashboard;

import io.ringstream.ClusterStatus;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Distinguishes an agent that is catching up with a join, a leave or a new view from one that stays out of sync. */
final class AgentTracker {
    private static final long MIN_CONVERGENCE_MILLIS = 6000;

    /** Agents register less often in a large cluster: every 100 ms per agent. This is six such periods. */
    private static final long CONVERGENCE_MILLIS_PER_AGENT = 600;

    enum State {
        IN_SYNC,
        CONVERGING,
        RING_MISMATCH,
        MISSING_PEERS
    }

    /** The cluster's epoch and agents at {@code startMillis}, when an agent was first seen out of sync with them. */
    private record Mismatch(long startMillis, long epoch, Set<String> agentIds) {}

    private Map<String, Mismatch> mismatches = Map.of();

    /** Returns the state of each agent of {@code sample}, by its id. */
    Map<String, State> update(Sample sample) {
        ClusterStatus status = sample.status();
        Set<String> agentIds =
                status.agents().stream().map(ClusterStatus.Agent::id).collect(Collectors.toSet());
        var current = new Mismatch(sample.timeMillis(), status.epoch(), agentIds);
        long timeoutMillis = Math.max(MIN_CONVERGENCE_MILLIS, CONVERGENCE_MILLIS_PER_AGENT * agentIds.size());
        Map<String, Mismatch> remaining = new HashMap<>();
        Map<String, State> states = new HashMap<>();
        for (ClusterStatus.Agent agent : status.agents()) {
            boolean hasCurrentRing =
                    agent.epoch() == status.epoch() && agent.ringChecksum().equals(status.ringChecksum());
            if (hasCurrentRing && agent.members() >= agentIds.size()) {
                states.put(agent.id(), State.IN_SYNC);
                continue;
            }
            Mismatch first = mismatches.getOrDefault(agent.id(), current);
            boolean ringPersists =
                    !hasCurrentRing && (agent.epoch() < first.epoch() || first.epoch() == status.epoch());
            boolean peersPersist = agent.members()
                    < first.agentIds().stream().filter(agentIds::contains).count();
            // In a rolling deployment, an agent is behind in every sample, but each time by a later change.
            Mismatch mismatch = ringPersists || peersPersist ? first : current;
            remaining.put(agent.id(), mismatch);
            if (sample.timeMillis() - mismatch.startMillis() < timeoutMillis) {
                states.put(agent.id(), State.CONVERGING);
            } else {
                states.put(agent.id(), ringPersists ? State.RING_MISMATCH : State.MISSING_PEERS);
            }
        }
        mismatches = remaining;
        return states;
    }
}
