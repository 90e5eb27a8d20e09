package io.ringstream.simulation.scenario;

import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.simulation.node.SimulatedServer;
import java.util.HashMap;
import java.util.Map;

/** Checks liveness during a fault: agents must fail over where that is possible, and otherwise report the outage. */
final class AvailabilityChecker {
    private static final long PERIOD_MILLIS = 100;
    /** Gossip's failure detection (1 s), one connection's idle timeout (2 s), and a margin. */
    private static final long TIMEOUT_MILLIS = 3500;

    private final SimulationRun simulation;
    private final Map<PartitionId, Long> lastReachableMillis = new HashMap<>();
    private final Map<Application, Long> firstSeenMillis = new HashMap<>();
    private Map<String, Integer> lastFaultCounts = Map.of();
    private long failoverPossibleSinceMillis;

    AvailabilityChecker(SimulationRun simulation) {
        this.simulation = simulation;
    }

    void checkPeriodically() {
        if (simulation.isFaultPhase()) {
            ClusterState state = simulation.consensusChecker.getLatestState();
            // One fault may have ended and another started since the previous check.
            if (!simulation.faultCounts.equals(lastFaultCounts)) {
                lastFaultCounts = Map.copyOf(simulation.faultCounts);
                lastReachableMillis.clear();
            }
            checkFailover(state, simulation.scheduler.nowMillis());
            checkOutagesAreReported(state, simulation.scheduler.nowMillis());
            simulation.scheduler.schedule(PERIOD_MILLIS, this::checkPeriodically);
        }
    }

    private void checkFailover(ClusterState state, long nowMillis) {
        boolean isFailoverPossible = state.nodes().size() >= 3
                && state.nodes().stream()
                                .filter(node -> !simulation.isServing(node))
                                .count()
                        <= 1
                && state.nodes().stream()
                        .noneMatch(node -> simulation
                                .network
                                .getNode(node.address())
                                .server
                                .isOutOfMemory())
                && state.getPartitionsById().values().stream()
                        .allMatch(partition -> partition.activeSegment().chain().size() > 1);
        if (!isFailoverPossible) {
            failoverPossibleSinceMillis = nowMillis;
        }
        for (Application application : simulation.listRunningApplications()) {
            if (nowMillis - Math.max(failoverPossibleSinceMillis, application.getOldestPublishStartMillis())
                    > TIMEOUT_MILLIS) {
                simulation.scheduler.reportViolation(
                        "no failover: a publish of " + application.id + " is blocked with one node down");
            }
        }
    }

    private void checkOutagesAreReported(ClusterState state, long nowMillis) {
        state.getPartitionsById().forEach((id, partition) -> {
            if (partition.activeSegment().listNodeIds().stream()
                    .map(state::getNode)
                    .anyMatch(node -> simulation.isServing(node) || isOnRunningFormerPrimary(node))) {
                lastReachableMillis.put(id, nowMillis);
            }
            for (Application application : simulation.listRunningApplications()) {
                long sinceMillis = Math.max(
                        lastReachableMillis.computeIfAbsent(id, _ -> nowMillis),
                        firstSeenMillis.computeIfAbsent(application, _ -> nowMillis));
                // The unreachable nodes may be the only ones with the latest state.
                boolean hasLatestState =
                        application.engine.getContext().stateStore().getState().version() == state.version();
                if (hasLatestState
                        && nowMillis - sinceMillis > TIMEOUT_MILLIS
                        && application.engine.getHealth().problems().stream()
                                .noneMatch(problem -> problem.startsWith(id + " has no reachable replica"))) {
                    simulation.scheduler.reportViolation(
                            "unreported outage: " + application.id + " does not report " + id);
                }
            }
        });
    }

    /** Agents that still reach a former primary see no outage until it is demoted. */
    private boolean isOnRunningFormerPrimary(NodeState node) {
        SimulatedServer owner = simulation.network.getNode(node.address()).server;
        return simulation.network.listServers().stream()
                .anyMatch(server -> server != owner
                        && server.isServing()
                        && server.getRunId().equals(node.getRunId())
                        && server.listNodes().stream().anyMatch(hosted -> hosted.hasAddress(node.address())));
    }
}
