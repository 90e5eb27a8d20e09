package io.ringstream.simulation.scenario;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.Retention;
import io.ringstream.StreamOptions;
import io.ringstream.internal.consume.SubscriptionConfig;
import io.ringstream.internal.dispatch.HandlerMode;
import io.ringstream.internal.rpc.AgentRegistryRpc;
import io.ringstream.simulation.node.Lua;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One node's clock steps back by an hour, so the expiry times that it has stored are an hour in the future. */
class ClockStepTest {
    private static final String STREAM = "leased";
    private static final long STEP_MILLIS = 3_600_000;
    /** Gossip's detection of the crash, one lease, and a margin. */
    private static final long TAKEOVER_MILLIS = 4500;

    private SimulationRun simulation;

    @ParameterizedTest
    @ValueSource(ints = {12, 600})
    void crashedConsumersPartitionsAreTakenOverWithoutExtraDelay(int partitionCount) {
        runScenario(partitionCount, () -> {
            simulation.guarantees.recordLeaseDisruption();
            simulation.listRunningApplications().getLast().crash();
            stepClockBack();

            waitUntilOneAgentOwnsAll(partitionCount);
        });
    }

    /** The invariant checkers fail on a lost lease, on two active lease owners, and on a redelivery. */
    @ParameterizedTest
    @ValueSource(ints = {12, 600})
    void liveConsumersKeepPartitionsAndRebalanceInOrder(int partitionCount) {
        runScenario(partitionCount, () -> {
            List<List<Integer>> before = simulation.listRunningApplications().stream()
                    .map(this::getOwnedPartitions)
                    .toList();

            stepClockBack();
            simulation.scheduler.runFor(8000);

            assertEquals(
                    before,
                    simulation.listRunningApplications().stream()
                            .map(this::getOwnedPartitions)
                            .toList());
            simulation.listRunningApplications().getLast().close();
            waitUntilOneAgentOwnsAll(partitionCount);
        });
    }

    @Test
    void crashedAgentRegistrationExpires() {
        runScenario(1, () -> {
            simulation.guarantees.recordLeaseDisruption();
            simulation.listRunningApplications().getLast().crash();
            stepClockBack();
            simulation.scheduler.runFor(TAKEOVER_MILLIS);

            var node = simulation
                    .consensusChecker
                    .getLatestState()
                    .findNodeByAddress(simulation.network.listNodes().getFirst().address);
            assertEquals(
                    1,
                    simulation
                            .runAsOperator(() -> new AgentRegistryRpc(
                                            simulation.operator.getContext().nodeClient())
                                    .listAgents(node))
                            .size());
        });
    }

    private void stepClockBack() {
        simulation.network.listNodes().getFirst().server.stepClock(-STEP_MILLIS);
    }

    private void waitUntilOneAgentOwnsAll(int partitionCount) {
        for (long deadlineMillis = simulation.scheduler.nowMillis() + TAKEOVER_MILLIS;
                getOwnedPartitions(simulation.listRunningApplications().getFirst())
                                .size()
                        < partitionCount;
                simulation.scheduler.runFor(100)) {
            assertTrue(simulation.scheduler.nowMillis() < deadlineMillis, "no takeover");
        }
    }

    private List<Integer> getOwnedPartitions(Application agent) {
        return agent.engine.getConsumerManager().getHealth().stream()
                .filter(subscription -> subscription.stream().equals(STREAM))
                .findFirst()
                .orElseThrow()
                .partitions();
    }

    private void runScenario(int partitionCount, Runnable scenario) {
        var streamConfig = new RunConfig.StreamConfig(StreamOptions.defaults().withPartitions(4), Retention.keepAll());
        var config = new RunConfig(
                FaultLevel.SINGLE, 3, 2, List.of(streamConfig), Duration.ofSeconds(30), 500, 0, false, false, false, 0);
        simulation = new SimulationRun(1, new Lua(), null, _ -> config);
        simulation.run(() -> {
            simulation.runAsOperator(() -> simulation
                    .operator
                    .getAdminServices()
                    .getStreamAdmin()
                    .createStream(STREAM, StreamOptions.defaults().withPartitions(partitionCount)));
            for (Application agent : simulation.listRunningApplications()) {
                agent.loop.execute(() -> agent.engine
                        .getConsumerManager()
                        .subscribe(
                                SubscriptionConfig.createDefault(STREAM, "g").withConcurrency(1),
                                new HandlerMode.PerRecord(_ -> {})));
            }
            simulation.scheduler.runFor(7000);
            scenario.run();
        });
    }
}
