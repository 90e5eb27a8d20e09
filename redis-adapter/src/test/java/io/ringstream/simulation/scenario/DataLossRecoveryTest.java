package io.ringstream.simulation.scenario;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.RecordId;
import io.ringstream.Start;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.fetch.TailReader;
import io.ringstream.internal.record.ProducerRecord;
import io.ringstream.simulation.node.Keyspace;
import io.ringstream.simulation.node.SimulatedNode;
import io.ringstream.simulation.runtime.SimulatedNetwork;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Recovery after nodes have lost records or the cluster state. */
class DataLossRecoveryTest extends ScenarioTestBase {

    @Test
    void readersReceiveNewRecordsAfterLossOfRecordsFromFastClock() {
        List<String> trace = new ArrayList<>();
        runScenario(1, trace::add, () -> {
            simulation.guarantees.recordExcessiveDataLoss();
            simulation.guarantees.recordClockStep();
            Keyspace snapshot = getNode(0).getKeyspace().copy();
            getNode(0).server.stepClock(30_000);
            Application existingAgent = simulation.listRunningApplications().get(0);
            var tail = new CompletableFuture<TailReader>();
            existingAgent.loop.execute(() -> Futures.addCallbacks(
                    existingAgent.engine.getFetchServices().openTailReader("s1", Start.BEGINNING, _ -> {}, () -> false),
                    tail::complete,
                    tail::completeExceptionally));
            simulation.scheduler.runFor(3000);
            simulation.listRunningApplications().forEach(agent -> agent.loop.pause(4000));
            getNode(0).restartWith(snapshot);
            getNode(0).server.stepClock(-30_000);
            // The new agent has never observed the fast clock, and opens the next segments.
            simulation.addApplication(_ -> {});
            simulation.scheduler.runFor(5000);

            CompletableFuture<RecordId> laterPublish = existingAgent.publish(simulation.recordCheckers.get(0), "k1");

            waitUntil(laterPublish::isDone);
            String handledSuffix = " as " + laterPublish.join();
            simulation.scheduler.runFor(8000);
            assertTrue(trace.stream().anyMatch(line -> line.contains(" handled ") && line.endsWith(handledSuffix)));
            assertTrue(assertDoesNotThrow(() -> tail.resultNow().poll(10_000, Duration.ZERO)).stream()
                    .anyMatch(record -> record.id().equals(laterPublish.join())));
        });
    }

    @Test
    void observerAdoptsRecoveredStateWithLowerVersion() {
        runScenario(1, () -> {
            simulation.guarantees.recordExcessiveDataLoss();
            simulation.guarantees.recordClockStep();
            Runnable heal = simulation.network.addPartition("a2", getNode(0).address);
            getNode(0).flush();
            simulation.scheduler.runFor(3000);
            long lostVersion =
                    simulation.operator.getContext().stateStore().getState().version();
            simulation.listRunningApplications().get(0).crash();
            getNode(0).restartWith(new Keyspace());
            getNode(0).server.stepClock(-60_000);
            heal.run();
            waitUntil(() ->
                    simulation.operator.getContext().stateStore().getState().version() < lostVersion);
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void keysOfDeletedStreamAreRemovedAfterSnapshotRestore(int nodeCount) {
        runScenario(nodeCount, () -> {
            simulation.guarantees.recordExcessiveDataLoss();
            Application agent = simulation.listRunningApplications().get(0);
            for (int i = 0; i < 20; i++) {
                Futures.ignoreResult(agent.sendRecord("deleted", ProducerRecord.of(null, Map.of("n", "1"), 1, 100)));
            }
            simulation.scheduler.runFor(1000);
            Keyspace snapshot = getNode(0).getKeyspace().copy();
            assertTrue(snapshot.getStreamKeys().toString().contains(":deleted:"));
            simulation.runAsOperator(() ->
                    simulation.operator.getAdminServices().getStreamAdmin().deleteStream("deleted"));
            assertTrue(simulation.scheduler.runUntil(
                    () -> simulation
                            .consensusChecker
                            .getLatestState()
                            .tombstones()
                            .isEmpty(),
                    60_000));

            getNode(0).restartWith(snapshot);
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void agentThatMissedFailoverReportsLossOfMajority(boolean isForceRemoved) {
        runScenario(3, () -> {
            simulation.guarantees.recordExcessiveDataLoss();
            simulation.guarantees.recordLeaseDisruption();
            Application informedAgent = simulation.listRunningApplications().get(0);
            List<Runnable> healActions = new ArrayList<>(
                    List.of(simulation.network.addPartition(SimulatedNetwork.ALL_CLIENTS, getNode(2).address)));
            simulation.listRunningApplications().get(1).loop.pause(2500);
            simulation.scheduler.runFor(2400);
            assertEquals(
                    2,
                    simulation.consensusChecker.getLatestState().listUpNodes().size());
            informedAgent.crash();
            for (SimulatedNode node : List.of(getNode(0), getNode(1))) {
                if (isForceRemoved) {
                    node.server.kill();
                } else {
                    node.flush();
                }
            }
            healActions.forEach(Runnable::run);
            if (isForceRemoved) {
                simulation.runAsOperator(() -> simulation
                        .operator
                        .getAdminServices()
                        .getNodeAdmin()
                        .forceRemoveNodes(List.of(getNode(0).address, getNode(1).address)));
            }
            waitUntil(() -> simulation.consensusChecker.getLatestState().getPartitionsById().values().stream()
                    .allMatch(partition -> partition.dataLoss() != null));
        });
    }

    @Test
    void secondRecoveryFromSameStateHasHigherVersion() {
        runScenario(1, () -> {
            simulation.guarantees.recordExcessiveDataLoss();
            Runnable heal = simulation.network.addPartition("a2", getNode(0).address);
            getNode(0).flush();
            simulation.scheduler.runFor(3000);
            long first = simulation.consensusChecker.getLatestState().version();

            Runnable healOtherAgent = simulation.network.addPartition("a1", getNode(0).address);
            getNode(0).restartWith(new Keyspace());
            heal.run();
            waitUntil(() -> simulation.consensusChecker.getLatestState().version() > first);
            healOtherAgent.run();
        });
    }
}
