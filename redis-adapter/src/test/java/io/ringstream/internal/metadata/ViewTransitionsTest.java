package io.ringstream.internal.metadata;

import static io.ringstream.internal.metadata.TestStates.createState;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.StreamOptions;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

class ViewTransitionsTest {
    private final ClusterState state = createState(3);
    private final NodeState firstNode = state.getNode(1);

    @Test
    void evictionStartsEpochAndSealsSegmentsOnTheNode() {
        ClusterState evicted = ViewTransitions.evictNode(state, firstNode);

        assertFalse(evicted.getNode(1).up());
        assertEquals(state.epoch() + 1, evicted.epoch());
        List<Partition> affected = evicted.getPartitionsById().values().stream()
                .filter(partition -> partition.hasReplicaOn(1))
                .toList();
        assertFalse(affected.isEmpty());
        affected.forEach(partition -> assertTrue(partition.activeSegment().sealing()));
        assertEquals(evicted, ViewTransitions.evictNode(evicted, firstNode));
    }

    @Test
    void evictionKeepsQuorumUp() {
        ClusterState evicted = ViewTransitions.evictNode(state, firstNode);
        ClusterState twoNodes = createState(2);

        assertEquals(evicted, ViewTransitions.evictNode(evicted, evicted.getNode(2)));
        assertEquals(twoNodes, ViewTransitions.evictNode(twoNodes, twoNodes.getNode(1)));
    }

    @Test
    void evictionOfReplacedIncarnationIsIgnored() {
        ClusterState restarted = ViewTransitions.admitNode(state, firstNode, "2:restarted");

        assertEquals(restarted, ViewTransitions.evictNode(restarted, firstNode));
    }

    @Test
    void newIncarnationMakesOnlyItsReplicasUnverified() {
        ClusterState admitted = ViewTransitions.admitNode(state, firstNode, "2:restarted");

        admitted.getPartitionsById().values().forEach(partition -> {
            assertEquals(partition.hasReplicaOn(1), partition.activeSegment().sealing());
            partition.listReplicas().forEach(replica -> assertEquals(replica.nodeId() == 1, replica.unverified()));
        });
    }

    @Test
    void sameIncarnationKeepsItsReplicasVerified() {
        ClusterState evicted = ViewTransitions.evictNode(state, firstNode);

        ClusterState admitted = ViewTransitions.admitNode(evicted, evicted.getNode(1), firstNode.incarnation());

        assertEquals(firstNode, admitted.getNode(1));
        admitted.getPartitionsById()
                .values()
                .forEach(partition ->
                        assertTrue(partition.listReplicas().stream().noneMatch(Replica::unverified)));
    }

    @Test
    void oneServerCannotBeTwoNodes() {
        assertConflict(() -> ViewTransitions.admitNode(state, firstNode, "2:run2"));
        assertEquals(state, ViewTransitions.addNode(state, "alias:6379", "1:run2", 1, ""));
    }

    @Test
    void addingRemovedAddressAssignsNewId() {
        ClusterState removed = ViewTransitions.forceRemoveNodes(state, Set.of(firstNode.address()));
        assertEquals(List.of(firstNode.address()), removed.removedAddresses());

        ClusterState added = ViewTransitions.addNode(removed, firstNode.address(), "2:new", 1, "");

        assertEquals(state.nextId(), added.nodes().getLast().id());
        assertEquals(state.nextId() + 1, added.nextId());
        assertEquals(List.of(), added.removedAddresses());
    }

    @Test
    void lastEligibleNodeCannotBeDrainedOrRemoved() {
        ClusterState singleNode = createState(1);

        assertConflict(() -> ViewTransitions.setDraining(singleNode, 1, true));
        assertConflict(() -> ViewTransitions.forceRemoveNodes(singleNode, Set.of(firstNode.address())));
    }

    @Test
    void decommissionWaitsUntilNodeHasNoReplicas() {
        ClusterState draining = ViewTransitions.setDraining(state, 1, true);
        ClusterState drained = draining.mapPartitions(
                (_, partition) -> partition.withActiveSegment(Segment.create(11, Position.START, List.of(2, 3))));

        assertEquals(draining, ViewTransitions.decommissionNode(draining, 1));
        assertNull(ViewTransitions.decommissionNode(drained, 1).findNode(1));
    }

    @Test
    void forcedRemovalLeavesRemainingNodeUpAndNotDraining() {
        ClusterState draining = ViewTransitions.setDraining(state, 1, true);
        ClusterState evicted = ViewTransitions.evictNode(draining, draining.getNode(1));

        ClusterState removed = ViewTransitions.forceRemoveNodes(evicted, Set.of("node2:6379", "node3:6379"));

        assertEquals(List.of(firstNode), removed.nodes());
        removed.getPartitionsById()
                .values()
                .forEach(partition -> assertFalse(partition.hasReplicaOn(2) || partition.hasReplicaOn(3)));
    }

    @Test
    void recoveryAfterQuorumRestartMarksPartitionsOfSurvivingNode() {
        Map<String, String> incarnations =
                Map.of("node1:6379", "1:run1", "node2:6379", "2:restarted2", "node3:6379", "2:restarted3");

        ClusterState recovered = ViewTransitions.recoverCluster(state, Set.of(), incarnations);

        var possibleLoss = new DataLossMarker(state.version(), Position.START, true);
        recovered
                .getPartitionsById()
                .values()
                .forEach(partition ->
                        assertEquals(partition.hasReplicaOn(1) ? possibleLoss : null, partition.dataLoss()));
    }

    @Test
    void recoveryAfterMinorityRestartMarksNoDataLoss() {
        Map<String, String> incarnations =
                Map.of("node1:6379", "1:run1", "node2:6379", "1:run2", "node3:6379", "2:restarted3");

        ClusterState recovered = ViewTransitions.recoverCluster(state, Set.of(), incarnations);

        recovered.getPartitionsById().values().forEach(partition -> assertNull(partition.dataLoss()));
    }

    private static void assertConflict(Executable transition) {
        assertEquals(
                Reason.CONFLICT,
                assertThrows(RingstreamException.class, transition).reason());
    }

    @Test
    void movedReplicaStaysVerifiedOnlyIfItsChainHasNoOtherVerifiedReplica() {
        ClusterState oneMoved =
                ViewTransitions.admitNode(createState(2), createState(2).getNode(1), "1>2+kept++:other");
        ClusterState bothMoved = ViewTransitions.admitNode(oneMoved, oneMoved.getNode(2), "1>2+kept++:another");

        for (ClusterState moved : List.of(oneMoved, bothMoved)) {
            moved.getPartitionsById().values().forEach(partition -> {
                assertTrue(partition.activeSegment().sealing());
                partition.listReplicas().forEach(replica -> assertEquals(replica.nodeId() == 1, replica.unverified()));
            });
        }
    }

    @Test
    void successorOfUnlistedIncarnationCountsAsRestart() {
        ClusterState singleNode = createState(1);

        ClusterState admitted = ViewTransitions.admitNode(singleNode, singleNode.getNode(1), "5>6+kept++:other");

        admitted.getPartitionsById()
                .values()
                .forEach(partition ->
                        assertTrue(partition.listReplicas().getFirst().unverified()));
    }

    @Test
    void drainingNodesOnOneServerShareNoChain() {
        ClusterState shards = createStateWithTwoDrainingNodesOnOneServer();

        ClusterState evicted = ViewTransitions.evictNode(shards, shards.getNode(1));

        assertEquals(
                1,
                new ChainPlacement(evicted)
                        .computeChain("orders", StreamOptions.defaults(), 0)
                        .size());
    }

    @Test
    void forcedRemovalCancelsOneDrainForEachServer() {
        ClusterState shards = createStateWithTwoDrainingNodesOnOneServer();

        ClusterState removed = ViewTransitions.forceRemoveNodes(shards, Set.of("a:1#1"));

        assertEquals(
                List.of(false, true),
                removed.nodes().stream().map(NodeState::draining).toList());
    }

    private ClusterState createStateWithTwoDrainingNodesOnOneServer() {
        ClusterState initial =
                ViewTransitions.createInitialState("cluster", state.gossipKey(), List.of("a:1#1", "b:1#2", "c:1#3"));
        return ViewTransitions.recoverCluster(
                initial, Set.of(), Map.of("a:1#1", "1:a", "b:1#2", "2:a", "c:1#3", "3:a"));
    }
}
