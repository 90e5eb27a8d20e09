package io.ringstream.simulation.scenario;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.StreamOptions;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.rpc.AgentRegistryRpc;
import io.ringstream.internal.transport.Script;
import io.ringstream.internal.transport.ScriptCall;
import io.ringstream.simulation.node.SimulatedNode;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** The background tasks that agents share: sealing, registration and the cleanup of notification streams. */
class AgentCoordinationTest extends ScenarioTestBase {

    @Test
    void unrelatedStateChangeDoesNotTriggerCompetingSeal() {
        runScenario(4, () -> {
            simulation.guarantees.recordLeaseDisruption();
            var fenceCount = new AtomicInteger();
            simulation.addObserver(new SimulatedNode.NodeObserver() {
                @Override
                public void onScriptReply(SimulatedNode node, ScriptCall call, Object reply) {
                    if (call.getScript().equals(Script.FENCE_AND_DESCRIBE)
                            && call.getArguments().get(1)[0] != '0') {
                        fenceCount.incrementAndGet();
                    }
                }
            });
            Application sealingAgent = simulation.listRunningApplications().getFirst();
            Application otherAgent = simulation.listRunningApplications().getLast();
            sealingAgent.loop.execute(() -> Futures.ignoreResult(
                    sealingAgent.engine.getAdminServices().getNodeAdmin().startDrain(getNode(0).address)));
            waitUntil(() -> fenceCount.get() > 0);
            sealingAgent.crash();
            simulation.scheduler.runFor(10);
            fenceCount.set(0);

            otherAgent.loop.execute(() -> Futures.ignoreResult(otherAgent
                    .engine
                    .getAdminServices()
                    .getStreamAdmin()
                    .createStream("new", StreamOptions.defaults())));
            simulation.scheduler.runFor(100);

            assertTrue(simulation.consensusChecker.getLatestState().streams().containsKey("new"));
            assertEquals(0, fenceCount.get());
            waitUntil(() -> fenceCount.get() > 0);
        });
    }

    @Test
    void notificationStreamIsDeletedOnlyAfterItsSubscriptionExpires() {
        runScenario(1, () -> {
            simulation.listRunningApplications().forEach(Application::close);
            simulation.addApplication(Application::publishPeriodically);
            simulation.scheduler.runFor(3000);
            ScriptCall enableCall = new ScriptCall(Script.ENABLE_NOTIFICATIONS)
                    .addKey(simulation.keys.getNotificationStreamKey())
                    .addKey(simulation.keys.getNotificationsEnabledKey());
            simulation.runAsOperator(() -> simulation
                    .operator
                    .getContext()
                    .nodeClient()
                    .runScript(simulation.consensusChecker.getLatestState().getNode(1), enableCall));

            simulation.scheduler.runFor(55_000);
            assertEquals(
                    128,
                    getNode(0)
                            .getKeyspace()
                            .getEntries(simulation.keys.getNotificationStreamKey())
                            .size());
            simulation.scheduler.runFor(45_000);
            assertEquals(Map.of(), getNode(0).getKeyspace().getEntries(simulation.keys.getNotificationStreamKey()));
        });
    }

    @Test
    void agentRegistrationsStayCurrentOnManyNodes() {
        runScenario(9, () -> {
            for (int second = 0; second < 12; second++) {
                simulation.scheduler.runFor(1000);
                NodeState first =
                        simulation.consensusChecker.getLatestState().nodes().get(0);
                assertEquals(
                        2,
                        simulation
                                .runAsOperator(() -> new AgentRegistryRpc(
                                                simulation.operator.getContext().nodeClient())
                                        .listAgents(first))
                                .size());
            }
        });
    }
}
