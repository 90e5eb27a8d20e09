package io.ringstream.simulation.scenario;

import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.engine.ProtocolEngine;
import io.ringstream.internal.gossip.GossipClient;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.membership.Announcement;
import io.ringstream.membership.Health;
import io.ringstream.membership.Member;
import io.ringstream.membership.Probe;
import io.ringstream.membership.Snapshot;
import io.ringstream.simulation.node.SimulatedNode;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * A model of one agent's SWIM gossip. It reports the actual state with a delay or, during a fault, nothing or random
 * values.
 */
final class SimulatedGossip implements GossipClient {
    private static final long TICK_MILLIS = 100;
    private static final long DOWN_DELAY_MILLIS = 1000;
    private static final long UP_DELAY_MILLIS = 1250;

    enum Mode {
        ACCURATE,
        SUSPENDED,
        RANDOM
    }

    private Mode mode = Mode.ACCURATE;

    private final SimulationRun simulation;
    private final Application self;
    private final ProtocolEngine engine;
    private final Map<String, Health> healthByNode = new TreeMap<>();
    private final Map<String, Long> lastUpdateMillis = new HashMap<>();
    private final Map<String, Probe.Result> probeResults = new HashMap<>();
    private final Set<String> suspects = new TreeSet<>();
    private Map<String, String> metadata = Map.of();
    private Announcement announcement = Announcement.NONE;
    private Snapshot lastSnapshot;

    SimulatedGossip(SimulationRun simulation, Application self, ProtocolEngine engine) {
        this.simulation = simulation;
        this.self = self;
        this.engine = engine;
        self.loop.schedulePeriodically(TICK_MILLIS, this::runGossipRound);
    }

    void setMode(Mode mode) {
        this.mode = mode;
    }

    @Override
    public String getAddress() {
        return self.id + ":1";
    }

    @Override
    public void setMetadata(Map<String, String> metadata) {
        this.metadata = metadata;
    }

    @Override
    public void announce(Announcement candidate) {
        announcement = candidate.version() > announcement.version() ? candidate : announcement;
    }

    @Override
    public void watchNodes(Collection<String> nodes) {
        healthByNode.keySet().retainAll(nodes);
        nodes.stream()
                .filter(node -> !healthByNode.containsKey(node))
                .forEach(node -> adoptNodeHealth(node, Health.UP));
    }

    @Override
    public void reportSuspect(String node) {
        suspects.add(node);
    }

    @Override
    public void adoptNodeHealth(String node, Health health) {
        healthByNode.put(node, health);
        lastUpdateMillis.put(node, simulation.scheduler.nowMillis());
    }

    private void runGossipRound() {
        suspects.forEach(node -> Futures.ignoreResult(engine.probeNode(node)));
        suspects.clear();
        if (mode == Mode.SUSPENDED) {
            return;
        }
        List<Member> members = new ArrayList<>();
        for (Application other : simulation.getApplications()) {
            boolean isVisible = mode == Mode.RANDOM
                    ? simulation.scheduler.drawBoolean(0.7)
                    : other.isVisibleToGossip() && other.gossip.mode != Mode.SUSPENDED;
            if (other.gossip != null && (other == self || isVisible)) {
                members.add(new Member(other.id, other.gossip.getAddress(), other.gossip.metadata));
                announce(other.gossip.announcement);
            }
        }
        members.sort(Comparator.comparing(Member::id));
        List.copyOf(healthByNode.keySet()).forEach(this::updateNodeHealth);
        var snapshot = new Snapshot(members, healthByNode, announcement);
        if (!snapshot.equals(lastSnapshot)) {
            lastSnapshot = snapshot;
            engine.onGossipSnapshot(snapshot);
        }
    }

    private void updateNodeHealth(String address) {
        SimulatedNode node = simulation.network.getNode(address);
        boolean isReachable = node.isServing()
                && simulation.getApplications().stream()
                        .anyMatch(agent ->
                                agent.isVisibleToGossip() && simulation.network.isReachable(agent.id, node.server));
        isReachable = isReachable && !isRejectedByProbe(address);
        Health actualHealth = isReachable ? Health.UP : Health.DOWN;
        long delayMillis = isReachable ? UP_DELAY_MILLIS : node.server.isAlive() ? DOWN_DELAY_MILLIS : 0;
        if (mode == Mode.RANDOM && simulation.scheduler.drawBoolean(0.15)) {
            adoptNodeHealth(address, simulation.scheduler.drawElement(List.of(Health.values())));
        } else if (healthByNode.get(address) == actualHealth
                || simulation.scheduler.nowMillis() - lastUpdateMillis.get(address) > delayMillis) {
            adoptNodeHealth(address, actualHealth);
        }
    }

    /** The view can list a former primary that is still running. The probe then decides whether its successor counts as reached. */
    private boolean isRejectedByProbe(String address) {
        NodeState node = engine.getContext().stateStore().getState().findNodeByAddress(address);
        if (node == null || !node.isShard() || !node.up() || simulation.consensusChecker.hasSameIncarnation(node)) {
            probeResults.remove(address);
            return false;
        }
        Futures.ignoreResult(engine.probeNode(address).thenAccept(result -> probeResults.put(address, result)));
        return probeResults.get(address) == Probe.Result.FAILED;
    }
}
