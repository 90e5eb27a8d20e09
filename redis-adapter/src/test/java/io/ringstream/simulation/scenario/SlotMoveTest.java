package io.ringstream.simulation.scenario;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.ringstream.internal.engine.ProtocolEngine;
import io.ringstream.internal.transport.NodeException;
import io.ringstream.internal.transport.RedisTransport;
import io.ringstream.simulation.node.Keyspace;
import io.ringstream.simulation.node.SimulatedNode;
import io.ringstream.simulation.node.SimulatedRedisCluster;
import io.ringstream.simulation.node.SimulatedServer;
import io.ringstream.simulation.runtime.SimulatedLoop;
import io.ringstream.simulation.runtime.SimulatedTransport;
import java.lang.reflect.Proxy;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Slot moves and promotions that affect every node of a Redis Cluster at once. */
class SlotMoveTest extends ScenarioTestBase {
    @Test
    void moveOfEveryNodeToAnotherShardRaisesNoLossNotice() {
        runRedisClusterScenario(3, () -> {
            // A primary that was promoted before the move is no obstacle.
            promoteReplica(getPrimary(0), SimulatedNode::getKeyspace);
            waitUntilRecovered();
            rotateNodes();
            waitUntilRecovered();
        });
        assertEquals(0, countLossNotices());
    }

    @Test
    void removalOfTwoShardsAtOnceRaisesNoLossNotice() {
        runRedisClusterScenario(3, () -> {
            SimulatedServer target = getPrimary(0);
            simulation.network.listNodes().stream()
                    .filter(node -> node.server != target)
                    .forEach(node -> getRedisCluster().moveSlot(node.slot, target, 0));
        });
        assertEquals(0, countLossNotices());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void lossIsReportedIfSlotsMoveBeforeAnyAgentHasSeenIt(boolean isPromotion) {
        runRedisClusterScenario(3, () -> {
            simulation.guarantees.recordExcessiveDataLoss();
            List<Keyspace> snapshots = simulation.network.listNodes().stream()
                    .map(node -> node.getKeyspace().copy())
                    .toList();
            simulation.scheduler.runFor(500);
            if (isPromotion) {
                getRedisCluster()
                        .listPrimaries()
                        .forEach(primary -> promoteReplica(primary, node -> snapshots.get(node.slot)));
            } else {
                simulation.network.listNodes().forEach(node -> node.restartWith(snapshots.get(node.slot)));
            }
            listMembers().forEach(node -> getRedisCluster().moveSlot(node.slot, simulation.addServer(), 0));
        });
        assertEquals(4, countLossNotices());
    }

    @Test
    void statusReportsUnderReplicationWhileMajorityIsOnOneServer() {
        runRedisClusterScenario(3, () -> {
            List<SimulatedNode> members = listMembers();
            getRedisCluster().moveSlot(members.get(0).slot, members.get(1).server, 0);
            waitUntil(() -> !simulation.hasOutage());
            // A full server takes no copies, so the moved node cannot finish its drain.
            members.get(2).server.setOutOfMemory(true);

            assertEquals(
                    4,
                    simulation
                            .runAsOperator(simulation.operator.getAdminServices()::collectStatus)
                            .underReplicated());
            members.get(2).server.setOutOfMemory(false);
        });
    }

    @Test
    void clientCreatesNoClusterAfterIncompleteSlotSearch() {
        runRedisClusterScenario(2, () -> {
            // The only remaining node is then not in its shard's highest slot, so only a search finds it.
            SimulatedServer target = getPrimary(0);
            getPrimary(1).listNodes().forEach(node -> getRedisCluster().moveSlot(node.slot, target, 0));
            waitUntil(() -> listMembers().size() == 1);
            waitUntilRecovered();
            simulation.network.listNodes().getLast().flush();
            getRedisCluster().moveSlot(0, simulation.addServer(), 0);

            var loop = new SimulatedLoop(simulation.scheduler);
            RedisTransport transport = disturbFirstSearch(new SimulatedTransport(simulation.network, loop, "client"));
            CompletableFuture<ProtocolEngine> engine = simulation.connect("client", loop, transport);
            waitUntil(engine::isDone);

            assertEquals(
                    simulation.consensusChecker.getLatestState().id(),
                    engine.join().getContext().stateStore().getState().id());
            loop.stop();
        });
    }

    /** In the first search of two shards, one reports slot 0 as being migrated, and the other has lost a slot since the map was read. */
    private static RedisTransport disturbFirstSearch(RedisTransport transport) {
        Queue<CompletableFuture<List<Integer>>> replies = new ArrayDeque<>(
                List.of(completedFuture(List.of(0)), failedFuture(NodeException.fromErrorReply("n1:1", "MOVED"))));
        return (RedisTransport) Proxy.newProxyInstance(
                RedisTransport.class.getClassLoader(),
                new Class<?>[] {RedisTransport.class},
                (_, method, arguments) -> method.getName().equals("findSlotsWithKey") && !replies.isEmpty()
                        ? replies.remove()
                        : method.invoke(transport, arguments));
    }

    private SimulatedRedisCluster getRedisCluster() {
        return simulation.network.getRedisCluster();
    }

    private SimulatedServer getPrimary(int index) {
        return getRedisCluster().listPrimaries().get(index);
    }

    private List<SimulatedNode> listMembers() {
        return simulation.consensusChecker.getLatestState().listAddresses().stream()
                .map(simulation.network::getNode)
                .toList();
    }

    private void rotateNodes() {
        List<SimulatedNode> members = listMembers();
        for (int index = 0; index < members.size(); index++) {
            getRedisCluster().moveSlot(members.get(index).slot, members.get((index + 1) % members.size()).server, 0);
        }
    }

    private void promoteReplica(SimulatedServer primary, Function<SimulatedNode, Keyspace> replicatedKeys) {
        getRedisCluster().promoteReplica(primary, simulation.addServer(), replicatedKeys, 0);
        primary.demote();
    }

    private void waitUntilRecovered() {
        waitUntil(() -> !simulation.hasOutage());
        simulation.scheduler.runFor(500);
    }

    private long countLossNotices() {
        return simulation.consensusChecker.getLatestState().getPartitionsById().values().stream()
                .filter(partition -> partition.dataLoss() != null)
                .count();
    }
}
