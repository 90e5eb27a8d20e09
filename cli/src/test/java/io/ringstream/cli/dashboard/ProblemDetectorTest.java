package io.ringstream.cli.dashboard;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.ClusterStatus.NodeState;
import io.ringstream.StreamActivity.Group;
import io.ringstream.cli.dashboard.Problem.Kind;
import java.util.List;
import org.junit.jupiter.api.Test;

class ProblemDetectorTest {
    private final JsonReportWriter writer = new JsonReportWriter("shop");
    private final SampleBuilder cluster = new SampleBuilder(3);

    @Test
    void listsEveryStatusLineWorstFirst() {
        List<String> expected = List.of(
                "partition 1 of stream 'orders' has lost records",
                "partition 2 of stream 'orders' has no reachable replica of the records after offset 5",
                "redis-2:6379 refuses connections",
                "group 'a' blocks the retention of stream 'lost-and-found'",
                "no loss was detected, but it cannot be proved that no record was lost");
        cluster.node(2, NodeState.DOWN, 0).problems(expected.reversed().toArray(String[]::new));
        assertEquals(expected, detectMessages(0));
    }

    @Test
    void derivesMissingMajorityAndAgentsWithoutStatusLines() {
        cluster.node(1, NodeState.DOWN, 0).node(2, NodeState.DOWN, 0).agents(0, 0, 7);
        List<Kind> expected = List.of(Kind.NO_MAJORITY, Kind.NO_AGENT, Kind.NODE_DOWN, Kind.NODE_DOWN);
        assertEquals(expected, detectKinds(0));

        cluster.problems("no agent is running, so nothing is being repaired", "there is no majority: 1 of 3");
        assertEquals(expected, detectKinds(1));
    }

    @Test
    void unreachableClusterKeepsLossLinesAndClaimsNothingAboutAgents() {
        cluster.node(0, NodeState.DOWN, 0).node(1, NodeState.DOWN, 0).node(2, NodeState.DOWN, 0);
        cluster.agents(0, 0, 7).problems("no agent is running", "records were lost");
        assertEquals(
                List.of(Kind.UNREACHABLE, Kind.DATA_LOSS, Kind.NODE_DOWN, Kind.NODE_DOWN, Kind.NODE_DOWN),
                detectKinds(0));
    }

    @Test
    void ranksNodesByMemoryUsage() {
        cluster.node(0, NodeState.UP, 79).node(1, NodeState.UP, 85).node(2, NodeState.UP, 95);
        assertEquals(List.of(Kind.MEMORY_FULL, Kind.MEMORY_HIGH), detectKinds(0));
        assertTrue(detectMessages(1).getFirst().startsWith("redis-2:6379 uses 95% of its maxmemory of 1 GiB"));
    }

    @Test
    void reportsWhenRemainingNodesCannotHoldEveryReplica() {
        // After one failure, repair may fill the two remaining nodes to 85% each: 170% of one node's maxmemory.
        cluster.stream("orders")
                .node(0, NodeState.UP, 56)
                .node(1, NodeState.UP, 56)
                .node(2, NodeState.UP, 56);
        assertEquals(List.of(), detectKinds(0));
        cluster.node(2, NodeState.UP, 59);
        assertEquals(List.of(Kind.REPAIR_CAPACITY), detectKinds(1));
    }

    @Test
    void countsMemoryOnceForTwoNodesOnOneServer() {
        var fourNodes = new SampleBuilder(4)
                .stream("orders")
                        .node(0, NodeState.UP, 85)
                        .node(3, NodeState.DRAINING, 85)
                        .primary(3, 0);
        assertEquals(
                List.of(Kind.MEMORY_HIGH),
                writer.writeSample(fourNodes.build(0)).problems().stream()
                        .map(Problem::kind)
                        .filter(kind -> kind == Kind.MEMORY_HIGH || kind == Kind.REPAIR_CAPACITY)
                        .toList());
    }

    @Test
    void lineAboutLongerAddressIsNotAttributedToDownNode() {
        cluster.node(2, NodeState.DOWN, 0).problems("redis-2:63790 is out of memory");
        assertEquals(List.of(Kind.NODE_DOWN, Kind.OTHER), detectKinds(0));
    }

    @Test
    void agentMismatchIsAProblemOnlyIfItPersists() {
        cluster.agent(1, 2, 7).agent(2, 3, 6);
        assertEquals(List.of(), detectKinds(0));
        assertEquals(List.of(), detectKinds(5));
        assertEquals(
                List.of(
                        "the agent at app-1:7946 has no gossip contact with some agents; see 'ringstream doctor'",
                        "the agent at app-2:7946 has a different ring; see 'ringstream doctor'"),
                detectMessages(6));
    }

    @Test
    void agentsThatAreAlwaysOneChangeBehindAreNoProblem() {
        for (int second = 0; second < 20; second++) {
            cluster.epoch(8 + second).agents(4 + second, 3 + second, 7 + second);
            assertEquals(List.of(), detectKinds(second), "at second " + second);
        }
    }

    @Test
    void isolatedAgentIsAProblemWhileOthersKeepJoining() {
        for (int second = 0; second < 6; second++) {
            cluster.agents(3 + second, 3 + second, 7).agent(0, 1, 7);
            assertEquals(List.of(), detectKinds(second));
        }
        assertEquals(List.of(Kind.AGENT_MISMATCH), detectKinds(6));
    }

    @Test
    void underReplicationIsAProblemIfItPersistsOrANodeIsDown() {
        cluster.underReplicated(1);
        assertEquals(List.of(Kind.UNDER_REPLICATED), detectKinds(0));
        cluster.underReplicated(0);
        assertEquals(List.of(), detectKinds(1));
        cluster.underReplicated(1);
        assertEquals(List.of(), detectKinds(2));
        assertEquals(List.of(Kind.UNDER_REPLICATED), detectKinds(5));
        cluster.underReplicated(0);
        assertEquals(List.of(), detectKinds(6));
        cluster.underReplicated(1).node(0, NodeState.DOWN, 0);
        assertEquals(List.of(Kind.NODE_DOWN, Kind.UNDER_REPLICATED), detectKinds(7));
    }

    @Test
    void stallRemainsWhileItsGroupCannotBeMeasured() {
        cluster.stream("orders", new Group("billing", 5L, 1, 1));
        assertEquals(List.of(Kind.STALL), detectKinds(0));
        cluster.stream("orders", new Group("billing", null, 1, 0));
        assertEquals(List.of(Kind.STALL), detectKinds(1));
        cluster.stream("orders", new Group("billing", 0L, 1, 0));
        assertEquals(List.of(), detectKinds(2));
    }

    @Test
    void slowSampleIsAProblemUnlessTheClusterIsAlwaysSlow() {
        assertEquals(List.of(), detectKinds(0));
        cluster.durationMillis(5000);
        assertEquals(List.of(Kind.SLOW_SAMPLE), detectKinds(10));
        assertEquals(List.of(), detectKinds(20));
    }

    private List<Kind> detectKinds(long timeSeconds) {
        return detectProblems(timeSeconds).stream().map(Problem::kind).toList();
    }

    private List<String> detectMessages(long timeSeconds) {
        return detectProblems(timeSeconds).stream().map(Problem::message).toList();
    }

    private List<Problem> detectProblems(long timeSeconds) {
        return writer.writeSample(cluster.build(timeSeconds)).problems();
    }
}
