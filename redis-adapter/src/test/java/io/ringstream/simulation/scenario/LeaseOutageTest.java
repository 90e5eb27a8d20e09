package io.ringstream.simulation.scenario;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.rpc.Lease;
import io.ringstream.internal.rpc.LeaseId;
import io.ringstream.internal.rpc.LeaseRequest;
import io.ringstream.internal.rpc.LeaseRpc;
import io.ringstream.simulation.runtime.SimulatedNetwork;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Leases while some or all nodes of their chain are unreachable. */
class LeaseOutageTest extends ScenarioTestBase {

    @ParameterizedTest
    @ValueSource(ints = {2420, 2500, 6000})
    void newSubscriptionAfterAnOutageAcquiresNoLeaseOfALiveOwner(int outageMillis) {
        runScenario(2, () -> {
            simulation.scheduler.runFor(3000);
            List<Runnable> healActions = simulation.network.listNodes().stream()
                    .map(node -> simulation.network.addPartition(SimulatedNetwork.ALL_CLIENTS, node.address))
                    .toList();
            simulation.scheduler.runFor(outageMillis);
            healActions.forEach(Runnable::run);
        });
    }

    @Test
    void ownerWithoutAFollowerSavesItsProgressAtTheHeadAndRenewsNothing() {
        List<String> trace = new ArrayList<>();
        runScenario(2, trace::add, () -> {
            simulation.guarantees.recordLeaseDisruption();
            simulation.scheduler.runFor(3000);
            List<Runnable> healActions = simulation.listRunningApplications().stream()
                    .map(agent -> simulation.network.addPartition(getNode(1).address, agent.id))
                    .toList();
            simulation.scheduler.runFor(8000);

            List<Lease> leases = simulation.consensusChecker.getLatestState().getPartitionsById().entrySet().stream()
                    .filter(partition ->
                            partition.getValue().activeSegment().listNodeIds().get(0) == 1)
                    .flatMap(
                            partition -> readLeases(
                                    simulation.consensusChecker.getLatestState().getNode(1), partition.getKey())
                                    .values()
                                    .stream())
                    .toList();
            long nowMillis = Long.parseLong(getNode(0).server.getTimeReply().get(0)) * 1000;
            assertFalse(leases.isEmpty());
            leases.forEach(lease -> assertTrue(lease.expiryMillis() < nowMillis, lease::toString));
            assertEquals(List.of(), listRenewedSessionsOfLeases(leases, nowMillis));
            assertTrue(
                    trace.stream().anyMatch(line -> line.contains("> n1:1 lease") && line.contains(" save_progress ")));
            healActions.forEach(Runnable::run);
        });
    }

    @Test
    void replacedOwnerReplicatesASuccessorsLeaseThatOnlyTheHeadHas() {
        runScenario(2, () -> {
            simulation.guarantees.recordLeaseDisruption();
            simulation.scheduler.runFor(4000);
            ClusterState state = simulation.consensusChecker.getLatestState();
            PartitionId id = state.requireStream("s1").getPartitionId(0);
            List<NodeState> chain = state.getPartition(id).activeSegment().listNodeIds().stream()
                    .map(state::getNode)
                    .toList();
            String group = readLeases(chain.get(0), id).keySet().iterator().next();
            long segmentId = state.getPartition(id).activeSegment().id();
            var request = LeaseRequest.forAcquisition(new LeaseId(id, Integer.parseInt(group)), "successor", 0, false);
            var rpc = new LeaseRpc(simulation.operator.getContext().nodeClient());
            simulation.listRunningApplications().forEach(agent -> agent.loop.pause(3000));
            for (int attempt = 0; attempt < 3; attempt++) {
                simulation.scheduler.runFor(900);
                simulation.runAsOperator(() -> rpc.sendToHead(chain.get(0), segmentId, request, 1));
            }
            assertEquals("successor", readLeases(chain.get(0), id).get(group).owner());
            assertNotEquals("successor", readLeases(chain.get(1), id).get(group).owner());

            simulation.scheduler.runFor(1000);

            assertEquals("successor", readLeases(chain.get(1), id).get(group).owner());
        });
    }

    /** Returns the ids of the sessions on the first node that these leases name, and that expire after {@code nowMillis}. */
    private List<String> listRenewedSessionsOfLeases(List<Lease> leases, long nowMillis) {
        Map<String, String> sessions = getNode(0).getKeyspace().getHash(simulation.keys.getSessionsKey());
        return leases.stream()
                .map(lease -> lease.encoded().toString(ISO_8859_1).split(" ", -1)[3])
                .filter(sessionId -> sessions.containsKey(sessionId)
                        && ByteBuffer.wrap(sessions.get(sessionId).getBytes(ISO_8859_1))
                                        .getDouble()
                                > nowMillis)
                .toList();
    }

    private Map<String, Lease> readLeases(NodeState node, PartitionId id) {
        return simulation
                .network
                .getNode(node.address())
                .getKeyspace()
                .getHash(simulation.keys.getGroupsKey(id))
                .entrySet()
                .stream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey, lease -> Lease.parse(lease.getValue().getBytes(ISO_8859_1))));
    }
}
