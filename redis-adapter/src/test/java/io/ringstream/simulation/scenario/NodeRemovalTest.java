package io.ringstream.simulation.scenario;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.ringstream.internal.metadata.StateCodec;
import io.ringstream.internal.transport.Script;
import io.ringstream.internal.transport.ScriptCall;
import io.ringstream.simulation.node.Keyspace;
import io.ringstream.simulation.node.SimulatedNode;
import io.ringstream.simulation.runtime.SimulatedNetwork;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Drains and force-removals that coincide with other faults. */
class NodeRemovalTest extends ScenarioTestBase {

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void agentPartitionedDuringReplacementOfAllNodesFindsCluster(boolean oldNodeIsWiped) {
        runScenario(1, () -> {
            SimulatedNode oldNode = getNode(0);
            simulation.guarantees.recordLeaseDisruption();
            Runnable heal = simulation.network.addPartition("a1", oldNode.address);
            Runnable healNewNode = simulation.network.addPartition("a1", simulation.addNode().address);
            simulation.runAsOperator(
                    () -> simulation.operator.getAdminServices().getNodeAdmin().addNode(getNode(1).address, 1, ""));
            simulation.runAsOperator(
                    () -> simulation.operator.getAdminServices().getNodeAdmin().startDrain(oldNode.address));
            waitUntil(() -> simulation.consensusChecker.getLatestState().findNodeByAddress(oldNode.address) == null);
            simulation.scheduler.runFor(500);
            if (oldNodeIsWiped) {
                oldNode.restartWith(new Keyspace());
            } else {
                oldNode.server.kill();
            }
            heal.run();
            healNewNode.run();
        });

        assertEquals(
                List.of(getNode(1).address),
                simulation.consensusChecker.getLatestState().listAddresses());
    }

    @Test
    void drainTargetCanBeForceRemoved() {
        runScenario(2, () -> {
            simulation.guarantees.recordLeaseDisruption();
            simulation.runAsOperator(
                    () -> simulation.operator.getAdminServices().getNodeAdmin().startDrain(getNode(0).address));
            getNode(1).server.kill();
            simulation.runAsOperator(() -> simulation.forceRemoveNode(getNode(1)));
        });

        assertEquals(
                List.of(getNode(0).address),
                simulation.consensusChecker.getLatestState().listAddresses());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void drainTargetCanBeForceRemovedAfterFinalVote(boolean areRepliesDelivered) {
        runScenario(2, () -> {
            simulation.guarantees.recordExcessiveDataLoss();
            var voteCount = new AtomicInteger();
            simulation.addObserver(new SimulatedNode.NodeObserver() {
                @Override
                public void onScriptReply(SimulatedNode node, ScriptCall call, Object reply) {
                    if (call.getScript().equals(Script.ACCEPT)
                            && reply.equals(List.of(1L))
                            && StateCodec.decode(call.getArguments().get(3))
                                            .nodes()
                                            .size()
                                    == 1
                            && voteCount.incrementAndGet() <= 2) {
                        Runnable heal = areRepliesDelivered
                                ? simulation.network.addPartition(SimulatedNetwork.ALL_CLIENTS, node.address)
                                : simulation.network.addPartition(node.address, SimulatedNetwork.ALL_CLIENTS);
                        simulation.scheduler.schedule(500, heal);
                    }
                }
            });
            simulation.runAsOperator(
                    () -> simulation.operator.getAdminServices().getNodeAdmin().startDrain(getNode(0).address));
            waitUntil(() -> voteCount.get() == 2);
            simulation.scheduler.runFor(100);
            getNode(1).server.kill();
            getNode(0).restartWith(getNode(0).getKeyspace());
            simulation.scheduler.runFor(1000);
            simulation.runAsOperator(() -> simulation.forceRemoveNode(getNode(1)));
        });
        assertEquals(
                List.of(getNode(0).address),
                simulation.consensusChecker.getLatestState().listAddresses());
    }

    @Test
    void nodeCanBeForceRemovedAfterOthersRestartEmpty() {
        runScenario(3, () -> {
            simulation.guarantees.recordExcessiveDataLoss();
            getNode(0).server.kill();
            getNode(1).restartWith(new Keyspace());
            getNode(2).restartWith(new Keyspace());
            simulation.scheduler.runFor(2000);
            simulation.runAsOperator(() -> simulation.forceRemoveNode(getNode(0)));
        });

        assertEquals(2, simulation.consensusChecker.getLatestState().nodes().size());
    }
}
