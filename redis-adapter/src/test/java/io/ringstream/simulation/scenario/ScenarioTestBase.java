package io.ringstream.simulation.scenario;

import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.Retention;
import io.ringstream.StreamOptions;
import io.ringstream.simulation.node.Lua;
import io.ringstream.simulation.node.SimulatedNode;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** Runs scripted fault sequences that random runs seldom produce, under the same invariant and convergence checks. */
abstract class ScenarioTestBase {

    SimulationRun simulation;

    void runScenario(int nodeCount, Runnable scenario) {
        runScenario(nodeCount, null, scenario);
    }

    /** Passes the trace lines to {@code traceSink}, unless it is null. Tracing slows a run down. */
    void runScenario(int nodeCount, Consumer<String> traceSink, Runnable scenario) {
        createSimulation(nodeCount, traceSink);
        runFaultPhase(scenario);
    }

    void runRedisClusterScenario(int shardCount, Runnable scenario) {
        createSimulation(shardCount, null);
        simulation.useRedisCluster();
        runFaultPhase(scenario);
    }

    private void createSimulation(int nodeCount, Consumer<String> traceSink) {
        var stream = new RunConfig.StreamConfig(StreamOptions.defaults().withPartitions(4), Retention.keepAll());
        var config = new RunConfig(
                FaultLevel.SINGLE,
                nodeCount,
                2,
                List.of(stream),
                Duration.ofSeconds(30),
                200,
                0,
                false,
                false,
                false,
                0);
        simulation = new SimulationRun(1, new Lua(), traceSink, scheduler -> config);
    }

    private void runFaultPhase(Runnable scenario) {
        simulation.run(() -> {
            simulation.scheduler.runFor(1000);
            scenario.run();
        });
    }

    SimulatedNode getNode(int index) {
        return simulation.network.listNodes().get(index);
    }

    void waitUntil(BooleanSupplier condition) {
        assertTrue(simulation.scheduler.runUntil(condition, 30_000));
    }
}
