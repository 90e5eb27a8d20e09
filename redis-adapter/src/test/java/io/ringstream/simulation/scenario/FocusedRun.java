package io.ringstream.simulation.scenario;

import io.ringstream.simulation.node.Lua;
import java.util.Comparator;
import java.util.List;

/**
 * Restricts runs to the conditions that a bug needs, so that it appears within a few seeds.
 *
 * @param faults the only faults to inject, at the lowest {@link FaultLevel} that includes them all
 * @param hasLargeRecords whether the workload has large records and the nodes have a reply limit
 */
public record FocusedRun(List<Fault> faults, boolean hasLargeRecords) {

    private static final double LARGE_RECORD_PROBABILITY = 0.3;
    private static final List<Long> REPLY_LIMITS = List.of(20_000L, 200_000L);

    /** Executes the run of {@code seed} with the scripts of {@code lua}, and throws an AssertionError at the first violation. */
    public void runSeed(long seed, Lua lua) {
        FaultLevel level = faults.stream()
                .map(fault -> fault.kind.minLevel)
                .max(Comparator.naturalOrder())
                .orElseThrow();
        var simulation = new SimulationRun(seed, lua, null, scheduler -> RunConfig.draw(level, scheduler));
        if (faults.stream().anyMatch(fault -> fault.deployment == Fault.Deployment.REDIS_CLUSTER)) {
            simulation.useRedisCluster();
        }
        if (hasLargeRecords) {
            simulation.enableLargeRecords(LARGE_RECORD_PROBABILITY, simulation.scheduler.drawElement(REPLY_LIMITS));
        }
        simulation.run(() -> {
            var faultScheduler = new FaultScheduler(simulation, faults);
            simulation.scheduler.runFor(simulation.config.faultPhaseMillis());
            faultScheduler.healAll();
        });
    }
}
