package io.ringstream.membership;

import static io.ringstream.membership.Health.DOWN;
import static io.ringstream.membership.Health.SUSPECT;
import static io.ringstream.membership.Health.UP;
import static io.ringstream.membership.Probe.Result.FAILED;
import static io.ringstream.membership.Probe.Result.REFUSED;
import static io.ringstream.membership.Simulation.assertWithin;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests the detection time, the recovery time and the probe rate of endpoints. */
class EndpointHealthSimulationTest {
    private static final long FOREVER = Long.MAX_VALUE;

    @SeededTest
    void reportedRefusalIsDownOnAllAgentsWithin100Millis(Simulation simulation) {
        List<SimulatedAgent> cluster = simulation.startCluster(1 + simulation.random.nextInt(8));
        simulation.probeResults.put("x", REFUSED);
        cluster.get(0).suspect("x");
        assertWithin(100, simulation.runUntilHealth(cluster, "x", DOWN));
        assertEquals(Set.of("x"), simulation.endpointsDeclaredDown);
    }

    @SeededTest
    void connectionResetBeforeRefusalIsRetriedImmediately(Simulation simulation) {
        List<SimulatedAgent> cluster = simulation.startCluster(5);
        simulation.probeResults.put("x", FAILED);
        cluster.get(0).suspect("x");
        simulation.runFor(8);
        simulation.probeResults.put("x", REFUSED);
        assertWithin(100, simulation.runUntilHealth(cluster.subList(0, 1), "x", DOWN));
    }

    @SeededTest
    void deadPeersDoNotDelayRefusalDecision(Simulation simulation) {
        List<SimulatedAgent> cluster = simulation.startCluster(3);
        cluster.subList(1, 3).forEach(SimulatedAgent::halt);
        simulation.probeResults.put("x", REFUSED);
        cluster.get(0).suspect("x");
        assertWithin(100, simulation.runUntilHealth(cluster.subList(0, 1), "x", DOWN));
    }

    @SeededTest
    void unresponsiveEndpointIsDownAboutOneSecondAfterReport(Simulation simulation) {
        List<SimulatedAgent> cluster = simulation.startCluster(1 + simulation.random.nextInt(8));
        simulation.unresponsiveUntil.put("x", FOREVER);
        simulation.runFor(simulation.random.nextInt(2000));
        cluster.get(0).suspect("x");
        assertWithin(1100, simulation.runUntilHealth(cluster.subList(0, 1), "x", DOWN));
        assertWithin(400, simulation.runUntilHealth(cluster, "x", DOWN));
        assertEquals(Set.of("x"), simulation.endpointsDeclaredDown);
    }

    @SeededTest
    void unresponsiveEndpointIsDetectedWithoutReport(Simulation simulation) {
        List<SimulatedAgent> cluster = simulation.startCluster(1 + simulation.random.nextInt(8));
        simulation.unresponsiveUntil.put("x", FOREVER);
        assertWithin(2700, simulation.runUntilHealth(cluster, "x", DOWN));
    }

    @SeededTest
    void failedProbesAreDetectedAfterEndpointTimeout(Simulation simulation) {
        List<SimulatedAgent> cluster = simulation.startCluster(5);
        simulation.probeResults.put("x", FAILED);
        simulation.runFor(950);
        assertEquals(Set.of(), simulation.endpointsDeclaredDown);
        assertWithin(850, simulation.runUntilHealth(cluster, "x", DOWN));
    }

    @SeededTest
    void isolatedAgentsDecideHealthIndependently(Simulation simulation) {
        List<SimulatedAgent> cluster = simulation.startCluster(6);
        simulation.partition(cluster, cluster);
        simulation.runFor(simulation.random.nextInt(4000));
        simulation.unresponsiveUntil.put("x", simulation.now + 4000);
        cluster.forEach(agent -> agent.suspect("x"));
        assertWithin(1500, simulation.runUntilHealth(cluster, "x", DOWN));
        simulation.runUntilHealth(cluster, "x", UP);
        simulation.probeResults.put("y", REFUSED);
        cluster.forEach(agent -> agent.suspect("y"));
        assertWithin(100, simulation.runUntilHealth(cluster, "y", DOWN));
    }

    @SeededTest
    void twoOfFiveEndpointsCanBeDownSimultaneously(Simulation simulation) {
        simulation.endpoints = List.of("v", "w", "x", "y", "z");
        List<SimulatedAgent> cluster = simulation.startCluster(4);
        simulation.probeResults.put("x", REFUSED);
        simulation.unresponsiveUntil.put("y", FOREVER);
        assertWithin(
                1800, simulation.runUntilHealth(cluster, "x", DOWN) + simulation.runUntilHealth(cluster, "y", DOWN));
    }

    @SeededTest
    void endpointsStaySuspectWithoutReachableMajority(Simulation simulation) {
        List<SimulatedAgent> cluster = simulation.startCluster(3);
        simulation.probeResults.put("x", REFUSED);
        simulation.probeResults.put("y", REFUSED);
        simulation.runFor(20_000);
        assertEquals(Set.of(), simulation.endpointsDeclaredDown);
        assertEquals(SUSPECT, cluster.get(0).getHealth("x"));
    }

    @SeededTest
    void holdDownDoublesPerFlapUntilFlapCountResets(Simulation simulation) {
        List<SimulatedAgent> cluster = simulation.startCluster(4);
        for (long holdDownMillis : new long[] {1250, 2500, 5000, 10_000}) {
            assertHoldDown(holdDownMillis, flapEndpoint(simulation, cluster));
        }
        simulation.runFor(300_000);
        assertHoldDown(1250, flapEndpoint(simulation, cluster));
    }

    @SeededTest
    void newMemberDoesNotShortenHoldDown(Simulation simulation) {
        List<SimulatedAgent> cluster = simulation.startCluster(3);
        flapEndpoint(simulation, cluster);
        flapEndpoint(simulation, cluster);
        refuseUntilDown(simulation, cluster);
        simulation.startAgent(cluster.get(0));
        assertHoldDown(5000, simulation.runUntilHealth(cluster, "x", UP));
    }

    @SeededTest
    void adoptedDownAppliesImmediatelyAndEndsAfterHoldDown(Simulation simulation) {
        List<SimulatedAgent> cluster = simulation.startCluster(5);
        cluster.forEach(agent -> agent.applyUpdate(pendingUpdates -> pendingUpdates.adoptHealth("x", DOWN)));
        assertEquals(0, simulation.runUntilHealth(cluster, "x", DOWN));
        assertHoldDown(1250, simulation.runUntilHealth(cluster, "x", UP));
    }

    @SeededTest
    void downAdoptedByOneAgentStaysLocalAndEnds(Simulation simulation) {
        List<SimulatedAgent> cluster = simulation.startCluster(6);
        cluster.get(0).applyUpdate(pendingUpdates -> pendingUpdates.adoptHealth("x", DOWN));
        assertWithin(3500, simulation.runUntil(() -> {
            cluster.subList(1, 6).forEach(other -> assertEquals(UP, other.getHealth("x")));
            return cluster.get(0).getHealth("x") == UP;
        }));
    }

    @SeededTest
    void adoptedUpEndsHoldDownUntilNextFailure(Simulation simulation) {
        List<SimulatedAgent> cluster = simulation.startCluster(5);
        refuseUntilDown(simulation, cluster);
        cluster.get(0).applyUpdate(pendingUpdates -> pendingUpdates.adoptHealth("x", UP));
        for (int i = 0; i < 400; i++) {
            assertEquals(UP, cluster.get(0).getHealth("x"));
            simulation.runFor(5);
        }
        assertEquals(0, simulation.runUntilHealth(cluster, "x", UP));
        assertWithin(100, refuseUntilDown(simulation, cluster));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3, 10, 60})
    void probeRateIsIndependentOfClusterSize(int agentCount) {
        Simulation simulation = new Simulation(agentCount);
        simulation.endpoints = IntStream.range(0, 10).mapToObj(i -> "e" + i).toList();
        List<SimulatedAgent> cluster = simulation.startCluster(agentCount);
        simulation.probeResults.put("e0", REFUSED);
        simulation.runUntilHealth(cluster, "e0", DOWN);
        simulation.runFor(500);
        simulation.probeCounts.clear();
        simulation.runFor(6000);
        simulation.endpoints.forEach(endpoint -> assertEquals(
                Math.min(agentCount, 3) * (endpoint.equals("e0") ? 24 : 8),
                simulation.probeCounts.get(endpoint),
                3,
                endpoint));
    }

    @SeededTest
    void suspectReportsAreRateLimited(Simulation simulation) {
        SimulatedAgent agent = simulation.startCluster(1).get(0);
        simulation.probeCounts.clear();
        for (int i = 0; i < 10_000; i++) {
            agent.suspect("x");
            simulation.runFor(1);
        }
        assertTrue(simulation.probeCounts.get("x") <= 55, simulation.probeCounts::toString);
        assertWithin(300, refuseUntilDown(simulation, List.of(agent)));
    }

    @SeededTest
    void wanPresetToleratesHighLatencyAndDetectsFailure(Simulation simulation) {
        simulation.preset = Preset.WAN;
        simulation.latencyMillis = 100;
        List<SimulatedAgent> cluster = simulation.startCluster(5);
        simulation.unresponsiveUntil.put("x", simulation.now + 2500);
        simulation.runFor(30_000);
        assertEquals(Set.of(), simulation.endpointsDeclaredDown);
        cluster.forEach(agent -> assertEquals(0, agent.evictionCount));
        simulation.unresponsiveUntil.put("x", FOREVER);
        assertWithin(5 * 1900, simulation.runUntilHealth(cluster, "x", DOWN));
    }

    /** Refuses probes of "x" until all agents declare it down, and returns the elapsed milliseconds. */
    private static long refuseUntilDown(Simulation simulation, List<SimulatedAgent> cluster) {
        simulation.probeResults.put("x", REFUSED);
        cluster.get(0).suspect("x");
        long millis = simulation.runUntilHealth(cluster, "x", DOWN);
        simulation.probeResults.clear();
        return millis;
    }

    private static long flapEndpoint(Simulation simulation, List<SimulatedAgent> cluster) {
        refuseUntilDown(simulation, cluster);
        return simulation.runUntilHealth(cluster, "x", UP);
    }

    private static void assertHoldDown(long expectedMillis, long millis) {
        assertTrue(
                millis >= expectedMillis && millis <= expectedMillis + 600, "the hold-down lasted " + millis + " ms");
    }
}
